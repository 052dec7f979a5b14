"""What each line of the user's Python launched, waited for, and left the device idle for."""

import numpy as np
import polars as pl

from accelscope.analysis.arrays import sum_by
from accelscope.analysis.attribution import FRAME, frame_sites
from accelscope.analysis.caching import once_per_trace
from accelscope.analysis.idle import cause_names, explained_gaps, responsible, staging_calls
from accelscope.analysis.selectors import IS_BLOCKING
from accelscope.analysis.timeline import timeline
from accelscope.trace.data import TraceData

_SUMS = ["idle_ns", "waits", "waiting_ns", "launched", "device_ns"]
_SCHEMA = {"frame": pl.String, "cause": pl.String} | dict.fromkeys(_SUMS, pl.Int64)


@once_per_trace
def lines(trace: TraceData) -> pl.DataFrame:
    """By idle time, and then by the host's time in blocking calls. `cause` is the chief one."""
    line = timeline(trace)
    if not line.flags(FRAME.is_not_null()).any():
        return pl.DataFrame(schema=_SCHEMA)
    count, found = len(line.sites), explained_gaps(trace)
    blocks = line.flags(IS_BLOCKING)[line.host.site]
    blocks[staging_calls(line)] = True
    waits = np.flatnonzero(blocks).astype(np.int32)
    waiter, launcher = frame_sites(line, waits), frame_sites(line, line.author)
    busy = line.sites.select(frame=FRAME).with_columns(
        waits=sum_by(waiter, 1, count),
        waiting_ns=sum_by(waiter, line.host.durations(waits), count),
        launched=sum_by(launcher, 1, count),
        device_ns=sum_by(launcher, line.work.durations(), count),
    )
    rows = np.flatnonzero(found.length)
    gaps = {"site": responsible(trace, rows), "code": found.code[rows], "ns": found.length[rows]}
    by_site = pl.DataFrame(gaps).group_by("site", "code").sum()
    idle = line.describe(by_site["site"], FRAME.alias("frame")).with_columns(
        cause=cause_names(by_site["code"]), idle_ns=by_site["ns"]
    )
    return (
        pl.concat([idle.group_by("frame", "cause").sum(), busy], how="diagonal")
        .drop_nulls("frame")
        .group_by("frame")
        .agg(pl.col("cause").sort_by("idle_ns", "cause").last(), pl.col(_SUMS).sum())
        .filter(pl.any_horizontal(pl.col(_SUMS) > 0))
        .sort("idle_ns", "waiting_ns", "device_ns", "frame", descending=[True, True, True, False])
    )
