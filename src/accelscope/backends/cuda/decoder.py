"""CUPTI's records as events."""

import re

import numpy as np
import polars as pl
from numpy.typing import NDArray

from accelscope.backends.cuda import words
from accelscope.backends.cuda.graphs import decode_nodes
from accelscope.backends.cuda.joining import finish
from accelscope.backends.cuda.records import RECORDS
from accelscope.backends.cuda.results import NOT_READY, driver_result_name, result_name
from accelscope.backends.kit.activity import (
    Columns,
    Records,
    distinct,
    nonzero,
    readable,
    times,
    valid,
)
from accelscope.backends.kit.decoding import Process, decode_images, events, frames, known, view
from accelscope.backends.meanings.classify import call_role
from accelscope.spool.files import Rows
from accelscope.spool.layout import record
from accelscope.spool.texts import per_distinct
from accelscope.trace.health import Health
from accelscope.trace.kinds import Kind, Memory, Role
from accelscope.trace.schema import KIND, LABEL, MEMORY, ROLE

__all__ = ["decode", "finish"]

NO_DEVICE = 0xFFFF
DRIVER_CALL = 4
_HOST_MEMORIES = (Memory.PINNED, Memory.PAGEABLE)
_NO_KIND = pl.lit(None, KIND).alias("kind")
_LAYOUTS = {each.stream: record(**each.fields) for each in RECORDS}
# Versions, and the marks of per-thread default streams.
_SUFFIXES = re.compile(r"(?:_v\d+|_ptsz|_ptds)+$")


def decode(stream: str, rows: Rows, process: Process) -> pl.DataFrame:
    if stream == "node":
        return decode_nodes(rows)
    if stream == "image":
        return decode_images(rows, process).drop("correlation")
    if (
        stream == "overdue"
    ):  # buffers that CUPTI still held: they count in health, and are no events
        return pl.DataFrame({"start_ns": view(rows, record(since="i8"))["since"]}).with_columns(
            _NO_KIND
        )
    return _DECODERS[stream](view(rows, _LAYOUTS[stream]), process)


def _kernels(records: Records, process: Process) -> pl.DataFrame:
    ids, places = distinct(records["name"])
    names = [readable(process.texts.get(id_) or "unnamed kernel") for id_ in ids]
    shape = {
        f"{part}_{axis}": records[f"{part}{axis.upper()}"]
        for part in ("grid", "block")
        for axis in "xyz"
    }
    return events(
        pl.Series([kind for _, kind in names], dtype=KIND).gather(places),
        name=pl.Series([name for name, _ in names], dtype=LABEL).gather(places),
        registers=records["registersPerThread"],
        shared_bytes=records["staticSharedMemory"] + records["dynamicSharedMemory"],
        **shape,
        **_work(records, process),
    )


def _copies(records: Records, process: Process) -> pl.DataFrame:
    route = np.zeros((len(records), 4), np.uint8)
    for place, member in enumerate(("copyKind", "srcKind", "dstKind")):
        route[:, place] = records[member]
    keys, places = distinct(route.view("<u4")[:, 0])
    described = [words.copy(*key.to_bytes(3, "little")) for key in keys]
    names, sources, destinations = zip(*described, strict=True)
    return events(
        Kind.MEMCPY,
        name=pl.Series(names, dtype=LABEL).gather(places),
        source_memory=pl.Series(sources, dtype=MEMORY).gather(places),
        destination_memory=pl.Series(destinations, dtype=MEMORY).gather(places),
        bytes=records["bytes"],
        **_work(records, process),
    )


def _peer_copies(records: Records, process: Process) -> pl.DataFrame:
    source, destination = records["srcDeviceId"], records["dstDeviceId"]
    peer = np.where(records["deviceId"] == source, destination, source)
    return _copies(records, process).with_columns(peer_device=peer)


def _fills(records: Records, process: Process) -> pl.DataFrame:
    return events(
        Kind.MEMSET,
        name=per_distinct(records["memoryKind"], words.fill_name),
        destination_memory=per_distinct(records["memoryKind"], words.MEMORIES.get, MEMORY),
        bytes=records["bytes"],
        **_work(records, process),
    )


