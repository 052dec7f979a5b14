"""The MPI probe's records as events."""

import numpy as np
import polars as pl
from numpy.typing import NDArray

from accelscope.backends.kit.decoding import Process, known, view, without_empty_columns
from accelscope.backends.kit.records import CommonRecords
from accelscope.backends.mpi import forms
from accelscope.backends.mpi.abi import ABIS
from accelscope.backends.mpi.backend import BACKEND
from accelscope.backends.mpi.records import (
    ABI_SHIFT,
    CANCELLED,
    COMPLETION,
    HAS_STATUS,
    MESSAGE,
    OPERATION,
    RESTARTED,
)
from accelscope.backends.mpi.table import FUNCTIONS
from accelscope.spool.files import Rows
from accelscope.trace.kinds import Kind, Operation, Role
from accelscope.trace.schema import COLUMNS, KIND, LABEL, ROLE

COMMON = CommonRecords(FUNCTIONS, BACKEND.result_name)
PART = {"kind": pl.lit(Kind.SYNC.value, KIND), "role": pl.lit(Role.COMMUNICATE.value, ROLE)}
SIDES = ("send", "receive")

IS_VECTOR = np.array([any(it and it.counts for it in (f.send, f.receive)) for f in FUNCTIONS])
HAS_PLACE_OPTION = np.array([f.is_collective for f in FUNCTIONS])
HAS_OWN_COUNTS = np.array(["sendcount" in f.parameters and f.is_collective for f in FUNCTIONS])
IS_PERSISTENT = np.array([f.is_persistent for f in FUNCTIONS])
RETURNS_STATUS = np.array([bool(f.receive) and "status" in f.parameters for f in FUNCTIONS])


def decode(stream: str, rows: Rows, process: Process) -> pl.DataFrame:
    if stream in ("operation", "message"):
        return _operations(rows, OPERATION if stream == "operation" else MESSAGE, process)
    if stream == "completion":
        return _completions(rows, process)
    return COMMON.decode(stream, rows, process)


def _completions(rows: Rows, process: Process) -> pl.DataFrame:
    records = view(rows, COMPLETION)
    has_status = (records["call"]["flags"] & HAS_STATUS != 0) & (records["call"]["result"] == 0)
    has_status &= records["call"]["end"] != 0
    is_cancelled = has_status & (records["received"] == CANCELLED)
    has_arrived = has_status & ~is_cancelled & (records["peer"] >= 0)
    events = COMMON.calls(rows, process).with_columns(
        **PART,
        request=pl.Series(records["request"].copy()),
        peer_rank=known(records["peer"], has_arrived),
        tag=known(records["tag"], has_arrived),
        bytes=known(records["received"], has_arrived),
        status=pl.Series([None, "cancelled"], dtype=LABEL).gather(is_cancelled.astype(np.uint8)),
    )
    return without_empty_columns(events)


def _operations(rows: Rows, layout: np.dtype[np.void], process: Process) -> pl.DataFrame:
    records = view(rows, layout)
    function, flags = records["call"]["function"].copy(), records["call"]["flags"].copy()
    abi = ABIS[int(flags[0]) >> ABI_SHIFT & 3]
    is_restart = flags & RESTARTED != 0
    may_be_in_place = HAS_PLACE_OPTION[function]
    in_place = [may_be_in_place & (records[it]["address"] == abi.in_place % 2**64) for it in SIDES]

    # MPI ignores the count of a side that is in place.
    send, receive = (records[side]["count"] for side in SIDES)
    is_replaced = [each & HAS_OWN_COUNTS[function] for each in in_place]
    counts = np.where(is_replaced[0], receive, send), np.where(in_place[1], send, receive)
    has_result = (records["call"]["end"] != 0) & (records["call"]["result"] == 0)
    raw = {
        "sequence": records["sequence"],
        "request": records["request"],
        "has_status": RETURNS_STATUS[function] & has_result,
        "is_restart": is_restart,
    }
    for side, count in zip(SIDES, counts, strict=True):
        envelope = records[side]["place"].copy().view(np.int32)
        raw |= {f"{side}_count": count, f"{side}_address": records[side]["address"]}
        raw |= {f"{side}_peer": envelope[::2], f"{side}_tag": envelope[1::2]}

    is_active = is_restart | ~IS_PERSISTENT[function]
    frame = pl.concat(
        [
            COMMON.calls(rows, process),
            _forms(records, function, in_place, is_active, process),
            pl.DataFrame({name: np.ascontiguousarray(column) for name, column in raw.items()}),
        ],
        how="horizontal",
    )
    return without_empty_columns(_rows(frame, abi.proc_null))


