"""Spans that were timed on a device, such as those between a kernel's own timestamps."""

import polars as pl

from accelscope.analysis.caching import once_per_trace
from accelscope.analysis.totals import largest_first
from accelscope.trace.data import TraceData
from accelscope.trace.kinds import Kind


@once_per_trace
def device_markers(trace: TraceData) -> pl.DataFrame:
    """Time by name, added up over the cores or streams that have it, largest first."""
    duration = pl.col("duration_ns")
    spans = trace.of_kind(Kind.MARKER).filter(pl.col("device").is_not_null())
    table = spans.group_by("name", "domain").agg(
        count=pl.len().cast(pl.Int64),
        streams=pl.struct("host", "rank", "device", "stream").n_unique().cast(pl.Int64),
        total_ns=duration.sum(),
        longest_ns=duration.max(),
    )
    return largest_first(table)