def _calls(records: Records, process: Process) -> pl.DataFrame:
    ids, places = distinct(records["name"])
    names = [_SUFFIXES.sub("", process.texts.get(id_) or "unnamed call") for id_ in ids]
    result = records["returnValue"].astype(np.int64)
    return events(
        Kind.API,
        name=pl.Series(names, dtype=LABEL).gather(places),
        role=pl.Series(map(call_role, names), dtype=ROLE).gather(places),
        tid=records["threadId"],
        correlation=nonzero(records["correlationId"]),
        result=result,
        error=_errors(result, records["kind"]),
        frame=frames(records["frame"], process),
        **times(records, process),
        **_scope(records),
    )


def _memory(records: Records, process: Process) -> pl.DataFrame:
    kinds, places = distinct(records["memoryKind"])
    memories = [words.MEMORIES.get(kind) for kind in kinds]
    on_host = np.isin(places, [at for at, it in enumerate(memories) if it in _HOST_MEMORIES])
    is_release = records["memoryOperationType"] == words.RELEASE
    process.health[Health.UNTIMED] += int((records["timestamp"] == 0).sum())
    return events(
        Kind.MEMORY,
        name=pl.Series(map(words.allocation_name, kinds), dtype=LABEL).gather(places),
        role=pl.Series([Role.ALLOCATE, Role.FREE], dtype=ROLE).gather(is_release.astype(np.uint32)),
        memory=pl.Series(memories, dtype=MEMORY).gather(places),
        start_ns=nonzero(records["timestamp"]),
        duration_ns=np.zeros(len(records), np.int64),
        device=known(records["deviceId"], ~on_host & (records["deviceId"] != NO_DEVICE)),
        correlation=nonzero(records["correlationId"]),
        address=records["address"],
        bytes=records["bytes"],
    )


def _syncs(records: Records, process: Process) -> pl.DataFrame:
    contexts = process.facts["cuda-context"]
    devices = {context: int(facts["device"]) for context, facts in contexts.items() if facts}
    return events(
        Kind.SYNC,
        name=per_distinct(records["type"], lambda it: words.SYNCS.get(it, "Sync")),
        role=per_distinct(records["type"], words.sync_role, ROLE),
        device=per_distinct(records["contextId"], devices.get, pl.Int64()),
        stream=valid(records["streamId"]),
        event=valid(records["cudaEventId"]),
        correlation=nonzero(records["correlationId"]),
        **times(records, process),
    )


def _recorded_events(records: Records, process: Process) -> pl.DataFrame:
    """Rows with no kind are no events. `finish` joins them to the waits."""
    return pl.DataFrame(
        {
            "recorded_event": records["eventId"].astype(np.int64),
            "awaited_stream": records["streamId"].copy(),
            "awaited_correlation": records["correlationId"].copy(),
        }
    ).with_columns(_NO_KIND)


def _overhead(records: Records, process: Process) -> pl.DataFrame:
    return events(
        Kind.OVERHEAD,
        name=per_distinct(records["overheadKind"], lambda it: words.OVERHEADS.get(it, "Overhead")),
        tid=known(records["threadId"], records["objectKind"] == words.THREAD),
        **times(records, process),
    )


def _work(records: Records, process: Process) -> Columns:
    return {
        "device": records["deviceId"],
        "stream": records["streamId"],
        "correlation": nonzero(records["correlationId"]),
        "graph": nonzero(records["graphId"]),
        "graph_node": nonzero(records["graphNodeId"]),
        **times(records, process),
        **_scope(records),
    }


def _scope(records: Records) -> Columns:
    user_id = known(records["user_id"], records["has_user_id"])
    return {"user_id": user_id, "task": nonzero(records["task"])}


def _errors(results: NDArray[np.int64], kinds: NDArray[np.uint16]) -> pl.Series:
    if not results.any():
        return nonzero(results)
    return per_distinct(np.where(kinds == DRIVER_CALL, -results, results), _error)


def _error(code: int) -> str | None:
    """The driver's codes are given as negative. A query that hears "not ready" has not failed."""
    if abs(code) in (0, NOT_READY):
        return None
    return result_name(code) if code > 0 else driver_result_name(-code)


_DECODERS = {
    "kernel": _kernels,
    "copy": _copies,
    "peer": _peer_copies,
    "fill": _fills,
    "call": _calls,
    "memory": _memory,
    "sync": _syncs,
    "event": _recorded_events,
    "overhead": _overhead,
}
