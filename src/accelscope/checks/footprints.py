"""The bytes that a collective reads and writes, for every library."""

import operator
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import Any, NamedTuple

import polars as pl

from accelscope.trace.errors import AccelscopeError
from accelscope.trace.kinds import Operation

MAX_RANGES = 1 << 22
_ADDRESSES = 1 << 64

# A row for each buffer of each call, in bytes. Sums of 64-bit addresses need more bits.
SIDES = pl.Schema(
    {
        "call": pl.Int64(),
        "writes": pl.Boolean(),
        "address": pl.Int128(),
        "length": pl.Int128(),
        "blocks": pl.Int64(),
        "stride": pl.Int128(),
        "sizes": pl.List(pl.Int128),
        "offsets": pl.List(pl.Int128),
        "repeat": pl.Int64(),
        "repeat_stride": pl.Int128(),
    }
)

# The operations whose send buffer, or receive buffer, has a block for each rank.
SPREADS = {Operation.REDUCE_SCATTER, Operation.SCATTER, Operation.ALL_TO_ALL}
COLLECTS = {Operation.ALL_GATHER, Operation.GATHER, Operation.ALL_TO_ALL}


@dataclass(frozen=True)
class Buffer:
    """One side of a call. Counts, strides and offsets are in elements.

    `count` is that of one block: what goes to one rank, or comes from one. `stride` is from one
    rank's block to the next; 0 means `count`. A vector form has a count and an offset for each
    rank; without `offsets` the blocks follow one another. A repeat starts `repeat_stride` times
    its block's own length after the one before.
    """

    address: int
    count: int | Sequence[int]
    element_size: int = 1
    stride: int = 0
    offsets: Sequence[int] | None = None
    repeat_stride: int = 1


class ByteRange(NamedTuple):
    start: int
    length: int


class Footprint(NamedTuple):
    """In the order of ranks, then repeats. Empty ranges are left out; overlaps are not merged."""

    reads: list[ByteRange]
    writes: list[ByteRange]


def footprint(
    operation: str,
    send: Buffer | None = None,
    receive: Buffer | None = None,
    *,
    ranks: int = 1,
    repeat: int = 1,
) -> Footprint:
    """The bytes that one rank's call touches, in a group of `ranks`.

    `operation` is a value of a trace's `collective` column, such as "all_gather". Leave out a
    buffer that this rank does not use.
    """
    ranges = byte_ranges(side_table(sides_of(operation, send, receive, ranks, repeat)))
    if ranges.select(((pl.col("start") < 0) | (pl.col("end") > _ADDRESSES)).any()).item():
        raise AccelscopeError(f"This {operation} reaches outside the 64-bit address space.")
    found = Footprint([], [])
    for writes, start, end in ranges.select("writes", "start", "end").iter_rows():
        (found.writes if writes else found.reads).append(ByteRange(start, end - start))
    return found


def byte_ranges(sides: pl.DataFrame) -> pl.DataFrame:
    """`call`, `writes`, the buffer's `address`, and the `start` and `end` of each range."""
    length, step = pl.col("length"), pl.col("repeat_stride")
    is_vector = sides["sizes"].is_not_null()
    kept = ["call", "writes", "address", "repeat", "repeat_stride"]
    even = _counted_out(sides.drop("sizes", "offsets").filter(~is_vector), pl.col("blocks"))
    even = even.select(*kept, length, offset=pl.col("index") * pl.col("stride"))
    uneven = sides.filter(is_vector).select(*kept, length="sizes", offset="offsets")
    blocks = pl.concat([even, uneven.explode("length", "offset")])
    blocks = blocks.filter(length > 0, pl.col("repeat") > 0)
    # Repeats that follow one another make one run.
    is_run = step == 1
    copies = _counted_out(blocks, pl.when(is_run).then(1).otherwise("repeat"))
    start = pl.col("address") + pl.col("offset") + pl.col("index") * step * length
    end = start + pl.when(is_run).then(length * pl.col("repeat")).otherwise(length)
    return copies.select("call", "writes", "address", start=start, end=end)


def _counted_out(rows: pl.DataFrame, count: pl.Expr) -> pl.DataFrame:
    """Each row `count` times, with an `index`."""
    if rows.select((count == 1).all()).item():
        return rows.with_columns(index=pl.lit(0, pl.Int128))
    copies = rows.with_columns(index=pl.int_ranges(count)).explode("index").drop_nulls("index")
    return copies.cast({"index": pl.Int128})


def side_table(sides: Iterable[dict[str, Any]]) -> pl.DataFrame:
    return pl.DataFrame(list(sides), SIDES)


def sides_of(
    operation: str, send: Buffer | None, receive: Buffer | None, ranks: int, repeat: int
) -> list[dict[str, Any]]:
    """The rows of `SIDES` for one call."""
    if operation not in list(Operation):
        raise AccelscopeError(f"{operation!r} is none of: {', '.join(Operation)}.")
    ranks, repeat = _whole("ranks", ranks, MAX_RANGES), _whole("repeat", repeat, 1 << 32)
    family = operation.removesuffix("_v")
    used = [(send, False, family in SPREADS), (receive, True, family in COLLECTS)]
    return [
        {"call": 0, "writes": writes} | _side(buffer, ranks if per_rank else 1, repeat)
        for buffer, writes, per_rank in used
        if buffer is not None
    ]


def _side(buffer: Buffer, blocks: int, repeat: int) -> dict[str, Any]:
    size = _whole("element_size", buffer.element_size, 1 << 20)
    step = _whole("repeat_stride", buffer.repeat_stride, 1 << 20)
    if blocks * (1 if step == 1 else repeat) > MAX_RANGES:
        raise AccelscopeError(f"This call has more ranges than the limit of {MAX_RANGES:,}.")
    side = {"address": _whole("address", buffer.address), "repeat": repeat, "repeat_stride": step}
    if not isinstance(buffer.count, Iterable) and buffer.offsets is None:
        length = _whole("count", buffer.count) * size
        stride = _whole("stride", buffer.stride) * size or length
        return side | {"length": length, "blocks": blocks, "stride": stride}
    counts = buffer.count if isinstance(buffer.count, Iterable) else [buffer.count] * blocks
    sizes = [_whole("count", count) * size for count in counts]
    if buffer.offsets is None:
        offsets = [0, *accumulate(sizes)][:-1]
    else:
        offsets = [_whole("offset", it, least=-_ADDRESSES) * size for it in buffer.offsets]
    if not len(sizes) == len(offsets) == blocks:
        raise AccelscopeError(
            f"A buffer has {len(sizes)} counts and {len(offsets)} offsets, where this operation "
            f"and number of ranks need {blocks} of each."
        )
    return side | {"sizes": sizes, "offsets": offsets}


def _whole(name: str, value: Any, most: int = _ADDRESSES - 1, least: int = 0) -> int:
    if not (hasattr(value, "__index__") and least <= operator.index(value) <= most):
        raise AccelscopeError(f"`{name}` is a whole number from {least} to {most}, not {value!r}.")
    return operator.index(value)
