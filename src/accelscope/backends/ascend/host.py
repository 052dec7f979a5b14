"""MSPTI's records of what the host did, as events."""

import numpy as np
import polars as pl

from accelscope.backends.ascend import words
from accelscope.backends.ascend.columns import (
    CALLBACK,
    SCOPE,
    TRANSFERS,
    as_args,
    held_back,
    is_on,
    made_from,
    named,
    timed,
)
from accelscope.backends.ascend.table import FUNCTIONS, Activity
from accelscope.backends.kit.activity import Records, distinct, nonzero, valid
from accelscope.backends.kit.decoding import Process, events, known, view
from accelscope.backends.kit.records import CALL, CommonRecords
from accelscope.spool.files import Rows
from accelscope.spool.texts import per_distinct
from accelscope.trace.kinds import Kind, Memory, Role
from accelscope.trace.schema import LABEL, MEMORY, ROLE

NODE_LEVEL = (Activity.API, Activity.NODE_API)
_COPY_KINDS = ("UNKNOWN", "HTOH", "HTOD", "DTOH", "DTOD", "DEFAULT")
_COPY_ENDS = {1: "HH", 2: "HD", 3: "DH", 4: "DD"}
_SIDES = {"H": Memory.HOST, "D": Memory.DEVICE}
_EXTERNAL_KINDS = ("INVALID", "UNKNOWN", "CUSTOM0", "CUSTOM1", "CUSTOM2")


def decode_calls(records: Records, process: Process) -> pl.DataFrame:
    ids, places = distinct(records["name"])
    names = [process.texts.get(id_) or "unnamed call" for id_ in ids]
    level = records["kind"].astype(np.uint8)
    role = pl.Series(map(words.role_of_call, names), dtype=ROLE).gather(places)
    calls = events(
        Kind.API,
        name=pl.Series(names, dtype=LABEL).gather(places),
        tid=records["threadId"],
        correlation=nonzero(records["correlationId"]),
        args=per_distinct(records["processId"].astype(np.int64) << 8 | level, _stated, pl.String()),
        record=level,
        **timed(records, process),
    ).with_columns(role=role.scatter(np.flatnonzero(np.isin(level, NODE_LEVEL)), "launch"))
    if is_on(Activity.MEMCPY, process):
        return held_back(calls, pl.col("role").is_in(TRANSFERS))
    return calls


def _stated(process_and_kind: int) -> str:
    process_id, kind = divmod(process_and_kind, 1 << 8)
    return f'{{"kind":"{Activity(kind).name}","processId":{process_id}}}'


def decode_callbacks(rows: Rows, process: Process) -> pl.DataFrame:
    """They carry neither MSPTI's id nor a result. Only they show a call that never returned."""
    calls = CommonRecords(FUNCTIONS, str).calls(rows, process)
    calls = calls.drop("correlation", "result", strict=False).with_columns(made_from(CALLBACK))
    if "duration_ns" not in calls.columns:
        operation = per_distinct(view(rows, CALL)["function"], _operation_of)
        return calls.with_columns(collective=operation)
    if is_on(Activity.ACL_API, process):
        return held_back(calls, pl.col("role").ne_missing(Role.COMMUNICATE))
    return held_back(calls, pl.col("role").is_in(TRANSFERS))


def _operation_of(function: int) -> str | None:
    return words.OPERATIONS.get(FUNCTIONS[function].name.lower().removeprefix("hccl"))


def decode_copies(records: Records, process: Process) -> pl.DataFrame:
    kinds = records["copyKind"]

    def side(end: int) -> pl.Series:
        return per_distinct(kinds, lambda it: _SIDES.get(_COPY_ENDS.get(it, "??")[end]), MEMORY)

    return _transfers(
        records,
        process,
        Activity.MEMCPY,
        (Role.BLOCKING_COPY, Role.COPY),
        copyKind=named(kinds, _COPY_KINDS),
    ).with_columns(source_memory=side(0), destination_memory=side(1))


def decode_fills(records: Records, process: Process) -> pl.DataFrame:
    value = pl.Series(records["value"].copy())
    return _transfers(records, process, Activity.MEMSET, (Role.FILL, Role.FILL), value=value)


def _transfers(
    records: Records, process: Process, kind: Activity, roles: tuple[Role, Role], **own: pl.Series
) -> pl.DataFrame:
    """Their times are those of the host's call, also where the device works later."""
    is_async = records["isAsync"] != 0
    name = f"aclrt{kind.name.capitalize()}"
    return events(
        Kind.API,
        name=pl.Series([name, f"{name}Async"], dtype=LABEL).gather(is_async.astype(np.uint32)),
        role=pl.Series(roles, dtype=ROLE).gather(is_async.astype(np.uint32)),
        bytes=records["bytes"],
        correlation=nonzero(records["correlationId"]),
        args=as_args(
            **own,
            isAsync=pl.Series(is_async),
            deviceId=valid(records["deviceId"]),
            streamId=valid(records["streamId"]),
        ),
        **timed(records, process),
    ).with_columns(made_from(kind))


def decode_scopes(records: Records, process: Process) -> pl.DataFrame:
    user_id = known(records["user_id"], records["has_user_id"])
    rows = events(Kind.OTHER, start_ns=records["time"], tid=records["tid"], user_id=user_id)
    return held_back(rows.with_columns(made_from(SCOPE)), pl.lit(True))


def decode_external_ids(records: Records, process: Process) -> pl.DataFrame:
    ids = pl.Series(records["externalId"].copy())
    return events(
        Kind.OTHER,
        user_id=ids,
        correlation=nonzero(records["correlationId"]),
        args=as_args(externalKind=named(records["externalKind"], _EXTERNAL_KINDS), externalId=ids),
    ).with_columns(
        made_from(Activity.EXTERNAL_CORRELATION), name=pl.lit("external correlation", LABEL)
    )