def _forms(
    records: NDArray[np.void],
    function: NDArray[np.uint16],
    in_place: list[NDArray[np.bool_]],
    is_active: NDArray[np.bool_],
    process: Process,
) -> pl.DataFrame:
    """A row for each record, worked out once for each distinct form."""
    parts = [function.astype(np.uint32) << 3 | in_place[0] << 2 | in_place[1] << 1 | is_active]
    parts += [records[name] for name in ("communicator", "root", "reduction")]
    parts += [records[side]["type"] for side in SIDES]
    if (is_vector := IS_VECTOR[function]).any():
        parts += [records[side][name] * is_vector for side in SIDES for name in ("count", "place")]
    keys = pl.DataFrame([pl.Series(str(at), it.copy()) for at, it in enumerate(parts)]).hash_rows()
    firsts = keys.arg_unique().to_numpy()
    firsts = firsts[np.argsort(keys.to_numpy()[firsts])]
    distinct = [
        forms.form_of(
            FUNCTIONS[function[at]],
            records[at],
            (bool(in_place[0][at]), bool(in_place[1][at])),
            bool(is_active[at]),
            process.texts,
        )
        for at in firsts
    ]
    places = np.searchsorted(keys.to_numpy()[firsts], keys.to_numpy())
    return pl.DataFrame(distinct, schema=forms.SCHEMA)[places]


def _rows(frame: pl.DataFrame, proc_null: int) -> pl.DataFrame:
    """MPI_Sendrecv gives two. A message to or from MPI_PROC_NULL is only a call."""
    has = {side: pl.col(f"{side}_has_envelope").fill_null(False) for side in SIDES}
    calls = frame.lazy().with_columns(
        pl.when("is_restart").then(PART["kind"]).otherwise("kind").alias("kind"),
        sequence=pl.when("has_sequence").then("sequence"),
        request=pl.when("has_request").then("request"),
        received=pl.when("has_status").then(pl.col("request").reinterpret(signed=True)),
    )
    if not frame.select((has["send"] | has["receive"]).any()).item():
        return _described(calls).collect()
    receives = calls.filter(has["send"] & has["receive"]).with_columns(
        **PART,
        collective=pl.lit(Operation.RECV.value, LABEL),
        whole_is_received=True,
        whole_unit="receive_unit",
        element_type="receive_type",
        element_size="receive_size",
    )
    both = [_without(calls, "receive", has["send"]), _without(receives, "send", pl.lit(True))]
    described = _described(pl.concat(both), proc_null)
    is_empty_part = (pl.col("kind") == Kind.SYNC.value) & pl.col("collective").is_null()
    return described.filter(~is_empty_part).collect()


def _without(rows: pl.LazyFrame, side: str, where: pl.Expr) -> pl.LazyFrame:
    columns = [f"{side}_{name}" for name in ("unit", "has_address", "has_envelope")]
    columns += ["received"] if side == "receive" else []
    return rows.with_columns(pl.when(~where).then(name).alias(name) for name in columns)


def _described(rows: pl.LazyFrame, proc_null: int | None = None) -> pl.LazyFrame:
    """`proc_null` is given if there are messages among them."""
    count = {it: pl.when(f"{it}_is_counted").then(f"{it}_count").otherwise(1) for it in SIDES}
    whole_count = pl.when("whole_is_received").then(count["receive"]).otherwise(count["send"])
    whole = pl.coalesce("received", pl.col("whole_unit") * whole_count)
    columns = {"bytes": whole, "elements": whole // pl.col("element_size")}
    for side in SIDES:
        address = pl.col(f"{side}_address")
        columns[f"{side}_bytes"] = pl.col(f"{side}_unit") * count[side]
        columns[f"{side}_address"] = pl.when(f"{side}_has_address", address != 0).then(address)
    if proc_null is not None:
        peer, tag = (
            pl.coalesce(pl.when(f"{side}_has_envelope").then(f"{side}_{name}") for side in SIDES)
            for name in ("peer", "tag")
        )
        columns["peer_rank"] = pl.when(peer >= 0).then(peer + pl.col("peer_shift").fill_null(0))
        columns["tag"] = pl.when(tag >= 0).then(tag)
        columns |= {name: pl.col(name) for name in ("collective", "request")}
        columns = {
            name: pl.when(peer.ne_missing(proc_null)).then(it) for name, it in columns.items()
        }
    return rows.with_columns(**columns).select(pl.selectors.by_name(COLUMNS, require_all=False))
