"""Who sends how much to whom: the data that each operation must move, whatever its route."""

import polars as pl

from accelscope.analysis.caching import once_per_trace
from accelscope.analysis.job.digest import Job
from accelscope.analysis.job.matching import IS_UNNAMED, grouped
from accelscope.analysis.job.members import members
from accelscope.analysis.job.unnamed import matched
from accelscope.trace.kinds import Operation

_TELLING = [
    *("group_id", "group_ranks", "group_size", "group_rank", "rank", "collective", "root"),
    *("peer_rank", "bytes", "send_bytes", "send_sizes"),
]


def _is(*operations: Operation) -> pl.Expr:
    return pl.col("collective").is_in([operation.value for operation in operations])


@once_per_trace
def traffic(job: Job) -> pl.DataFrame:
    """The bytes from each rank to each other, and the operations that they were in."""
    return traffic_in_blocks(job, 1)


def traffic_in_blocks(job: Job, width: int) -> pl.DataFrame:
    """The same between blocks of so many ranks, which spares a row for every pair of them."""
    rows = grouped(job)
    if rows.select(IS_UNNAMED.any()).item():
        rows = rows.filter(~IS_UNNAMED | pl.col("operation").is_in(matched(job).of_everyone))
    # Most operations repeat.
    rows = rows.group_by(_TELLING).agg(count=pl.len().cast(pl.Int64))
    places = members(rows)
    own = places.unique(["group_id", "member"]).rename({"member": "rank", "place": "own"})
    sizes = places.group_by("group_id").agg(seen=pl.len())
    rows = rows.join(own, on=["group_id", "rank"], how="left").join(sizes, on="group_id")
    parts = (
        pl.concat([_even_parts(rows), _listed_parts(rows)])
        .filter(pl.col("bytes") > 0)
        .group_by("group_id", "rank", "place")
        .sum()
    )
    source, destination = pl.col("rank") // width, pl.col("member") // width
    blocks = places.group_by("group_id", destination=destination).agg(receivers=pl.len())
    to_all = parts.filter(pl.col("place").is_null()).join(blocks, on="group_id")
    to_all = to_all.with_columns(pl.col("receivers") - (source == pl.col("destination")))
    to_one = parts.drop_nulls("place").join(places, on=["group_id", "place"])
    to_one = to_one.with_columns(
        destination=destination, receivers=pl.col("rank") != pl.col("member")
    )
    return (
        pl.concat([to_all, to_one], how="diagonal_relaxed")
        .filter(pl.col("receivers") > 0)
        .group_by(source.alias("source"), "destination")
        .agg((pl.col("bytes", "count") * pl.col("receivers")).sum())
        .sort("source", "destination")
    )


def _even_parts(rows: pl.DataFrame) -> pl.DataFrame:
    """What each operation sends to one `place`, or to every other member where that is null."""
    whole, is_root = pl.col("bytes"), pl.col("root") == pl.col("own")
    part = whole // pl.coalesce("group_size", "seen").clip(lower_bound=1)
    is_gathered = _is(Operation.GATHER, Operation.GATHER_V)
    size = (
        pl.when(_is(Operation.SEND, Operation.REDUCE) | (_is(Operation.BROADCAST) & is_root))
        .then(whole)
        # It is a reduce-scatter and an all-gather.
        .when(_is(Operation.ALL_REDUCE))
        .then(2 * part)
        .when(is_gathered | _is(Operation.ALL_GATHER_V))
        .then(pl.coalesce("send_bytes", part))
        .when(_is(Operation.SCATTER, Operation.SCATTER_V) & is_root)
        .then(part)
        .when(_is(Operation.ALL_GATHER, Operation.ALL_TO_ALL, Operation.ALL_TO_ALL_V))
        .then(part)
        .when(_is(Operation.REDUCE_SCATTER, Operation.REDUCE_SCATTER_V))
        .then(part)
    )
    place = (
        pl.when(_is(Operation.SEND))
        .then(pl.col("peer_rank").fill_null(-1))
        .when(is_gathered | _is(Operation.REDUCE))
        .then(pl.col("root").fill_null(-1))
    )
    even = rows.filter(pl.col("send_sizes").is_null())
    return even.select("group_id", "rank", place=place, bytes=size * pl.col("count"), count="count")


def _listed_parts(rows: pl.DataFrame) -> pl.DataFrame:
    count, size = pl.col("count"), pl.col("bytes")
    return (
        rows.drop_nulls("send_sizes")
        .with_columns(bytes=pl.col("send_sizes").cast(pl.String).str.extract_all(r"\d+"))
        .with_columns(place=pl.int_ranges(size.list.len()))
        .explode("bytes", "place")
        .select("group_id", "rank", "place", size.cast(pl.Int64, strict=False) * count, count)
    )
