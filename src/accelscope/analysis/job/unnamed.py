"""Where a source names no group, the ranks' n-th operations may be those of different subgroups.

They are taken for one collective only if their times show it.
"""

from dataclasses import dataclass

import polars as pl

from accelscope.analysis.caching import once_per_trace
from accelscope.analysis.job.clock_lines import fitted_clocks, on_one_clock
from accelscope.analysis.job.digest import Job
from accelscope.analysis.job.matching import supposed

# What timestamps, and a line through them, may be off by.
_SLACK_NS = 20_000
_MOST_APART = 0.05
# Members of one group leave far closer together than they come. Those of several do not.
_CLOSER, _TOGETHER_NS = 8, 5_000
_FEWEST_FOR_A_CLOCK = 4
_MOST_DRIFT_PPM = 1000
_SHARED = pl.col("ranks") > 1


@dataclass
class Matched:
    # As `supposed` gives them. Each `is_doubted` row is a meeting of its own.
    rows: pl.DataFrame
    # The operations with no group that are shown to be of all the job's ranks.
    of_everyone: list[str]


def is_whole(job: Job) -> bool:
    """Whether there is a trace of every rank."""
    return job.ranks == list(range(max(2, len(job.ranks), job.world_size or 0)))


@once_per_trace
def matched(job: Job) -> Matched:
    rows = supposed(job).with_columns(is_doubted=False)
    is_open = pl.col("is_unnamed") & _SHARED
    if not rows.select(is_open.any()).item():
        return Matched(rows, [])
    # A job of two has no smaller group, and a source may say that there is only one.
    is_certain = pl.col("group_size").fill_null(2) == (job.world_size or 0)
    shared = rows.filter(_SHARED, pl.col("is_unnamed") | (pl.col("together") & pl.col("plain")))
    shared = shared.with_columns(is_certain=is_certain | ~pl.col("is_unnamed"))
    meetings = _judged(shared)
    if not meetings.select((pl.col("is_certain") | pl.col("holds")).all()).item():
        moved = _judged(_on_fitted_clocks(shared, job))
        # Other clocks can make any one series agree, so they have to explain all.
        is_explained = pl.col("overlap") & (pl.col("is_certain") | pl.col("holds"))
        if len(moved) >= _FEWEST_FOR_A_CLOCK and moved.select(is_explained.all()).item():
            meetings = moved
    is_right = pl.col("is_certain") | (pl.col("holds") & pl.col("meets"))
    doubted = pl.col("meeting").is_in(meetings.filter(~is_right)["meeting"].implode())
    alone = pl.col("meeting").max() + 1 + pl.int_range(pl.len(), dtype=pl.Int32)
    rows = rows.with_columns(
        is_doubted=doubted,
        meeting=pl.when(doubted).then(alone).otherwise("meeting"),
        channel=pl.when(doubted).then(pl.col("channel").max() + 1).otherwise("channel"),
        ranks=pl.when(doubted).then(1).otherwise("ranks"),
    )
    is_shown = is_right.all() & (pl.col("is_certain") | pl.col("is_led")).any()
    is_shown &= pl.col("ranks").max() == len(job.ranks)
    series = meetings.filter("is_unnamed").group_by("operation").agg(is_shown=is_shown)
    return Matched(rows, series.filter("is_shown", is_whole(job))["operation"].to_list())


def _on_fitted_clocks(rows: pl.DataFrame, job: Job) -> pl.DataFrame:
    lines = fitted_clocks(rows, job.ranks)
    lines = lines.with_columns(pl.col("drift_ppm").clip(-_MOST_DRIFT_PPM, _MOST_DRIFT_PPM))
    moved = rows.join(lines, on="rank", how="left")
    return moved.with_columns(on_one_clock("start_ns"), on_one_clock("end_ns"))


def _judged(rows: pl.DataFrame) -> pl.DataFrame:
    """A row for each meeting. `overlap` and `holds` are about its whole series."""
    start, end, length = pl.col("start_ns"), pl.col("end_ns"), pl.col("length")
    agree = (pl.col("bytes").drop_nulls().n_unique() <= 1) | (pl.col("operation") != "all_reduce")
    fits = (pl.col("group_size") >= pl.col("ranks")).fill_null(True)
    leaving = end.max() - end.min()
    meetings = rows.group_by("meeting").agg(
        pl.col("series", "operation", "ranks", "is_unnamed").first(),
        pl.col("is_certain").all(),
        meets=(start.max() <= end.min() + _SLACK_NS) & agree.all() & fits.all(),
        coming=start.max() - start.min(),
        leaving=leaving,
        # All waited for one rank. Each subgroup would have had a last rank of its own.
        is_led=length.bottom_k(2).max() > 2 * (length.min() + leaving),
    )
    overlap = (~pl.col("meets")).mean() <= _MOST_APART
    is_close = pl.col("leaving").mean() <= pl.col("coming").mean() / _CLOSER + _TOGETHER_NS
    return meetings.with_columns(
        overlap=overlap.over("series"), holds=(overlap & is_close).over("series")
    )


def doubted_ns(job: Job) -> pl.Series:
    """Each rank's time in operations that were left unmatched for this reason."""
    rows = matched(job).rows.filter("is_doubted")
    return rows.group_by("rank").agg(pl.col("length").sum())["length"]
