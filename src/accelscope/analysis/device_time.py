"""How each device's time splits, and how much of its traffic compute hides."""

import numpy as np
import polars as pl

from accelscope.analysis.arrays import Array
from accelscope.analysis.caching import once_per_trace
from accelscope.analysis.loops.sweeps import exposed
from accelscope.analysis.selectors import IS_COMMUNICATION, IS_COMPUTE, IS_COPY
from accelscope.analysis.spans import Spans
from accelscope.analysis.timeline import Timeline, timeline
from accelscope.analysis.windows import unrecorded_ns
from accelscope.trace.data import TraceData

_PARTS = ["compute_ns", "exposed_communication_ns", "exposed_copy_ns"]
_TOTAL_ONLY = np.empty(0, np.int64)


class Tiers:
    """Sets of sites. The work of each hides that of the later ones."""

    def __init__(self, *tiers: Array) -> None:
        self._tier_of = np.select(tiers, range(len(tiers)), len(tiers)).astype(np.uint8)
        self._is_filled = [members.any() for members in tiers]

    def exposed(self, work: Spans, each: Array = _TOTAL_ONLY) -> list[int]:
        """For each tier, the time that its work covers and that of no earlier tier does."""
        return [
            exposed(work.start, work.end, work.site, self._tier_of, tier, each) if is_filled else 0
            for tier, is_filled in enumerate(self._is_filled)
        ]


def work_tiers(line: Timeline) -> tuple[Array, Array, Array]:
    return line.flags(IS_COMPUTE), line.flags(IS_COMMUNICATION), line.flags(IS_COPY)


@once_per_trace
def device_time(trace: TraceData) -> pl.DataFrame:
    """Each device's span, split exactly into compute, exposed traffic and idle time."""
    line = timeline(trace)
    compute, communication, copy = work_tiers(line)
    in_turn, alone = Tiers(compute, communication, copy), Tiers(communication)
    table = []
    for device, rows in line.busy_devices():
        work = line.work.part(rows)
        span = work.end.max() - work.start[0] - unrecorded_ns(trace, device)
        parts = in_turn.exposed(work)
        table.append([device, span, *parts, span - sum(parts), *alone.exposed(work)])
    columns = ["device_row", "span_ns", *_PARTS, "idle_ns", "communication_ns"]
    frame = pl.DataFrame(np.array(table, np.int64).reshape(-1, len(columns)), columns, orient="row")
    return line.with_device_columns(frame, name=True)


@once_per_trace
def overlap(trace: TraceData) -> pl.DataFrame:
    """The share of each device's communication, and of its copies, that compute also covers."""
    line = timeline(trace)
    compute, communication, copy = work_tiers(line)
    kinds = [
        (traffic, Tiers(members), Tiers(compute, members))
        for traffic, members in [("communication", communication), ("copy", copy)]
    ]
    table = []
    for device, rows in line.busy_devices():
        work = line.work.part(rows)
        for traffic, alone, behind_compute in kinds:
            if total := alone.exposed(work)[0]:
                hidden = total - behind_compute.exposed(work)[1]
                table.append((device, traffic, total, hidden, hidden / total))
    schema = {
        "device_row": int,
        "traffic": str,
        "total_ns": int,
        "hidden_ns": int,
        "overlap": float,
    }
    return line.with_device_columns(pl.DataFrame(table, schema, orient="row"))
