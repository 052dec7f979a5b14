"""What the devices have just been doing, from events as they arrive."""

from dataclasses import dataclass

import polars as pl

from accelscope.recording.plan import SECOND
from accelscope.spool.root import is_running
from accelscope.trace.kinds import WORK, Kind, Memory, Role

# Vendors hand work over late, so the newest moments are not yet whole.
LAG_NS = SECOND // 2
PERIOD_NS = 2 * SECOND

_START, _END = pl.col("start_ns"), pl.col("end_ns")
_BLOCK = ["pid", "backend", "address"]
_WORK = ["device", "name", "start_ns", "end_ns"]
_CHANGES = [*_BLOCK, "device", "start_ns", "role", "bytes"]


@dataclass(frozen=True)
class Reading:
    # device, busy (a share of the period) and memory_bytes
    devices: pl.DataFrame
    # name, count and total_ns, largest first
    kernels: pl.DataFrame


class Gauges:
    def __init__(self, since: int) -> None:
        self._since = since
        self._work: list[pl.DataFrame] = []
        self._blocks: list[pl.DataFrame] = []
        self._devices: set[int] = set()

    def add(self, events: pl.DataFrame) -> None:
        kind, on_host = pl.col("kind"), [Memory.HOST, Memory.PAGEABLE, Memory.PINNED]
        work = events.lazy().filter(kind.is_in(list(map(str, WORK))), pl.col("device") >= 0)
        self._work.append(
            work.with_columns(end_ns=_START + pl.col("duration_ns")).select(_WORK).collect()
        )
        is_hosts = pl.col("memory").is_in(list(map(str, on_host))).fill_null(False)
        changes = events.lazy().filter(kind == Kind.MEMORY.value, ~is_hosts)
        self._blocks.append(changes.select(_CHANGES).collect())

    def read(self, now: int) -> Reading | None:
        """None until there is a device to speak of."""
        if not self._work:
            return None
        until = now - LAG_NS
        since = max(until - PERIOD_NS, min(self._since, until - 1))
        self._work = [pl.concat(self._work).filter(since < _END)]
        work = self._work[0].filter(until > _START)
        work = work.with_columns(pl.col("start_ns", "end_ns").clip(since, until)).sort("start_ns")
        fresh = (_END - pl.max_horizontal(_START, _END.cum_max().shift())).clip(0)
        busy = work.group_by("device").agg(busy=fresh.sum() / (until - since))
        memory = self._live_blocks().group_by("device").agg(memory_bytes=pl.col("bytes").sum())
        self._devices |= {*self._work[0]["device"].unique(), *memory["device"].drop_nulls()}
        if not self._devices:
            return None
        devices = pl.DataFrame({"device": sorted(self._devices)})
        for table in (busy, memory):
            devices = devices.join(table, on="device", how="left", maintain_order="left")
        kernels = work.group_by("name").agg(count=pl.len(), total_ns=(_END - _START).sum())
        return Reading(
            devices.with_columns(pl.col("busy").fill_null(0)),
            kernels.sort("total_ns", descending=True),
        )

    def _live_blocks(self) -> pl.DataFrame:
        changes = pl.concat(self._blocks).sort("start_ns", maintain_order=True)
        running = list(filter(is_running, changes["pid"].unique()))
        blocks = changes.unique(_BLOCK, keep="last").filter(
            pl.col("role") == Role.ALLOCATE.value, pl.col("pid").is_in(running)
        )
        self._blocks = [blocks]
        return blocks
