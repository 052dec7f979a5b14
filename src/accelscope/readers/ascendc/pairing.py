"""Stamps as spans."""

import polars as pl

from accelscope.readers.ascendc.ids import LAST_RESERVED, HcclOperation

_ID = pl.col("id")
_IS_HCCL = _ID.is_between(HcclOperation.MIN_TYPE.value, HcclOperation.MAX_TYPE.value)
_IS_USERS = _ID > LAST_RESERVED


def paired(stamps: pl.DataFrame) -> pl.DataFrame:
    """A row for each span and each lone stamp, with `code`, `end`, `domain` and `unpaired`.

    An even HCCL id opens a span unless one is open, and the next odd id closes it. A user's id
    opens and closes by turns. Other ids are instants. A span that never closes has no `end`.
    """
    code = pl.when(_IS_HCCL).then(_ID - _ID % 2).otherwise(_ID)
    rows = stamps.with_columns(code=code).sort(
        "stream", "run", "code", "cycle", maintain_order=True
    )
    rows = rows.with_columns(track=pl.struct("stream", "run", "code").rle_id())
    index = pl.int_range(pl.len())
    is_first = pl.col("track").diff().fill_null(1) != 0
    turn = index - pl.when(is_first).then(index).forward_fill()
    rows = rows.with_columns(enters=pl.when(_IS_HCCL).then(_ID).otherwise(turn) % 2 == 0)
    enters, was_open = pl.col("enters"), pl.col("enters").shift() & ~is_first
    pairs = _IS_HCCL | _IS_USERS
    rows = rows.with_columns(opens=pairs & enters & ~was_open, closes=pairs & ~enters & was_open)
    closer = {
        name: pl.when("closes").then(name).backward_fill() for name in ("cycle", "track", "pc")
    }
    is_closed = pl.col("opens") & closer["track"].eq_missing(pl.col("track"))
    domain = pl.when(_IS_HCCL).then(pl.lit("hccl")).when(_IS_USERS).then(pl.lit("user"))
    return rows.with_columns(
        end=pl.when(is_closed).then(closer["cycle"]).when(~pl.col("opens")).then("cycle"),
        end_pc=pl.when(is_closed).then(closer["pc"]),
        unpaired=pairs & ~is_closed,
        domain=domain.otherwise(pl.lit("framework")),
    ).filter(~pl.col("closes"))
