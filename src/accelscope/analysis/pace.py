"""The device that sets a run's pace, and the part of its time that is worth judging."""

from dataclasses import dataclass
from typing import Any

import polars as pl

from accelscope.analysis.caching import once_per_trace
from accelscope.analysis.device_time import device_time
from accelscope.analysis.selectors import IS_WORK
from accelscope.analysis.stepping import STEADY, WARM_UP, stepping
from accelscope.analysis.timeline import timeline
from accelscope.analysis.windows import unrecorded_ns
from accelscope.trace.data import TraceData


@dataclass(frozen=True)
class Pace:
    device: int
    # The process with the most work on that device, and its steps.
    process: int
    steps: pl.DataFrame
    # From the end of start-up and warm-up to the end of the device's work.
    since: int
    until: int
    # How much of that was recorded, and of all from the device's first work on.
    duration_ns: int
    span_ns: int


def pacing_row(devices: pl.DataFrame) -> int:
    """Of devices that communicate, the one that waits least. Else the one that runs longest."""
    busy = pl.col("span_ns") - pl.col("idle_ns")
    communication = pl.col("communication_ns")
    return int(
        devices.with_row_index("row")
        # A device that is barely used says little of the run, unless the others wait for it.
        .filter((busy * 4 >= busy.max()) | (communication > 0))
        .sort(communication == 0, communication, -pl.col("span_ns"), "row")["row"][0]
    )


def typical_step(steps: pl.DataFrame) -> dict[str, Any] | None:
    """The median of the steady ones."""
    steady = steps.filter(phase=STEADY).sort("duration_ns", "step")
    return steady.row((len(steady) - 1) // 2, named=True) if len(steady) else None


@once_per_trace
def pace(trace: TraceData) -> Pace | None:
    line = timeline(trace)
    numbers = [device for device, _ in line.busy_devices()]
    if not numbers:
        return None
    device = numbers[pacing_row(device_time(trace))]
    users = line.totals.filter(IS_WORK, device_row=device).group_by("process")
    process = users.agg(pl.col("total_ns").sum()).sort("total_ns", "process")["process"][-1]
    steps = stepping(trace).table.with_row_index("row").filter(process=process)
    work = line.work.part(line.work.rows(device))
    first, until = int(work.start[0]), int(work.end.max())
    warm = steps.filter(pl.col("phase") != WARM_UP)["start_ns"].head(1).to_list()
    since = max([first, *(start for start in warm if start < until)])
    recorded = until - since - unrecorded_ns(trace, device, since)
    span = until - first - unrecorded_ns(trace, device)
    return Pace(device, process, steps, since, until, recorded, span)
