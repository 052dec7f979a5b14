"""Divides each process's work into steps, by its markers or else by its repetition."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from accelscope.analysis.arrays import EARLIEST, Array, extreme_by, lower_median, rows_by, sum_by
from accelscope.analysis.caching import once_per_trace
from accelscope.analysis.places import alike
from accelscope.analysis.repetition import repetitions
from accelscope.analysis.selectors import (
    IS_COMPUTE,
    IS_INFERRED_STEP,
    IS_OPERATOR,
    IS_WORK,
    has_role,
    of_kind,
)
from accelscope.analysis.timeline import Timeline, timeline
from accelscope.analysis.windows import is_cut, window_edges
from accelscope.trace.data import TraceData
from accelscope.trace.kinds import Kind, Role

_PHASES = WARM_UP, STEADY, SLOW, PARTIAL = "warm-up", "steady", "slow", "partial"
# Beyond this many repetitions, a step is several of them.
_MOST_INFERRED = 100_000
_LEAST_COMPUTING = 0.02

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


@dataclass
class _Windows:
    """Work belongs to the step in whose window it was issued."""

    start: Array
    end: Array
    number: Array
    repetitions: int | None = None
    family: int | None = None
    on_device: bool = False
    from_phases: bool = False


@once_per_trace
def stepping(trace: TraceData) -> Stepping:
    line = timeline(trace)
    marked = _marked(line)
    tables = [pl.DataFrame(schema=_SCHEMA)]
    step_of = np.full(len(line.work), -1, np.int32)
    work_rows = dict(rows_by(line.numbers("process"), line.work.site))
    for process in sorted(work_rows or marked):
        rows = work_rows.get(process, slice(0))
        windows = marked.get(process)
        if windows is None or _miss_most_work(line, rows, windows):
            windows = _inferred(line, process, rows) or windows
        if windows is not None:
            step = _assign(line, rows, windows)
            edges = window_edges(trace, line.sites["rank"][process])
            table = _timed(line, rows, step, windows, edges).with_columns(process=process)
            step[step >= 0] += sum(map(len, tables))
            step_of[rows] = step
            tables.append(table.select(pl.col(name).cast(dtype) for name, dtype in _SCHEMA.items()))
    return Stepping(pl.concat(tables), step_of)


def _marked(line: Timeline) -> dict[int, _Windows]:
    markers = line.side["steps"].drop_nulls("start_ns")
    if markers.is_empty():
        return {}
    on_device = pl.col("device").is_not_null().alias("on_device")
    lane = alike("thread", "queue")
    from_phases = IS_INFERRED_STEP.alias("from_phases")
    about = line.describe(markers["site"], "process", "family", on_device, from_phases, lane)
    markers = markers.hstack(about.rename({"site": "lane"})).sort("start_ns")
    last = int(max(line.host.end.max(initial=EARLIEST), line.work.end.max(initial=EARLIEST)))
    start, duration = pl.col("start_ns"), pl.col("duration_ns")
    # An instant, or a step that never ended, lasts until the next.
    following = start.shift(-1).fill_null(pl.max_horizontal(start, last))
    end = pl.min_horizontal(pl.when(duration > 0).then(start + duration), following)
    found = {}
    for (process,), rows in markers.group_by("process"):
        lanes = rows.group_by("lane", "on_device", "from_phases").len()
        best = lanes.sort("on_device", "from_phases", -pl.col("len").cast(pl.Int64), "lane")
        chosen = rows.filter(lane=best["lane"][0]).with_columns(
            pl.col("step").fill_null(pl.int_range(pl.len())), end=end
        )
        starts, ends, numbers = (chosen[name].to_numpy() for name in ["start_ns", "end", "step"])
        own = chosen.select("family", "on_device", "from_phases").row(0, named=True)
        found[process] = _Windows(starts, ends, numbers, **own)
    return found


def _miss_most_work(line: Timeline, rows: slice | Array, windows: _Windows) -> bool:
    """As when PyTorch's phases ran only to warm up, and a graph of them is then replayed."""
    if not windows.from_phases:
        return False
    step = _assign(line, rows, windows)
    return 2 * int(np.count_nonzero(step < 0)) > len(step)


