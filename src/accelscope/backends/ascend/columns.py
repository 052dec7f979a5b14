"""Columns that several of MSPTI's records share.

MSPTI describes some things twice, and others in halves. Such rows have no kind until `finish`
has seen them all, and their column `record` says what each was.
"""

from typing import Any

import polars as pl
from numpy.typing import NDArray

from accelscope.backends.ascend.table import Activity
from accelscope.backends.kit.activity import Columns, Records, times, valid
from accelscope.backends.kit.decoding import Process
from accelscope.spool.texts import per_distinct
from accelscope.trace.kinds import Role
from accelscope.trace.schema import ROLE

# Further values of `record`, for what is no activity record.
CALLBACK, SCOPE, GAP = 100, 101, 102
TRANSFERS = [Role.COPY.value, Role.BLOCKING_COPY.value, Role.FILL.value]


def on_stream(records: Records, process: Process) -> Columns:
    place = {"device": valid(records["deviceId"]), "stream": valid(records["streamId"])}
    return {**place, **timed(records, process)}


def timed(records: Records, process: Process) -> Columns:
    return times(records, process, earliest(process))


def earliest(process: Process) -> int:
    """A device that has no anchor gives its raw counter, which is far from any date."""
    return max(int(process.facts["process"][0].get("started", 0)) // 2, 1)


def texts(ids: NDArray[Any], process: Process) -> pl.Series:
    return process.texts.column(ids, lambda text: text or None)


def named(numbers: NDArray[Any], names: tuple[str, ...]) -> pl.Series:
    return per_distinct(numbers, lambda it: names[it] if it < len(names) else str(it))


def as_args(**members: pl.Series) -> pl.Series:
    return pl.DataFrame(members).to_struct().struct.json_encode()


def made_from(kind: int) -> pl.Expr:
    return pl.lit(int(kind), pl.UInt8).alias("record")


def held_back(rows: pl.DataFrame, condition: pl.Expr) -> pl.DataFrame:
    if "role" not in rows.columns:
        rows = rows.with_columns(role=pl.lit(None, ROLE))
    return rows.with_columns(kind=pl.when(condition.ne_missing(True)).then("kind"))


def is_on(kind: Activity, process: Process) -> bool:
    return bool(int(process.facts["ascend-kinds"][0].get("on", 0)) >> kind & 1)
