"""Which ranks belong to each group, and which of the job's ranks have no trace."""

from collections.abc import Sequence

import polars as pl

GROUP = ["group", "group_ranks"]
# A damaged file may state any number.
_MOST_RANKS = 1 << 20


def missing_ranks(ranks: Sequence[int], world_size: int | None) -> list[int]:
    count = max(world_size or 0, max(ranks, default=-1) + 1)
    return sorted(set(range(min(count, _MOST_RANKS))) - set(ranks)) if ranks else []


def ranks_implied(operations: pl.DataFrame) -> int:
    """How many ranks the job has at least, to have these groups."""
    if operations.is_empty():
        return 0
    listed = pl.col("group_ranks").unique().cast(pl.String).str.extract_all(r"\d+").explode()
    highest = listed.cast(pl.Int64, strict=False).max()
    return operations.select(pl.max_horizontal(pl.col("group_size").max(), highest + 1, 0)).item()  # type: ignore[no-any-return]


def members(operations: pl.DataFrame) -> pl.DataFrame:
    """The `member` at each `place` of each `group_id`, as far as is known."""
    seen = operations.select("group_id", "group_ranks", "group_size", "group_rank", "rank").unique()
    text = pl.col("group_ranks").cast(pl.String)
    listed = (
        seen.select("group_id", "group_ranks", "group_size")
        .unique()
        # Frameworks shorten long lists.
        .filter(text.str.contains(r"^\[[\d, ]+\]$"))
        .select("group_id", "group_size", member=text.str.extract_all(r"\d+"))
        .filter((pl.col("member").list.len() == pl.col("group_size")).fill_null(True))
        .unique("group_id")
        .select("group_id", "member", place=pl.int_ranges(pl.col("member").list.len()))
        .explode("member", "place")
        .with_columns(pl.col("member").cast(pl.Int64, strict=False))
    )
    rest = seen.join(listed, on="group_id", how="anti").group_by("group_id", "rank").max()
    # Where all members were seen and none says its place, they are in order of rank.
    is_whole = (pl.len() == pl.col("group_size").max()).fill_null(True)
    in_order = pl.when(is_whole).then(pl.col("rank").rank("ordinal").cast(pl.Int64) - 1)
    place = pl.coalesce("group_rank", in_order.over("group_id"))
    return pl.concat([listed, rest.select("group_id", member="rank", place=place)])
