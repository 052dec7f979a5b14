"""The line of Python at which a sampler saw the host, during stretches of its time."""

import numpy as np
import polars as pl

from accelscope.analysis.arrays import Array, at, rows_by
from accelscope.analysis.places import PROCESS
from accelscope.analysis.selectors import IS_SAMPLE
from accelscope.analysis.timeline import Timeline

# A stretch shorter than this may lie between two looks.
_SURE_TO_BE_SEEN_NS = 10_000_000


def sampled(
    line: Timeline, near: Array, begin: Array, finish: Array, seen_ns: int = _SURE_TO_BE_SEEN_NS
) -> Array:
    """For each stretch, a sample of the line that took most of it, or -1.

    `near` is a span on the thread that is meant, or on one that helps it.
    """
    found = np.full(len(near), -1, np.int32)
    if not len(near) or not line.flags(IS_SAMPLE).any():
        return found
    samples_of = line.numbers(pl.when(IS_SAMPLE).then("family").min().over(*PROCESS, "tid"))
    heads = at(line.numbers("family"), at(line.host.site, near))
    for family, rows in rows_by(np.append(samples_of, -1), heads):
        if family >= 0:
            stretch, span = _chief_samples(line, family, begin[rows], finish[rows], seen_ns)
            found[np.arange(len(near))[rows][stretch]] = span
    return found


def _chief_samples(
    line: Timeline, family: int, begin: Array, finish: Array, seen_ns: int
) -> tuple[Array, Array]:
    host, own = line.host, line.host.rows(family)
    first = own.start + np.searchsorted(host.end[own], begin)
    counts = np.maximum(own.start + np.searchsorted(host.start[own], finish) - first, 0)
    stretch = np.repeat(np.arange(len(begin)), counts)
    span = np.arange(len(stretch)) + np.repeat(first - (np.cumsum(counts) - counts), counts)
    start, end, begin, finish = host.start[span], host.end[span], begin[stretch], finish[stretch]
    pairs = {"stretch": stretch, "span": span, "site": host.site[span]}
    chief = (
        pl.DataFrame(pairs | {"ns": np.minimum(end, finish) - np.maximum(start, begin)})
        .filter((start >= begin) | (end <= finish) | (finish - begin > seen_ns))
        .group_by("stretch", "site")
        .agg(pl.col("ns").sum() + pl.len(), pl.col("span").first())
        .sort("ns", "site")
        .unique("stretch", keep="last")
    )
    return chief["stretch"].to_numpy(), chief["span"].to_numpy()
