"""What calls have in common when they differ only in time, address, count, peer and tag."""

import json
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl

from accelscope.backends.mpi import handles
from accelscope.backends.mpi.signatures import Call, Side
from accelscope.spool.texts import Texts
from accelscope.trace.kinds import Operation
from accelscope.trace.schema import LABEL

_OF_A_SIDE = {
    # The side's bytes are its unit times the record's count, if it is counted, or else times 1.
    "unit": pl.Int64(),
    "is_counted": pl.Boolean(),
    "has_address": pl.Boolean(),
    "has_envelope": pl.Boolean(),
    "sizes": LABEL,
    "offsets": LABEL,
}
SCHEMA = {
    "collective": LABEL,
    "group": LABEL,
    "group_size": pl.Int64(),
    "group_rank": pl.Int64(),
    "group_ranks": LABEL,
    "root": pl.Int64(),
    "reduction": LABEL,
    "in_place": pl.Boolean(),
    "has_sequence": pl.Boolean(),
    "has_request": pl.Boolean(),
    # What turns a peer into a place in the group.
    "peer_shift": pl.Int64(),
    **{f"{side}_{name}": it for side in ("send", "receive") for name, it in _OF_A_SIDE.items()},
    # The whole array is measured by one side.
    "whole_is_received": pl.Boolean(),
    "whole_unit": pl.Int64(),
    "element_size": pl.Int64(),
    "element_type": LABEL,
    "receive_size": pl.Int64(),
    "receive_type": LABEL,
}

_MEASURED_BY_RECEIVER = {
    Operation.SCATTER,
    Operation.GATHER_V,
    Operation.ALL_GATHER_V,
    Operation.RECV,
}
_ONE_PART_EACH = {Operation.GATHER, Operation.ALL_GATHER, Operation.SCATTER}


@dataclass(frozen=True)
class Extent:
    """How much a side holds."""

    unit: int | None = None
    datatype: handles.Datatype | None = None
    has_gaps: bool = True
    is_counted: bool = False
    sizes: list[int] | None = None
    offsets: list[int] | None = None


def form_of(
    call: Call, record: np.void, in_place: tuple[bool, bool], is_active: bool, texts: Texts
) -> dict[str, Any]:
    """`in_place` is for each side. A persistent request is not active until it is started."""
    form: dict[str, Any] = {"has_request": is_active and "request" in call.parameters}
    group = handles.communicator(texts, int(record["communicator"]))
    rank = int(record["rank"])
    if group and (call.operation or call.receive):
        form |= {"group": group.name, "group_size": group.size, "group_ranks": group.ranks}
        form |= {"group_rank": rank, "has_sequence": call.is_collective and is_active}
        form["peer_shift"] = group.first_size if rank < group.first_size else 0
    if not is_active:
        return form
    if group and group.first_size and call.is_collective:
        # Roots and counts mean something else on each side of an intercommunicator.
        return form | {"collective": f"{call.operation}_between_groups"}
    form["collective"] = call.operation
    if "root" in call.parameters:
        form["root"] = int(record["root"])
    if "op" in call.parameters:
        form["reduction"] = handles.reduction(int(record["reduction"]))
    if call.operation and (call.send or call.receive):
        form["in_place"] = any(in_place) or "replace" in call.name
    return form | _buffers(call, record, in_place, group, texts)


def _buffers(
    call: Call,
    record: np.void,
    in_place: tuple[bool, bool],
    group: handles.Communicator | None,
    texts: Texts,
) -> dict[str, Any]:
    rank, size = int(record["rank"]), group.size if group else None
    send = _extent(call, call.send, record["send"], texts)
    receive = _extent(call, call.receive, record["receive"], texts)
    is_root = rank == record["root"]
    if in_place[0] and "sendtype" in " ".join(call.parameters):
        send = receive if call.send and call.send.counts else _own_part(receive, rank)
    if in_place[1] or call.operation == Operation.REDUCE_SCATTER_V:
        receive = _own_part(send, rank)
    is_used = {"all": True, "root": is_root, "others": not is_root, "all but first": rank != 0}
    if call.operation == Operation.EXCLUSIVE_SCAN and in_place[0]:
        is_used["all but first"] = True

    form: dict[str, Any] = {}
    sides = [
        ("send", call.send, send, in_place[0]),
        ("receive", call.receive, receive, in_place[1]),
    ]
    for name, side, extent, is_elsewhere in sides:
        form[f"{name}_is_counted"] = extent.is_counted
        if side and is_used[side.used_by] and (group or side.used_by == "all"):
            form[f"{name}_unit"] = _times(extent.unit, size if side.per_member else 1)
            form[f"{name}_has_address"] = not (extent.has_gaps or is_elsewhere)
            form[f"{name}_has_envelope"] = side.envelope is not None
            form[f"{name}_sizes"] = _listed(extent.sizes)
            form[f"{name}_offsets"] = _listed(extent.offsets)

    is_received = call.operation in _MEASURED_BY_RECEIVER
    if call.operation in (Operation.GATHER_V, Operation.SCATTER_V) and not is_root:
        is_received = not is_received  # MPI ignores the other side's arguments here
    if call.operation == Operation.ALL_TO_ALL_V:
        is_received = (receive.unit or 0) > (send.unit or 0)
    whole = receive if is_received else send
    has_parts = call.operation in _ONE_PART_EACH or bool(call.send and call.send.per_member)
    form["whole_is_received"] = is_received
    form["whole_unit"] = _times(whole.unit, size if has_parts else 1)
    if whole.datatype and whole.datatype.name:
        form |= {"element_type": whole.datatype.name, "element_size": whole.datatype.size}
    if receive.datatype and receive.datatype.name:
        form |= {"receive_type": receive.datatype.name, "receive_size": receive.datatype.size}
    return form


def _extent(call: Call, side: Side | None, record: np.void, texts: Texts) -> Extent:
    if not side or not side.buffer:
        return Extent()
    types = [int(record["type"])]
    if side.types:
        listed = handles.array(texts, types[0], "u8")
        types = [0] if listed is None else listed.tolist()
    found = {text: handles.datatype(texts, text) for text in set(types)}
    only = next(iter(found.values())) if len(found) == 1 else None
    if not side.counts:
        return Extent(only.size, only, only.has_gaps, True) if only else Extent(is_counted=True)
    integer = f"i{call.count_bytes}"
    counts = handles.array(texts, int(record["count"]) % 2**64, integer)
    if counts is None:
        return Extent(datatype=only)
    # A part of no elements may have any type.
    types = types if side.types else types * len(counts)
    parts = [(found[text], count) for text, count in zip(types, counts.tolist(), strict=False)]
    if len(parts) < len(counts) or any(count and not each for each, count in parts):
        return Extent()
    sizes = [count * each.size if each else 0 for each, count in parts]
    offsets = np.cumsum([0, *sizes[:-1]])
    if (given := handles.array(texts, int(record["place"]), integer)) is not None:
        offsets = given.astype(np.int64) * (only.extent if only and not side.types else 1)
    has_gaps = any(each.has_gaps for each, count in parts if each and count)
    return Extent(sum(sizes), only, has_gaps, False, sizes, offsets.tolist())


def _own_part(extent: Extent, rank: int) -> Extent:
    if extent.sizes is None:
        return extent
    return replace(extent, unit=extent.sizes[rank], sizes=None, offsets=None)


def _times(unit: int | None, factor: int | None) -> int | None:
    return None if unit is None or factor is None else unit * factor


def _listed(values: list[int] | None) -> str | None:
    return None if values is None else json.dumps(values, separators=(",", ":"))
