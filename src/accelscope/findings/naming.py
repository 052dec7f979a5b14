"""The name or line behind most of some time, which comes in parts that each have a host span."""

import numpy as np
import polars as pl

from accelscope.analysis.arrays import Array, at, sum_by
from accelscope.analysis.attribution import FRAME, frame_sites
from accelscope.analysis.sampling import sampled
from accelscope.analysis.selectors import IS_SAMPLE
from accelscope.analysis.timeline import Timeline
from accelscope.backends.meanings.frameworks import frame_place

_NAME = pl.col("name").cast(pl.String)
_WITHIN_A_BURST_NS = 200_000
# Most bursts of this length hold a look, which is enough for a vote among many.
_MOSTLY_SEEN_NS = 1_500_000


def chief_name(
    line: Timeline, site: Array, parts_ns: Array, least: float = 0.3, name: pl.Expr = _NAME
) -> str | None:
    """The name with the largest part of the time, if that is at least this share of it."""
    by_site = sum_by(site, parts_ns, len(line.sites))
    named = line.sites.select(name=name, ns=pl.Series(by_site))
    top = named.filter(pl.col("ns") > 0).group_by("name").sum().sort("ns", "name").tail(1)
    return top["name"][0] if len(top) and top["ns"][0] >= least * parts_ns.sum() else None


def chief_line(line: Timeline, spans: Array, parts_ns: Array) -> str | None:
    frame = chief_name(line, frame_sites(line, spans), parts_ns, name=FRAME)
    return frame and frame_place(frame)


def line_in_bursts(line: Timeline, spans: Array, begin: Array, finish: Array) -> str | None:
    """Where the sampler mostly saw the host in these stretches, which are too brief one by one."""
    if not line.flags(IS_SAMPLE).any():
        return None
    firsts = np.flatnonzero(np.append(True, begin[1:] - finish[:-1] > _WITHIN_A_BURST_NS))
    begin, finish = begin[firsts], np.maximum.reduceat(finish, firsts)
    samples = sampled(line, spans[firsts], begin, finish, _MOSTLY_SEEN_NS)
    is_seen = samples >= 0
    return chief_line(line, samples[is_seen], (finish - begin)[is_seen])


def seen_within(line: Timeline, spans: Array, parts_ns: Array) -> str:
    """Words to end a sentence with, if the spans ran other code of the user's for the most part."""
    spans, parts_ns = spans[spans >= 0], parts_ns[spans >= 0]
    samples = sampled(line, spans, line.host.start[spans], line.host.end[spans])
    is_seen = np.flatnonzero(samples >= 0)
    frame = chief_name(line, at(line.host.site, samples[is_seen]), parts_ns[is_seen])
    if frame is None or frame_place(frame) == chief_line(line, spans, parts_ns):
        return ""
    return f", mostly at {frame_place(frame)}"
