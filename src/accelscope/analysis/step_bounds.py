"""Where a process's steps begin and end: at its markers, or where its work repeats."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from accelscope.analysis.arrays import EARLIEST, Array, rows_by, sum_by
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
from accelscope.analysis.timeline import Timeline
from accelscope.trace.kinds import Kind, Role

# Beyond this many repetitions, a step is several of them.
_MOST_INFERRED = 100_000
_LEAST_COMPUTING = 0.02


@dataclass
class Bounds:
    """Work belongs to the step between whose start and end it was issued."""

    start: Array
    end: Array
    number: Array
    repetitions: int | None = None
    family: int | None = None
    on_device: bool = False
    from_phases: bool = False

    def assign(self, line: Timeline, rows: slice | Array) -> Array:
        """The step of each of these pieces of work, or -1."""
        issued = line.work.start[rows] if self.on_device else line.issued(rows)
        step = np.searchsorted(self.start, issued, side="right").astype(np.int32)
        step -= 1
        step[issued >= self.end[step]] = -1
        return step

    def miss_most_work(self, line: Timeline, rows: slice | Array) -> bool:
        """As when PyTorch's phases ran only to warm up, and a graph of them is then replayed."""
        if not self.from_phases:
            return False
        step = self.assign(line, rows)
        return 2 * int(np.count_nonzero(step < 0)) > len(step)


def marked(line: Timeline) -> dict[int, Bounds]:
    """By process. Where several threads or streams mark steps, the best one counts."""
    markers = line.side["steps"].drop_nulls("start_ns")
    if markers.is_empty():
        return {}
    on_device = pl.col("device").is_not_null().alias("on_device")
    from_phases = IS_INFERRED_STEP.alias("from_phases")
    about = line.describe(markers["site"], "process", "family", on_device, from_phases)
    lane = line.numbers(alike("thread", "queue"))[markers["site"].to_numpy()]
    markers = markers.hstack(about).with_columns(lane=lane)
    lanes = markers.group_by("process", "lane", "on_device", "from_phases").len()
    best = lanes.sort("on_device", "from_phases", -pl.col("len").cast(pl.Int64), "lane")
    best = best.unique("process", keep="first")
    last = int(max(line.host.end.max(initial=EARLIEST), line.work.end.max(initial=EARLIEST)))
    start, duration = pl.col("start_ns"), pl.col("duration_ns")
    # An instant, or a step that never ended, lasts until the next.
    following = start.shift(-1).over("process").fill_null(pl.max_horizontal(start, last))
    chosen = markers.join(best, on="lane", how="semi", maintain_order="left")
    chosen = chosen.sort("process", "start_ns", maintain_order=True).with_columns(
        pl.col("step").fill_null(pl.int_range(pl.len()).over("process")),
        end=pl.min_horizontal(pl.when(duration > 0).then(start + duration), following),
    )
    firsts = chosen.with_row_index("row").filter(pl.col("process").is_first_distinct())
    starts, ends, numbers = (
        np.split(chosen[name].to_numpy(), firsts["row"].to_numpy()[1:])
        for name in ["start_ns", "end", "step"]
    )
    owners = firsts.select("process", "family", "on_device", "from_phases").iter_rows()
    return {
        process: Bounds(starts[index], ends[index], numbers[index], None, *own)
        for index, (process, *own) in enumerate(owners)
    }


class Inference:
    """Steps without markers. What takes a pass over the trace is done once for all processes."""

    def __init__(self, line: Timeline) -> None:
        self._line = line

    def of(self, process: int, rows: slice | Array) -> Bounds | None:
        if process not in self._busiest:
            return None
        line = self._line
        members = line.numbers("queue")[line.work.site[rows]] == self._busiest[process]
        edges = repetitions(self._names[line.work.site[rows][members]])
        if not len(edges):
            return None
        times = _edge_times(line, rows, members, edges)
        # One launch of a graph may hold many repetitions, and is never divided.
        times = times[np.append(True, times[1:] > times[:-1])]
        together = -(-(len(times) - 1) // _MOST_INFERRED)
        times = times[::together].copy()
        if len(times) < 3:
            return None
        bounds = Bounds(times[:-1], times[1:], np.arange(len(times) - 1), together)
        if _is_aside(line, rows, bounds) or self._are_layers(process, rows, bounds):
            return None
        return bounds

    @cached_property
    def _busiest(self) -> dict[int, int]:
        """Each process's busiest stream, whose order does not depend on timing."""
        # The tasks of an NPU's profile are those of one inference.
        work = self._line.sites.filter(IS_WORK & ~of_kind(Kind.TASK))
        streams = work.group_by("process", "queue").agg(pl.col("count").sum())
        return dict(streams.sort("count", "queue").select("process", "queue").iter_rows())

    @cached_property
    def _names(self) -> Array:
        return self._line.numbers(alike("name").rank("dense") - 1)

    @cached_property
    def _enclosing(self) -> dict[int, Array]:
        """Each process's operators and modules."""
        line = self._line
        spans = np.flatnonzero(line.flags(IS_OPERATOR | has_role(Role.MODULE))[line.host.site])
        own = rows_by(line.numbers("process"), line.host.site[spans])
        return {process: spans[rows] for process, rows in own}

    @cached_property
    def _is_backward(self) -> Array:
        return self._line.enclosing(self._line.origin, has_role(Role.BACKWARD)) >= 0

    def _are_layers(self, process: int, rows: slice | Array, bounds: Bounds) -> bool:
        """Layers lie within one call of a module or operator, or within one pass of training."""
        if process not in self._enclosing:
            return False
        host, spans = self._line.host, self._enclosing[process]
        if ((host.start[spans] <= bounds.start[0]) & (host.end[spans] > bounds.start[-1])).any():
            return True
        backward = self._is_backward[rows]
        if not backward.any():
            return False
        step, count = bounds.assign(self._line, rows), len(bounds.start)
        both = (sum_by(step[backward], 1, count) > 0) & (sum_by(step[~backward], 1, count) > 0)
        return bool(2 * both.sum() < count)


def _is_aside(line: Timeline, rows: slice | Array, bounds: Bounds) -> bool:
    """Whether the loop holds next to none of the computing, as when a result is printed."""
    spent = line.work.durations(rows)
    spent *= line.flags(IS_COMPUTE)[line.work.site[rows]]
    issued = line.issued(rows)
    inside = spent.sum(where=(issued >= bounds.start[0]) & (issued < bounds.end[-1]))
    return bool(inside < _LEAST_COMPUTING * spent.sum())


def _edge_times(line: Timeline, rows: slice | Array, members: Array, edges: Array) -> Array:
    issued = line.issued(rows)[members]
    times: Array = issued[np.minimum(edges, len(issued) - 1)]
    # If nothing is issued after the loop, its last step runs to the end.
    if edges[-1] == len(issued) or times[-1] <= times[:-1].max():
        times[-1] = line.work.end[rows].max() + 1
    np.minimum.accumulate(times[::-1], out=times[::-1])
    return times
