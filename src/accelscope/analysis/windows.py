"""Where a run that was recorded in windows breaks off. That time is neither busy nor idle."""

import numpy as np

from accelscope.analysis.arrays import EARLIEST, Array
from accelscope.analysis.caching import once_per_trace
from accelscope.analysis.timeline import timeline
from accelscope.trace.data import TraceData


def window_edges(trace: TraceData, rank: int | None) -> Array:
    """When this rank's windows open and close, in order. Times in a window follow an odd number."""
    own = (each for each in trace.metadata.windows if rank is None or each.rank in (rank, None))
    edges: list[int] = []
    for start, end in sorted((each.start_ns, each.end_ns) for each in own):
        if edges and start <= edges[-1]:
            edges[-1] = max(edges[-1], end)
        else:
            edges += [start, end]
    return np.array(edges, np.int64)


def is_cut(edges: Array, start: Array, end: Array) -> Array:
    """Whether a window opens or closes within each stretch."""
    cut: Array = np.searchsorted(edges, start, "right") < np.searchsorted(edges, end, "left")
    return cut


@once_per_trace
def breaks(trace: TraceData) -> dict[int, tuple[Array, Array]]:
    """By device: the first row of work of each later window, and the gap before it."""
    line, found = timeline(trace), {}
    for device, rows in line.busy_devices() if trace.metadata.windows else ():
        edges = window_edges(trace, line.devices[device].rank)
        last = np.flatnonzero(np.diff(np.searchsorted(edges, line.issued(rows), "right")))
        first = rows.start + last + 1
        gaps = line.work.start[first] - np.maximum.accumulate(line.work.end[rows])[last]
        found[device] = first[gaps > 0], gaps[gaps > 0]
    return found


def unrecorded_ns(trace: TraceData, device: int, since: int = EARLIEST) -> int:
    """How much of the time from `since` to the device's last work lies between windows."""
    if device not in breaks(trace):
        return 0
    rows, gaps = breaks(trace)[device]
    resumed = timeline(trace).work.start[rows]
    return int((np.maximum(resumed, since) - np.maximum(resumed - gaps, since)).sum())


def longest_unbroken(trace: TraceData, device: int, since: int, until: int) -> tuple[int, int]:
    """The start and duration of the longest part of this stretch that lies in one window."""
    if device not in breaks(trace):
        return since, until - since
    rows, gaps = breaks(trace)[device]
    resumed = timeline(trace).work.start[rows]
    starts = np.maximum(np.append(since, resumed), since)
    durations = np.append(resumed - gaps, until) - starts
    return int(starts[durations.argmax()]), int(durations.max())
