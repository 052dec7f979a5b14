"""MSPTI's records as events."""

import numpy as np
import polars as pl

from accelscope.backends.ascend import gaps, host, markers, words
from accelscope.backends.ascend.collectives import collectives
from accelscope.backends.ascend.columns import (
    as_args,
    held_back,
    is_on,
    made_from,
    on_stream,
    texts,
)
from accelscope.backends.ascend.joining import finish
from accelscope.backends.ascend.table import RECORDS, Activity
from accelscope.backends.kit.activity import Records, distinct, nonzero
from accelscope.backends.kit.decoding import Process, events, known, view
from accelscope.backends.meanings.demangle import demangle
from accelscope.spool.files import Rows
from accelscope.spool.layout import record
from accelscope.spool.texts import per_distinct
from accelscope.trace.kinds import Kind, Memory, Role
from accelscope.trace.schema import KIND, LABEL, MEMORY, ROLE

__all__ = ["decode", "finish"]

_LAYOUTS = {each.stream: record(**each.fields) for each in RECORDS}
_LAYOUTS["scope"] = record(time="i8", tid="i8", user_id="u8", has_user_id="u8")
_LAYOUTS["gap"] = record(start="i8", end="i8")
_RELEASE = _DEVICE_MEMORY = 1


def decode(stream: str, rows: Rows, process: Process) -> pl.DataFrame:
    if stream == "call":
        return host.decode_callbacks(rows, process)
    return _DECODERS[stream](view(rows, _LAYOUTS[stream]), process)


def _kernels(records: Records, process: Process) -> pl.DataFrame:
    ids, places = distinct(records["name"])
    names = [demangle(process.texts.get(id_) or "unnamed kernel") for id_ in ids]
    return events(
        pl.Series(map(words.kind_of_kernel, names), dtype=KIND).gather(places),
        name=pl.Series(names, dtype=LABEL).gather(places),
        engine=texts(records["type"], process),
        correlation=nonzero(records["correlationId"]),
        **on_stream(records, process),
    )


def _memory(records: Records, process: Process) -> pl.DataFrame:
    is_release = records["memoryOperationType"] == _RELEASE
    on_device = records["memoryKind"] == _DEVICE_MEMORY
    kinds = on_device.astype(np.uint32)
    return events(
        Kind.MEMORY,
        name=pl.Series(["Unknown memory", "Device memory"], dtype=LABEL).gather(kinds),
        role=pl.Series([Role.ALLOCATE, Role.FREE], dtype=ROLE).gather(is_release.astype(np.uint32)),
        memory=pl.Series([None, Memory.DEVICE], dtype=MEMORY).gather(kinds),
        address=records["address"],
        args=as_args(processId=pl.Series(records["processId"].copy())),
        # The release of what MSPTI did not see allocated has a size of 0.
        bytes=known(records["bytes"], ~is_release | (records["bytes"] > 0)),
        correlation=nonzero(records["correlationId"]),
        **on_stream(records, process),
    )


def _communications(records: Records, process: Process) -> pl.DataFrame:
    count = pl.Series(records["count"].copy())
    rows = events(
        Kind.COLLECTIVE,
        name=texts(records["name"], process).fill_null("unnamed collective"),
        group=texts(records["commName"], process),
        elements=count,
        count=count,
        element_type=per_distinct(records["dataType"], words.element_type),
        correlation=nonzero(records["correlationId"]),
        args=as_args(count=count, algType=texts(records["algType"], process)),
        **on_stream(records, process),
    )
    return collectives(rows).with_columns(made_from(Activity.COMMUNICATION))


def _hccl(records: Records, process: Process) -> pl.DataFrame:
    rate, took = records["bandWidth"].copy(), records["end"] - records["start"]
    rows = events(
        Kind.COLLECTIVE,
        name=texts(records["name"], process).fill_null("unnamed collective"),
        group=texts(records["commName"], process),
        args=as_args(bandWidth=pl.Series(rate)),
        **on_stream(records, process),
    )
    # The rate is the whole array's bytes for each nanosecond.
    moved = (pl.Series(rate) * pl.Series(took)).round().cast(pl.Int64, strict=False)
    rows = collectives(rows).with_columns(
        made_from(Activity.HCCL), bytes=pl.when(pl.lit(moved) > 0).then(moved)
    )
    return held_back(rows, pl.lit(is_on(Activity.COMMUNICATION, process)))


_DECODERS = {
    "kernel": _kernels,
    "api": host.decode_calls,
    "copy": host.decode_copies,
    "fill": host.decode_fills,
    "memory": _memory,
    "communication": _communications,
    "hccl": _hccl,
    "marker": markers.decode_markers,
    "external": host.decode_external_ids,
    "gap": gaps.decode_gaps,
    "scope": host.decode_scopes,
}
