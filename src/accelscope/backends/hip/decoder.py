"""rocprofiler-sdk's records as events, under the names that rocprofv3's files use."""

from collections import Counter

import numpy as np
import polars as pl
from numpy.typing import NDArray

from accelscope.backends.hip.results import result_name
from accelscope.backends.hip.table import COPIES, FUNCTIONS, RECORDS, SIDES
from accelscope.backends.kit.activity import (
    Columns,
    Records,
    count_unlinked,
    distinct,
    nonzero,
    readable,
    times,
)
from accelscope.backends.kit.decoding import Process, decode_markers, events, known, view
from accelscope.backends.kit.records import CommonRecords
from accelscope.spool.files import Rows
from accelscope.spool.layout import record
from accelscope.spool.texts import per_distinct
from accelscope.trace.health import Health
from accelscope.trace.kinds import Kind, Memory
from accelscope.trace.schema import KIND, LABEL, MEMORY

_LAYOUTS = {each.stream: record(**each.fields) for each in RECORDS}
_COMMON = CommonRecords(FUNCTIONS, result_name)


def decode(stream: str, rows: Rows, process: Process) -> pl.DataFrame:
    if stream == "marker":
        return decode_markers(rows, process)
    if stream == "call":
        return _COMMON.calls(rows, process)
    return (_kernels if stream == "kernel" else _copies)(view(rows, _LAYOUTS[stream]), process)


def finish(events: pl.LazyFrame, health: Counter[str]) -> pl.LazyFrame:
    if "correlation" in events.collect_schema():
        health[Health.UNLINKED] += count_unlinked(events)
    return events


def _kernels(records: Records, process: Process) -> pl.DataFrame:
    ids, places = distinct(records["name"])
    # A symbol is that of the kernel's descriptor.
    symbols = (process.texts.get(id_) or "unnamed kernel" for id_ in ids)
    names = [readable(symbol.removesuffix(".kd")) for symbol in symbols]
    stated = {name: records[name].copy() for name in ("dispatch_id", "private_segment_size")}
    return events(
        pl.Series([kind for _, kind in names], dtype=KIND).gather(places),
        name=pl.Series([name for name, _ in names], dtype=LABEL).gather(places),
        device=_devices(records["agent_id"], process),
        stream=records["queue_id"],
        registers=nonzero(records["registers"]),
        shared_bytes=records["group_segment_size"],
        args=pl.DataFrame(stated).to_struct().struct.json_encode(),
        **_shape(records),
        **_work(records, process),
    )


def _shape(records: Records) -> Columns:
    """The SDK counts a grid in threads."""
    columns: Columns = {}
    for axis in "xyz":
        threads, block = (
            records[f"grid_{axis}"].astype(np.int64),
            records[f"workgroup_{axis}"].copy(),
        )
        columns[f"block_{axis}"] = known(block, block)
        columns[f"grid_{axis}"] = known((threads + block - 1) // np.maximum(block, 1), block)
    return columns


def _copies(records: Records, process: Process) -> pl.DataFrame:
    operations = records["operation"].copy()
    rows = pl.DataFrame(
        {
            "source_memory": per_distinct(operations, lambda it: _side(it, 0), MEMORY),
            "destination_memory": per_distinct(operations, lambda it: _side(it, -1), MEMORY),
            "source": _devices(records["src_agent_id"], process),
            "destination": _devices(records["dst_agent_id"], process),
        }
    )
    source, destination = (
        pl.when(pl.col(f"{side}_memory").ne_missing(Memory.HOST)).then(side)
        for side in ("source", "destination")
    )
    device = pl.coalesce(source, destination)
    placed = rows.select(
        "source_memory",
        "destination_memory",
        device=device,
        peer_device=pl.when(source != destination).then(destination),
    )
    return events(
        pl.Series([Kind.MEMCPY, Kind.OTHER], dtype=KIND).gather(
            placed["device"].is_null().cast(pl.UInt32)
        ),
        name=per_distinct(operations, lambda it: f"MEMORY_COPY_{_direction(it)}"),
        bytes=records["bytes"],
        **placed.to_dict(),
        **_work(records, process),
    )


def _direction(operation: int) -> str:
    return COPIES[operation] if operation < len(COPIES) else str(operation)


def _side(operation: int, end: int) -> Memory | None:
    return SIDES.get(_direction(operation).split("_")[end])


def _devices(agents: NDArray[np.uint64], process: Process) -> pl.Series:
    """A CPU is no device. An agent that the SDK did not describe keeps its own number."""
    described = process.facts["hip-agent"]

    def number(agent: int) -> int | None:
        device = int(described.get(agent, {}).get("device", agent & 0xFFFF))
        return device if device >= 0 else None

    return per_distinct(agents, number, pl.Int64())


def _work(records: Records, process: Process) -> Columns:
    return {
        "correlation": nonzero(records["internal"]),
        "user_id": known(records["user_id"], records["has_user_id"]),
        **times(records, process),
    }
