"""The NCCL probe's records as events."""

import numpy as np
import polars as pl
from numpy.typing import NDArray

from accelscope.backends.kit.decoding import Process, known, view, without_empty_columns
from accelscope.backends.kit.records import CALL, CommonRecords
from accelscope.backends.nccl.backend import BACKEND
from accelscope.backends.nccl.table import FUNCTIONS, IN_PROGRESS, REDUCTIONS, TYPES, Use
from accelscope.spool.files import Rows
from accelscope.spool.texts import per_distinct
from accelscope.trace.kinds import Kind
from accelscope.trace.schema import KIND, LABEL

DEFERRED, PART = 1 << 8, 1 << 9
OPERATION = np.dtype(
    [
        ("call", CALL),
        *((name, "u8") for name in ("group", "count", "send", "receive")),
        *((name, "i4") for name in ("size", "rank", "place", "type", "reduction")),
        ("sequence", "u4"),
    ]
)
COMMON = CommonRecords(FUNCTIONS, BACKEND.result_name)


def decode(stream: str, rows: Rows, process: Process) -> pl.DataFrame:
    events = COMMON.calls(rows, process)
    if stream == "operation":
        events = events.with_columns(**_described(view(rows, OPERATION)))
    if "error" in events.columns:
        events = events.with_columns(pl.when(pl.col("result") != IN_PROGRESS).then("error"))
    return without_empty_columns(events)


def _described(records: NDArray[np.void]) -> dict[str, pl.Series]:
    """A call inside a group is only a call. Its operation is a part of the group's end."""
    function, flags = records["call"]["function"].copy(), records["call"]["flags"].copy()
    is_active = flags & DEFERRED == 0
    size, rank, place = (records[name].copy() for name in ("size", "rank", "place"))

    def takes(parameter: str) -> NDArray[np.bool_]:
        has_it = np.array([parameter in it.parameters for it in FUNCTIONS])
        return np.asarray(has_it[function] & is_active)

    def chosen(
        values: list[str | None], codes: NDArray[np.integer], has: NDArray[np.bool_]
    ) -> pl.Series:
        return pl.Series([*values, None], dtype=LABEL).gather(np.where(has, codes, len(values)))

    has_type = (records["type"] >= 0) & (records["type"] < len(TYPES)) & is_active
    type_size = np.array([*TYPES.values()]).take(records["type"], mode="clip")
    count = records["count"].astype(np.int64)
    has_parts = np.array([it.send[1] or it.receive[1] for it in FUNCTIONS])[function]
    elements = count * np.where(has_parts, size, 1)
    has_elements = is_active & (~has_parts | (size > 0))
    reduction = np.minimum(records["reduction"].astype(np.uint32), len(REDUCTIONS))
    columns = {
        "kind": pl.Series([Kind.API, Kind.SYNC], dtype=KIND).gather((flags & PART) // PART),
        "collective": chosen([it.operation for it in FUNCTIONS], function, is_active),
        "group": per_distinct(
            records["group"], lambda it: f"ncclComm {it >> 16:012x}" if it else None
        ),
        "group_size": known(size, size),
        "group_rank": known(rank, size),
        "sequence": known(
            records["sequence"], is_active & ~takes("peer") & (records["group"] != 0)
        ),
        "root": known(place, takes("root")),
        "peer_rank": known(place, takes("peer")),
        "reduction": chosen([*REDUCTIONS, "user"], reduction, takes("op")),
        "element_type": chosen([*TYPES], records["type"], has_type),
        "elements": known(elements, has_elements),
        "bytes": known(elements * type_size, has_elements & has_type),
    }
    for side in ("send", "receive"):
        uses: list[Use] = [getattr(it, side) for it in FUNCTIONS]
        by_all, by_root = (
            np.array([it[0] == who for it in uses])[function] for who in ("all", "root")
        )
        is_used = has_type & (size > 0) & (by_all | by_root & (rank == place))
        parts = np.where(np.array([it[1] for it in uses])[function], size, 1)
        columns[f"{side}_address"] = known(records[side], is_used & (records[side] != 0))
        columns[f"{side}_bytes"] = known(count * parts * type_size, is_used)
    return columns
