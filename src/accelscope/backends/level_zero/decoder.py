"""The tracer's records as events."""

from collections.abc import Iterator

import numpy as np
import polars as pl
from numpy.typing import NDArray

from accelscope.backends.kit.decoding import Process, view
from accelscope.backends.kit.records import WORK, CommonRecords
from accelscope.backends.level_zero.table import FUNCTIONS
from accelscope.backends.level_zero.timers import Timer
from accelscope.backends.ze.results import result_name
from accelscope.spool.files import Rows
from accelscope.spool.layout import record
from accelscope.trace.clocks import ClockBounds

READING = record(before="i8", after="i8", ticks="i8", host="i8", device="i8")
# No failures: not ready, a query's yes and no, and that a driver lacks an extension.
_ANSWERS = [1, 0x78000022, 0x78000023]
_LOOK_UP = "zeDriverGetExtensionFunctionAddress"
_COMMON = CommonRecords(FUNCTIONS, result_name, prefix="zeCommandListAppend")


def decode(stream: str, rows: Rows, process: Process) -> pl.DataFrame:
    if stream == "clock":
        _observe_clocks(view(rows, READING), process)
        return pl.DataFrame()
    if stream == "work":
        return _COMMON.work(_in_nanoseconds(rows, process), process)
    events = _COMMON.decode(stream, rows, process)
    if stream == "call" and "error" in events.columns:
        is_answer = pl.col("result").is_in(_ANSWERS) | (pl.col("name") == _LOOK_UP)
        return events.with_columns(pl.when(~is_answer).then("error"))
    return events


def _timers(
    records: NDArray[np.void], process: Process
) -> Iterator[tuple[int, Timer, NDArray[np.bool_]]]:
    """Each device that has a timer, and which records are its."""
    devices = records["device"].copy()
    for device in pl.Series(devices).unique():
        if timer := Timer.of(process.facts["level-zero-timer"][device]):
            yield device, timer, devices == device


def _observe_clocks(readings: NDArray[np.void], process: Process) -> None:
    for device, timer, own in _timers(readings, process):
        before, after = readings["before"][own], readings["after"][own]
        time = timer.origin_ns + timer.nanoseconds(timer.ticks(readings["ticks"][own], after))
        # The counter showed the same for a whole tick.
        earliest = before - time - int(timer.nanoseconds(np.ones(1, np.int64))[0])
        process.clocks.setdefault(device, ClockBounds()).observe(time, earliest, after - time)


def _in_nanoseconds(rows: Rows, process: Process) -> Rows:
    """The probe leaves ticks in `start` and `end`, and in `queued` the time that it read them."""
    rows = rows.copy()
    work = view(rows, WORK)
    read, first, last = work["queued"].copy(), work["start"].copy(), work["end"].copy()
    start, end = np.zeros_like(read), np.zeros_like(read)
    for _, timer, own in _timers(work, process):
        own &= read != 0
        length = (last[own] - first[own]) & timer.mask
        began = timer.ticks(last[own], read[own]) - length
        start[own] = timer.origin_ns + timer.nanoseconds(began)
        end[own] = start[own] + timer.nanoseconds(length)
    work["queued"], work["start"], work["end"] = 0, start, end
    return rows
