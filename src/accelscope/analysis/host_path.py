"""What the host did on its stretches of a critical path."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from accelscope.analysis.arrays import Array, at, distinct
from accelscope.analysis.causes import Cause
from accelscope.analysis.idle import better_named, cause_names, culprit_names, host_walk
from accelscope.analysis.sampling import sampled
from accelscope.analysis.timeline import Timeline

# Stricter than for gaps, which get one cause each: here every stretch is counted for itself.
_LONG_STRETCH_NS = 100_000


@dataclass
class Stretches:
    # A span of the family of threads that each stretch is on.
    near: Array
    begin: Array
    finish: Array
    # The other host work in each, and the span that names it.
    other: Array
    culprit: Array


def host_parts(line: Timeline, near: Array, begin: Array, end: Array, cuts: Array) -> pl.DataFrame:
    """The time by cause and name in disjoint stretches, which are judged from cut to cut."""
    order = np.argsort(begin)
    edges = distinct(np.concatenate([begin, end, cuts]))
    owner = at(order, np.searchsorted(begin[order], edges[:-1], side="right") - 1)
    kept = np.flatnonzero((owner >= 0) & (edges[:-1] < at(end, owner)))
    stretches = Stretches(
        near[owner[kept]].astype(np.int32),
        edges[kept],
        edges[kept + 1],
        np.zeros(len(kept), np.int64),
        np.zeros(len(kept), np.int32),
    )
    walk = host_walk(line)
    walk.long_stretch = _LONG_STRETCH_NS
    totals = walk.totals(line.numbers("family"), stretches)
    unnamed = pl.DataFrame({"cause": cause_names(np.arange(len(totals))), "total_ns": totals})
    other = np.flatnonzero(stretches.other)
    samples = sampled(line, stretches.near[other], stretches.begin[other], stretches.finish[other])
    culprit = better_named(line, stretches.culprit[other], samples)
    named = pl.DataFrame(
        {
            "name": culprit_names(line, at(line.host.site, culprit)),
            "total_ns": stretches.other[other],
        }
    ).with_columns(cause=pl.lit(Cause.OTHER_HOST_WORK.value))
    return pl.concat([unnamed, named], how="diagonal")
