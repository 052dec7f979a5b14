"""The tables about ranks, and one clock for them, for a trace that holds them all."""

from collections.abc import Callable
from copy import deepcopy

import polars as pl

from accelscope.analysis.job import tables
from accelscope.analysis.job.clock_lines import on_one_clock
from accelscope.analysis.job.clocks import clocks
from accelscope.analysis.job.digest import Job, job_of, ranks_of
from accelscope.trace.data import TraceData
from accelscope.trace.metadata import Clock


def _of_trace(table: Callable[[Job], pl.DataFrame]) -> Callable[[TraceData], pl.DataFrame]:
    return lambda trace: table(job_of(trace))


TABLES = {name: _of_trace(table) for name, table in tables.TABLES.items()}


def aligned(trace: TraceData) -> TraceData:
    """With each rank's starts moved onto its reference's clock. Durations stay."""
    if len(ranks_of(trace)) < 2:
        return trace
    moves = clocks(job_of(trace)).filter(pl.any_horizontal(pl.col("offset_ns", "drift_ppm") != 0))
    if moves.is_empty():
        return trace
    metadata = deepcopy(trace.metadata)
    metadata.clocks += [
        Clock(f"rank {row['rank']}", -row["offset_ns"], row["uncertainty_ns"], -row["drift_ppm"])
        for row in moves.to_dicts()
    ]
    own = {row["rank"]: row["offset_ns"] for row in moves.to_dicts()}
    for window in metadata.windows:
        window.start_ns -= own.get(window.rank, 0)
        window.end_ns -= own.get(window.rank, 0)
    lines = moves.lazy().select("rank", "since_ns", "offset_ns", "drift_ppm")
    events = trace.source.join(lines, on="rank", how="left").with_columns(on_one_clock("start_ns"))
    return TraceData(events.drop("since_ns", "offset_ns", "drift_ppm"), metadata, trace)
