"""The chain of host and device work that decided how long a step took."""

from typing import Any

import numpy as np
import polars as pl

from accelscope.analysis.arrays import Array, at, distinct
from accelscope.analysis.caching import once_per_trace
from accelscope.analysis.causes import Cause, Code
from accelscope.analysis.host_path import host_parts
from accelscope.analysis.idle import cause_names, staging_calls
from accelscope.analysis.loops import backtracking
from accelscope.analysis.loops.idling import LONG_DISPATCH_NS
from accelscope.analysis.pace import pace, typical_step
from accelscope.analysis.selectors import IS_BLOCKING, IS_COMMUNICATION, IS_COPY
from accelscope.analysis.stream_waits import stream_waits
from accelscope.analysis.timeline import timeline
from accelscope.analysis.totals import largest_first, share
from accelscope.analysis.windows import longest_unbroken
from accelscope.trace.data import TraceData
from accelscope.trace.errors import AccelscopeError

_SCHEMA = {"step": int, "cause": str, "total_ns": int, "share": float, "largest": str}
_PAUSES = [
    (backtracking.QUEUE, Code.DISPATCH, LONG_DISPATCH_NS),
    (backtracking.HANDOVER, Code.STREAM, 10 * LONG_DISPATCH_NS),
]
_WORK_CAUSE = (
    pl.when(IS_COMMUNICATION)
    .then(pl.lit("communication"))
    .when(IS_COPY)
    .then(pl.lit("copies and fills"))
    .otherwise(pl.lit("compute"))
)


class Dependencies:
    """What each piece of a process's work in a stretch of time could have been waiting for."""

    def __init__(self, trace: TraceData, process: int, begin: int, finish: int) -> None:
        self._line = line = timeline(trace)
        self.begin, self.finish = begin, finish
        self._in_process = line.numbers("process") == process
        rows = np.flatnonzero((line.work.end > begin) & (line.work.start < finish))
        rows = rows[self._in_process[line.work.site[rows]]]
        self.rows = rows[np.argsort(line.work.end[rows], kind="stable")]
        self.start, self.end = line.work.start[self.rows], line.work.end[self.rows]
        self.launch = line.origin[self.rows].astype(np.int64)
        self.last_ended = np.searchsorted(self.end, self.start, side="right") - 1
        self.previous = self._previous_in_stream()
        self.awaited = self._awaited(*stream_waits(trace))
        self._find_waits()
        self.last_work = int(np.searchsorted(self.end, finish, side="right")) - 1
        self.last_span = self.final_wait = -1

    def end_on_host(self, family: int) -> None:
        self.last_work, self.last_span = -1, int(self._line.host.bounds[family])
        self.final_wait = int(self._last_wait(np.array([family]), np.array([self.finish]))[0])

    def _previous_in_stream(self) -> Array:
        queue = self._line.numbers("queue")[self._line.work.site[self.rows]]
        order = np.lexsort((self.rows, queue))
        previous = np.full(len(order), -1)
        previous[order[1:]] = np.where(np.diff(queue[order]) == 0, order[:-1], -1)
        return previous

    def _awaited(self, waiter: Array, awaited: Array) -> Array:
        latest = np.full(len(self.rows) + 1, -1)
        if len(waiter):
            local = np.full(len(self._line.work), -1)
            local[self.rows] = np.arange(len(self.rows))
            np.maximum.at(latest, local[waiter], local[awaited])
        return latest[:-1]

    def _find_waits(self) -> None:
        """The calls that blocked until some work ended, and the last before each launch."""
        line, host = self._line, self._line.host
        blocks = (line.flags(IS_BLOCKING) & self._in_process)[host.site]
        blocks[staging_calls(line, self.rows)] = True
        spans = np.flatnonzero(blocks & (host.end > self.begin) & (host.start < self.finish))
        work = np.searchsorted(self.end, host.end[spans], side="right") - 1
        waited = (work >= 0) & (at(self.end, work) > host.start[spans])
        spans = spans[waited]
        families = line.numbers("family")
        self.wait_work, self.wait_end = work[waited], host.end[spans]
        self._wait_family = families[host.site[spans]]
        # A blocking call, or a graph's launch, goes on while its work runs.
        goes_on = at(blocks, self.launch, False) | (at(self.launch, self.previous) == self.launch)
        returned = np.minimum(at(host.end, self.launch), self.start)
        self.launched = np.where(goes_on, at(host.start, self.launch), returned)
        self.last_wait = self._last_wait(at(families, at(host.site, self.launch)), self.launched)

    def _last_wait(self, family: Array, time: Array) -> Array:
        found = np.full(len(time), -1)
        for each in distinct(self._wait_family):
            waits, asking = np.flatnonzero(self._wait_family == each), family == each
            waits = waits[np.argsort(self.wait_end[waits])]
            found[asking] = at(
                waits, np.searchsorted(self.wait_end[waits], time[asking], "right") - 1
            )
        return found


