"""Which stretch of a trace the timeline shows: a typical step, or else the run."""

from dataclasses import dataclass

import polars as pl

from accelscope.analysis.arrays import EARLIEST, LATEST
from accelscope.analysis.pace import pace, typical_step
from accelscope.analysis.selectors import of_kind
from accelscope.analysis.stepping import stepping
from accelscope.analysis.windows import longest_unbroken, window_edges
from accelscope.trace.data import TraceData
from accelscope.trace.kinds import Kind

_START, _DURATION = pl.col("start_ns"), pl.col("duration_ns")


@dataclass
class Stretch:
    title: str
    begin: int = EARLIEST
    finish: int = LATEST

    def of(self, trace: TraceData) -> TraceData:
        """The events that last into it."""
        reaches = (self.begin < _START + _DURATION) | (self.begin <= _START) | _DURATION.is_null()
        events = trace.scan().filter(
            self.finish > _START, reaches, ~of_kind(Kind.MEMORY, Kind.COUNTER)
        )
        present = [name for name in trace.source.collect_schema() if name in _PLACING]
        return TraceData(events.select(present).collect().lazy(), trace.metadata)


_PLACING = {"kind", "role", "name", "domain", "start_ns", "duration_ns"}
_PLACING |= {"host", "rank", "pid", "tid", "device", "stream"}


def leading_steps(trace: TraceData) -> pl.DataFrame:
    """Those of the process that sets the pace; with no device work, of the one that is longest."""
    if leader := pace(trace):
        return leader.steps
    table = stepping(trace).table
    times = table.group_by("process").agg(_DURATION.sum()).sort("duration_ns", "process")
    return table.filter(process=times["process"][-1]) if len(times) else table


def typical_stretch(trace: TraceData) -> Stretch:
    if step := typical_step(leading_steps(trace)):
        begin = step["start_ns"]
        return Stretch(f"typical step {step['step']}", begin, begin + step["duration_ns"])
    windows = window_edges(trace, None).reshape(-1, 2).tolist()
    if leader := pace(trace):
        begin, length = longest_unbroken(trace, leader.device, leader.since, leader.until)
        title = "the longest window" if len(windows) > 1 else "the run"
        return Stretch(title, begin, begin + length)
    if len(windows) > 1:
        return Stretch("the longest window", *max(windows, key=lambda ends: ends[1] - ends[0]))
    return Stretch("the run")