def _inferred(line: Timeline, process: int, rows: slice | Array) -> _Windows | None:
    """Goes by the busiest stream, whose order does not depend on timing."""
    # The tasks of an NPU's profile are those of one inference.
    streams = line.sites.filter(IS_WORK & ~of_kind(Kind.TASK), process=process)
    if streams.is_empty():
        return None
    queue = streams.group_by("queue").agg(pl.col("count").sum()).sort("count", "queue")["queue"][-1]
    members = (line.numbers("queue") == queue)[line.work.site[rows]]
    edges = repetitions(line.numbers(alike("name"))[line.work.site[rows][members]])
    if not len(edges):
        return None
    times = _edge_times(line, rows, members, edges)
    # One launch of a graph may hold many repetitions, and is never divided.
    times = times[np.append(True, times[1:] > times[:-1])]
    together = -(-(len(times) - 1) // _MOST_INFERRED)
    times = times[::together].copy()
    if len(times) < 3:
        return None
    windows = _Windows(times[:-1], times[1:], np.arange(len(times) - 1), together)
    if _is_aside(line, rows, windows) or _are_layers(line, process, rows, windows):
        return None
    return windows


def _is_aside(line: Timeline, rows: slice | Array, windows: _Windows) -> bool:
    """Whether the loop holds next to none of the computing, as when a result is printed."""
    spent = line.work.durations(rows)
    spent *= line.flags(IS_COMPUTE)[line.work.site[rows]]
    issued = line.issued(rows)
    inside = spent.sum(where=(issued >= windows.start[0]) & (issued < windows.end[-1]))
    return bool(inside < _LEAST_COMPUTING * spent.sum())


def _edge_times(line: Timeline, rows: slice | Array, members: Array, edges: Array) -> Array:
    issued = line.issued(rows)[members]
    times: Array = issued[np.minimum(edges, len(issued) - 1)]
    # If nothing is issued after the loop, its last step runs to the end.
    if edges[-1] == len(issued) or times[-1] <= times[:-1].max():
        times[-1] = line.work.end[rows].max() + 1
    np.minimum.accumulate(times[::-1], out=times[::-1])
    return times


def _are_layers(line: Timeline, process: int, rows: slice | Array, windows: _Windows) -> bool:
    """Layers lie within one call of a module or operator, or within one pass of training."""
    host, own = line.host, pl.col("process") == process
    enclosing = line.flags(own & (IS_OPERATOR | has_role(Role.MODULE)))
    if not enclosing.any():
        return False
    throughout = (host.start <= windows.start[0]) & (host.end > windows.start[-1])
    if enclosing[host.site[throughout]].any():
        return True
    backward = line.enclosing(line.origin[rows], has_role(Role.BACKWARD)) >= 0
    if not backward.any():
        return False
    step, count = _assign(line, rows, windows), len(windows.start)
    both_passes = (sum_by(step[backward], 1, count) > 0) & (sum_by(step[~backward], 1, count) > 0)
    return bool(2 * both_passes.sum() < count)


def _assign(line: Timeline, rows: slice | Array, windows: _Windows) -> Array:
    issued = line.work.start[rows] if windows.on_device else line.issued(rows)
    step = np.searchsorted(windows.start, issued, side="right").astype(np.int32)
    step -= 1
    step[issued >= windows.end[step]] = -1
    return step


def _timed(
    line: Timeline, rows: slice | Array, step: Array, windows: _Windows, edges: Array
) -> pl.DataFrame:
    """A step finishes when both the host and its work have, and starts no sooner than that."""
    count = len(windows.start)
    launched = sum_by(step, 1, count)
    finish = extreme_by(np.maximum, step, line.work.end[rows], count)
    marked = windows.repetitions is None
    finish = np.maximum.accumulate(np.maximum(finish, windows.end if marked else windows.start))
    start = np.append(windows.start[0], finish[:-1])
    if marked:
        start = np.maximum(start, windows.start)
    # A step is whole if all that it launched could be seen.
    whole = ~is_cut(edges, windows.start, windows.end)
    phase = np.full(count, _PHASES.index(PARTIAL))
    if whole.any():
        phase[whole] = _phases((finish - start)[whole], launched[whole])
    table = {"step": windows.number, "start_ns": start, "duration_ns": finish - start}
    return pl.DataFrame(table).with_columns(
        phase=pl.Series(_PHASES).gather(phase),
        host_ns=windows.end - windows.start if marked else None,
        launched=launched,
        repetitions=windows.repetitions,
        family=windows.family,
        step_start=windows.start,
        step_end=windows.end,
        on_device=windows.on_device,
    )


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
