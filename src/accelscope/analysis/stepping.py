"""Divides each process's work into steps, by its markers or else by its repetition."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from accelscope.analysis.arrays import Array, extreme_by, lower_median, rows_by, sum_by
from accelscope.analysis.caching import once_per_trace
from accelscope.analysis.step_bounds import Bounds, Inference, marked
from accelscope.analysis.timeline import Timeline, timeline
from accelscope.analysis.windows import is_cut, window_edges
from accelscope.trace.data import TraceData

_PHASES = WARM_UP, STEADY, SLOW, PARTIAL = "warm-up", "steady", "slow", "partial"

_SCHEMA = {
    "process": pl.Int32(),
    "step": pl.Int64(),
    "phase": pl.String(),
    "start_ns": pl.Int64(),
    "duration_ns": pl.Int64(),
    "host_ns": pl.Int64(),
    "launched": pl.Int64(),
    "repetitions": pl.Int64(),
    # The family of threads that marked the step, and its window.
    "family": pl.Int32(),
    "step_start": pl.Int64(),
    "step_end": pl.Int64(),
    "on_device": pl.Boolean(),
}


@dataclass
class Stepping:
    table: pl.DataFrame
    # For each piece of work, its row of the table, or -1.
    step_of: Array


@once_per_trace
def stepping(trace: TraceData) -> Stepping:
    line = timeline(trace)
    by_markers, inference = marked(line), Inference(line)
    step_of = np.full(len(line.work), -1, np.int32)
    work_rows = dict(rows_by(line.numbers("process"), line.work.site))
    owners, timings, count = [], [], 0
    for process in sorted(work_rows or by_markers):
        rows = work_rows.get(process, slice(0))
        bounds = by_markers.get(process)
        if bounds is None or bounds.miss_most_work(line, rows):
            bounds = inference.of(process, rows) or bounds
        if bounds is not None:
            step = bounds.assign(line, rows)
            edges = window_edges(trace, line.sites["rank"][process])
            timings.append(_timed(line, rows, step, bounds, edges))
            owners.append((process, bounds.repetitions, bounds.family, bounds.on_device))
            step[step >= 0] += count
            step_of[rows] = step
            count += len(bounds.start)
    return Stepping(_table(owners, timings), step_of)


def _table(owners: Sequence[tuple[object, ...]], timings: list[dict[str, Array]]) -> pl.DataFrame:
    """One frame for all processes: making one for each takes longer than finding its steps."""
    if not owners:
        return pl.DataFrame(schema=_SCHEMA)
    schema = {name: _SCHEMA[name] for name in ["process", "repetitions", "family", "on_device"]}
    owner = np.repeat(np.arange(len(owners)), [len(each["step"]) for each in timings])
    columns = {name: np.concatenate([each[name] for each in timings]) for name in timings[0]}
    is_marked = pl.col("repetitions").is_null()
    table = pl.DataFrame(owners, schema, orient="row")[owner].hstack(pl.DataFrame(columns))
    return table.with_columns(
        phase=pl.Series(_PHASES).gather(columns["phase"]),
        host_ns=pl.when(is_marked).then(pl.col("step_end") - pl.col("step_start")),
    ).select(pl.col(name).cast(dtype) for name, dtype in _SCHEMA.items())


def _timed(
    line: Timeline, rows: slice | Array, step: Array, bounds: Bounds, edges: Array
) -> dict[str, Array]:
    """A step finishes when both the host and its work have, and starts no sooner than that."""
    count = len(bounds.start)
    launched = sum_by(step, 1, count)
    finish = extreme_by(np.maximum, step, line.work.end[rows], count)
    is_marked = bounds.repetitions is None
    finish = np.maximum.accumulate(np.maximum(finish, bounds.end if is_marked else bounds.start))
    start = np.append(bounds.start[0], finish[:-1])
    if is_marked:
        start = np.maximum(start, bounds.start)
    # A step is whole if all that it launched could be seen.
    whole = ~is_cut(edges, bounds.start, bounds.end)
    phase = np.full(count, _PHASES.index(PARTIAL))
    if whole.any():
        phase[whole] = _phases((finish - start)[whole], launched[whole])
    return {
        "step": bounds.number,
        "phase": phase,
        "start_ns": start,
        "duration_ns": finish - start,
        "launched": launched,
        "step_start": bounds.start,
        "step_end": bounds.end,
    }


def _phases(durations: Array, launched: Array) -> Array:
    """Places in _PHASES."""
    # A recording often stops inside its last step.
    whole = len(durations)
    if whole > 1 and 2 * launched[-1] < lower_median(launched[:-1]):
        whole -= 1
    later = durations[whole // 2 : whole]
    typical = lower_median(later)
    scatter = lower_median(np.abs(later - typical))
    slow = durations > typical + max(typical // 4, 5 * scatter)
    phase = np.where(slow, 2, 1)
    phase[: np.argmin(slow)] = 0
    phase[whole:] = 3
    return phase
