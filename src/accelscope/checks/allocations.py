"""Which allocation a byte range belongs to."""

import polars as pl

from accelscope.analysis.places import PROCESS
from accelscope.trace.data import TraceData
from accelscope.trace.kinds import Kind, Memory, Role

# `freed_ns` is null while it lasts. No unseen allocator reuses memory that `stays_free`, until
# it is forgotten.
ALLOCATIONS = pl.Schema(
    {
        "process": pl.UInt64,
        "base": pl.Int128,
        "limit": pl.Int128,
        "made_ns": pl.Int64,
        "freed_ns": pl.Int64,
        "stays_free": pl.Boolean,
        "forgotten_ns": pl.Int64,
    }
)


def process_key() -> pl.Expr:
    return pl.struct(PROCESS).hash().alias("process")


def allocations_of(trace: TraceData, libraries: pl.Series) -> pl.DataFrame:
    """The runtime's own. A framework's pool hands out blocks by stream order, not by the clock.

    A communication library, one of `libraries`, holds back the host memory that it frees, and
    then says that it lets go of it with an allocation of unknown size.
    """
    rows = trace.of_kind(Kind.MEMORY).filter(pl.col("value").is_null())
    rows = rows.drop_nulls(["address", "start_ns"]).sort("start_ns", maintain_order=True)
    rows = rows.select("address", "start_ns", "bytes", "role", "memory", "backend", process_key())
    following = pl.col("start_ns").shift(-1).over("process", "address")
    base = pl.col("address").cast(pl.Int128)
    is_devices = pl.col("memory").is_in([Memory.DEVICE.value, Memory.MANAGED.value])
    is_held_back = pl.col("backend").is_in(libraries.implode())
    lets_go = (pl.col("role") == Role.ALLOCATE.value) & pl.col("bytes").is_null()
    forgotten = pl.when(lets_go).then("start_ns").backward_fill().over("process", "address")
    return (
        rows.with_columns(freed_ns=following, forgotten_ns=forgotten)
        .filter(pl.col("role") == Role.ALLOCATE.value, pl.col("bytes") > 0)
        .select(
            "process",
            base=base,
            limit=base + pl.col("bytes"),
            made_ns="start_ns",
            freed_ns="freed_ns",
            stays_free=(is_devices | is_held_back).fill_null(False),
            forgotten_ns="forgotten_ns",
        )
        .collect()
    )


def with_owners(ranges: pl.DataFrame, allocations: pl.DataFrame) -> pl.DataFrame:
    """The ranges that have an allocation, with its columns and whether it `is_live`.

    That is the last one, before the call's `issued_ns`, to have held the buffer's address, or else
    the range's first byte, or its last. A live one goes before one that was freed.
    """
    ranges = ranges.with_row_index("range")
    points = [pl.col("address"), pl.col("start"), pl.col("end") - 1]
    probes = pl.concat(
        ranges.select("range", "process", "issued_ns", point=point, choice=choice)
        for choice, point in enumerate(points)
    )
    # Points are numbered in order, so an allocation holds a run of numbers.
    known = probes["point"].unique().sort()
    held = pl.int_ranges(*(pl.lit(known).search_sorted(pl.col(it)) for it in ("base", "limit")))
    holders = allocations.with_columns(place=held).explode("place").drop_nulls("place")
    probes = probes.with_columns(place=pl.lit(known).search_sorted(pl.col("point")).cast(pl.Int64))
    found = probes.sort("issued_ns").join_asof(
        holders.sort("made_ns"),
        left_on="issued_ns",
        right_on="made_ns",
        by=["process", "place"],
        check_sortedness=False,
    )
    is_live = (pl.col("freed_ns") > pl.col("issued_ns")).fill_null(True)
    is_known = (pl.col("forgotten_ns") > pl.col("issued_ns")).fill_null(True)
    found = found.drop_nulls("base").filter(is_known).with_columns(is_live=is_live)
    best = found.sort(~pl.col("is_live"), "choice").unique("range", keep="first")
    columns = ["range", "base", "limit", "freed_ns", "stays_free", "is_live"]
    return ranges.join(best.select(columns), on="range").sort("range")