@once_per_trace
def critical_path(trace: TraceData) -> pl.DataFrame:
    """The critical path of the median steady step, or of a run without steps, summed by cause."""
    return critical_path_of(trace, None)


def step_graph(trace: TraceData, number: int | None) -> tuple[int | None, Dependencies] | None:
    """The number and dependencies of this step, or of a typical one. None without device work."""
    leader = pace(trace)
    if leader is None:
        return None
    if number is None:
        chosen = typical_step(leader.steps)
    elif len(steps := leader.steps.filter(step=number)):
        chosen = steps.row(0, named=True)
    else:
        raise AccelscopeError(f"The trace has no step {number}. The table `steps` lists them.")
    start, length = longest_unbroken(trace, leader.device, leader.since, leader.until)
    whole: dict[str, Any] = {"step": None, "start_ns": start, "duration_ns": length}
    step = chosen or whole
    begin, finish = step["start_ns"], step["start_ns"] + step["duration_ns"]
    graph = Dependencies(trace, leader.process, begin, finish)
    if step.get("family") is not None and not step["on_device"] and step["step_end"] == finish:
        graph.end_on_host(step["family"])
    return step["step"], graph


def critical_path_of(trace: TraceData, number: int | None) -> pl.DataFrame:
    if (found := step_graph(trace, number)) is None:
        return pl.DataFrame(schema=_SCHEMA)
    number, graph = found
    parts = _parts(trace, graph)
    unexplained = graph.finish - graph.begin - parts["total_ns"].sum()
    rest = {"cause": Cause.UNKNOWN.value, "total_ns": unexplained}
    table = (
        parts.vstack(pl.DataFrame([rest], parts.schema))
        .group_by("cause", "name")
        .sum()
        .group_by("cause")
        .agg(pl.col("total_ns").sum(), largest=pl.col("name").sort_by("total_ns", "name").last())
        .filter(pl.col("total_ns") > 0)
        .with_columns(step=pl.lit(number, pl.Int64), share=share("total_ns"))
    )
    return largest_first(table.select(*_SCHEMA))


def _parts(trace: TraceData, graph: Dependencies) -> pl.DataFrame:
    line = timeline(trace)
    spent_on, index, begin, finish = backtracking.backtrack(graph).T
    length = finish - begin
    on_work, on_host = spent_on == backtracking.WORK, spent_on == backtracking.HOST
    site = line.work.site[graph.rows[index[on_work]]]
    work = line.describe(site, _WORK_CAUSE.alias("cause"), "name")
    launches = line.host.start[graph.launch[graph.launch >= 0]]
    host = host_parts(line, index[on_host], begin[on_host], finish[on_host], launches)
    by_code = np.zeros(len(Code), np.int64)
    by_code[Code.SYNC] += length[spent_on == backtracking.WAKING].sum()
    # As for gaps, a long pause or one before work with no launch is left unexplained.
    linked = at(graph.launch, np.where(on_host, -1, index)) >= 0
    for link, code, longest in _PAUSES:
        by_code[code] += length[(spent_on == link) & linked & (length <= longest)].sum()
    waits = pl.DataFrame({"cause": cause_names(np.arange(len(Code))), "total_ns": by_code})
    return pl.concat([work.with_columns(total_ns=length[on_work]), host, waits], how="diagonal")
