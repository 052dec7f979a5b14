"""The buffers of a trace's operations, in the form that their checks take."""

from collections.abc import Iterator

import polars as pl

from accelscope.checks.allocations import ALLOCATIONS, allocations_of
from accelscope.checks.buffers import CALLS, NEVER, Misuse, misuses
from accelscope.checks.ending import has_gaps
from accelscope.checks.footprints import COLLECTS, SIDES, SPREADS
from accelscope.checks.problems import Fault
from accelscope.trace.data import TraceData
from accelscope.trace.kinds import Operation
from accelscope.trace.schema import conform

_OPERATION = pl.col("collective")
_SENT, _RECEIVED = pl.col("send_bytes"), pl.col("receive_bytes")


def buffer_misuses(trace: TraceData, operations: pl.DataFrame) -> list[Misuse]:
    found = list(_unequal_sides(operations))
    has_address = pl.col("send_address").is_not_null() | pl.col("receive_address").is_not_null()
    rows = operations.filter(has_address)
    if rows.is_empty():
        return found
    sides = pl.concat(_sides(rows, side) for side in ("send", "receive"))
    allocations = ALLOCATIONS.to_frame()
    if not has_gaps(trace.metadata):
        allocations = allocations_of(trace, rows["backend"].unique())
    return found + misuses(_calls(rows), sides, allocations)


def numbers_in(texts: pl.Series) -> pl.Series:
    """JSON lists as lists, each distinct one parsed once. What is no list of numbers is null."""
    if not texts.count():
        return pl.repeat(None, len(texts), dtype=pl.List(pl.Int64), eager=True)
    distinct = texts.drop_nulls().unique()
    plain = distinct.cast(pl.String)
    is_list = plain.str.contains(r"^\[\s*-?\d{1,18}(\s*,\s*-?\d{1,18})*\s*\]$")
    lists = plain.filter(is_list).str.extract_all(r"-?\d+").cast(pl.List(pl.Int64))
    table = pl.DataFrame({"text": distinct.filter(is_list), "numbers": lists})
    return texts.to_frame("text").join(table, on="text", how="left", maintain_order="left")[
        "numbers"
    ]


def _is(*operations: Operation) -> pl.Expr:
    return _OPERATION.is_in([operation.value for operation in operations]).fill_null(False)


def _calls(rows: pl.DataFrame) -> pl.DataFrame:
    send, receive = (pl.col(f"{side}_address").cast(pl.Int128) for side in ("send", "receive"))
    place = pl.col("group_rank")

    def is_own_block(distance: pl.Expr, length: pl.Expr, whole: pl.Expr) -> pl.Expr:
        is_a_block = (distance % length == 0) & distance.is_between(0, whole - length)
        return (distance == place * length).fill_null(is_a_block)

    by_address = (
        pl.when(_is(Operation.ALL_TO_ALL, Operation.ALL_TO_ALL_V)).then(False)
        .when(_is(*COLLECTS)).then(is_own_block(send - receive, _SENT, _RECEIVED))
        .when(_is(*SPREADS)).then(is_own_block(receive - send, _RECEIVED, _SENT))
        .otherwise(send == receive)
    )  # fmt: skip
    # Of one that was posted and not seen again, nothing says when it ended.
    unfinished = pl.when(pl.col("blocked_ns").is_not_null()).then(NEVER)
    # A send in place is half of a call that receives into the same buffer.
    is_replaced = _is(Operation.SEND) & pl.col("in_place").fill_null(False)
    calls = rows.lazy().with_columns(
        from_ns="start_ns",
        to_ns=pl.when(~is_replaced).then(pl.coalesce("end_ns", unfinished)),
        name=pl.when("on_device").then(_OPERATION).otherwise("name").fill_null("an operation"),
        queue=pl.when("on_device").then(pl.struct("device", "stream").hash()),
        is_in_place=pl.coalesce("in_place", by_address, False),
        has_default_stride=False,
    )
    return conform(calls, CALLS).collect()


def _sides(rows: pl.DataFrame, side: str) -> pl.DataFrame:
    """Blocks of one size lie side by side in these libraries, so they make one range."""
    sides = rows.select(
        call=pl.int_range(pl.len()),
        writes=pl.lit(side == "receive"),
        address=f"{side}_address",
        length=f"{side}_bytes",
        is_vector=pl.col(f"{side}_sizes").is_not_null(),
        blocks=1,
        stride=0,
        sizes=numbers_in(rows[f"{side}_sizes"]),
        offsets=numbers_in(rows[f"{side}_offsets"]),
        repeat=1,
        repeat_stride=1,
    )
    is_placed = pl.col("sizes").list.len() == pl.col("offsets").list.len()
    usable = sides.lazy().filter(pl.col("address").is_not_null(), ~pl.col("is_vector") | is_placed)
    return conform(usable, SIDES).collect()


def _unequal_sides(operations: pl.DataFrame) -> Iterator[Misuse]:
    """A rank sends one of its blocks to itself, so its own two counts must agree."""
    size = pl.col("group_size")
    expected = (
        pl.when(_is(Operation.ALL_TO_ALL)).then(_SENT == _RECEIVED)
        .when(_is(*COLLECTS)).then(_SENT * size == _RECEIVED)
        .when(_is(*SPREADS)).then(_RECEIVED * size == _SENT)
    )  # fmt: skip
    wrong = operations.filter(~expected, ~pl.col("in_place"))
    firsts = wrong.group_by("rank", "name", maintain_order=True).agg(
        pl.col("send_bytes", "receive_bytes", "group_size").first(),
        pl.len(),
        pl.col("end_ns").has_nulls(),
    )
    for rank, name, sent, received, members, count, is_fatal in firsts.iter_rows():
        sentence = (
            f"{name} sends {sent:,} bytes and receives {received:,}, which do not agree in a "
            f"group of {members}."
        )
        yield Misuse(Fault.COUNT_MISMATCH, ("sides", name), rank, count, sentence, is_fatal)
