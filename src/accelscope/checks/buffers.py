"""What is wrong with the buffers of one process's calls."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import polars as pl

from accelscope.checks.allocations import with_owners
from accelscope.checks.footprints import byte_ranges
from accelscope.checks.overlaps import between_calls, clustered, within_calls
from accelscope.checks.problems import Fault, Problem, named, problem, times
from accelscope.wording.units import counted

# A row for each call, whose number is its row's. It is in flight from `from_ns` to `to_ns`.
CALLS = pl.Schema(
    {
        "rank": pl.Int64,
        "process": pl.UInt64,
        "name": pl.String,
        "issued_ns": pl.Int64,
        "from_ns": pl.Int64,
        "to_ns": pl.Int64,
        # The device's stream that orders it, if any.
        "queue": pl.UInt64,
        "is_in_place": pl.Boolean,
        "has_default_stride": pl.Boolean,
    }
)
NEVER = (1 << 63) - 1


@dataclass(frozen=True)
class Misuse:
    """One rank's faults of one sort. With no `fault`, it is only a suspicion."""

    fault: Fault | None
    # Misuses that are alike in this are told as one.
    sort: tuple[str, ...]
    rank: int
    count: int
    sentence: str
    # Whether such a call never returned.
    is_fatal: bool


def misuses(calls: pl.DataFrame, sides: pl.DataFrame, allocations: pl.DataFrame) -> list[Misuse]:
    calls = calls.with_row_index("call").cast({"call": pl.Int64})
    return [
        *_within(calls, sides),
        *_in_flight(calls, sides),
        *(_outside(calls, sides, allocations) if len(allocations) else ()),
    ]


def told(found: Iterable[Misuse]) -> tuple[list[Problem], list[str]]:
    """The problems, and notes on the suspicions."""
    alike = defaultdict(list)
    for misuse in sorted(found, key=lambda misuse: misuse.rank):
        alike[misuse.fault, misuse.sort].append(misuse)
    problems, notes = [], []
    for (fault, _), (first, *rest) in alike.items():
        others = {misuse.rank for misuse in rest} - {first.rank}
        sentence = f"On rank {first.rank}, {first.sentence}{times(first.count)}"
        sentence += f" The same holds for {named(others)}." if others else ""
        if fault:
            problems.append(problem(fault, [first.rank, *others], sentence))
        else:
            notes.append(sentence)
    return problems, notes


def _within(calls: pl.DataFrame, sides: pl.DataFrame) -> Iterator[Misuse]:
    twice = sides.filter("writes", pl.col("sizes").is_not_null() | (pl.col("blocks") > 1))
    twice = twice.filter(~calls["has_default_stride"].gather(twice["call"]))
    both = sides.filter(~calls["is_in_place"].gather(sides["call"]), pl.col("call").is_duplicated())
    cases = [
        (twice, True, "{name} writes the blocks of two ranks to the same {size} at {start:#x}."),
        (
            both,
            False,
            "the send and receive buffers of {name} share {size} at {start:#x}, which is not a "
            "legal way to work in place.",
        ),
    ]
    for chosen, of_writes, wording in cases:
        if len(chosen):
            met = within_calls(byte_ranges(chosen), of_writes=of_writes)
            yield from _worded(Fault.OVERLAP, met.join(calls, on="call"), wording)


def _in_flight(calls: pl.DataFrame, sides: pl.DataFrame) -> Iterator[Misuse]:
    timed = calls.filter(pl.col("to_ns") > pl.col("from_ns"))
    timed = timed.select(
        "call", "from_ns", "to_ns", "queue", cluster=pl.col("process").rank("dense")
    )
    together = clustered(timed, "from_ns", "to_ns")
    if together.is_empty():
        return
    ranges = byte_ranges(sides.join(together, on="call", how="semi")).join(together, on="call")
    pairs = between_calls(ranges).join(calls, on="call")
    yield from _worded(
        Fault.OVERLAP,
        pairs.with_columns(other=calls["name"].gather(pairs["other"])),
        "{name} uses {size} at {start:#x} while an earlier {other} on the same bytes is in "
        "flight, and at least one of them writes there.",
    )


def _outside(
    calls: pl.DataFrame, sides: pl.DataFrame, allocations: pl.DataFrame
) -> Iterator[Misuse]:
    ranges = byte_ranges(sides).join(calls.drop_nulls("issued_ns"), on="call")
    verb = pl.when("writes").then(pl.lit("writes")).otherwise(pl.lit("reads"))
    owned = with_owners(ranges, allocations).with_columns(verb=verb)
    base, limit, is_live = pl.col("base"), pl.col("limit"), pl.col("is_live")
    excess = pl.max_horizontal(pl.col("end") - limit, base - pl.col("start"))
    touch = "{name} {verb} {size} at {start:#x}"
    yield from _worded(
        Fault.OUT_OF_BOUNDS,
        owned.filter(is_live, excess > 0).with_columns(excess=excess, room=limit - base),
        touch + ", which reaches {excess:,} outside its allocation of {room:,} at {base:#x}.",
    )
    # A device frees in the order of its streams, or waits for them.
    is_cut_short = pl.col("queue").is_null() & (pl.col("freed_ns") < pl.col("to_ns"))
    yield from _worded(
        Fault.USE_AFTER_FREE,
        owned.filter(is_live, is_cut_short),
        touch + ", and the allocation at {base:#x} was freed while that was in flight.",
    )
    freed = touch + ", in the allocation at {base:#x}, which had been freed."
    yield from _worded(Fault.USE_AFTER_FREE, owned.filter(~is_live, "stays_free"), freed)
    yield from _worded(
        None,
        owned.filter(~is_live, ~pl.col("stays_free")),
        freed + " That is a fault unless the host's allocator has since handed it out again.",
    )


def _worded(fault: Fault | None, rows: pl.DataFrame, wording: str) -> Iterator[Misuse]:
    if rows.is_empty():
        return
    alike = ["rank", "name"]
    rows = rows.sort("call", "start").with_columns(
        count=pl.col("call").n_unique().over(alike),
        is_fatal=(pl.col("to_ns") == NEVER).any().over(alike),
    )
    for row in rows.unique(alike, keep="first", maintain_order=True).iter_rows(named=True):
        sentence = wording.format(**row, size=counted(row["end"] - row["start"], "byte"))
        sort = wording, row["name"]
        yield Misuse(fault, sort, row["rank"], row["count"], sentence, row["is_fatal"])
