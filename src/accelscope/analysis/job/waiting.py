"""How long each rank waited in each operation, for whom, and who was late through its own fault."""

import polars as pl

from accelscope.analysis.caching import once_per_trace
from accelscope.analysis.job.clocks import clocks, on_one_clock
from accelscope.analysis.job.digest import Job
from accelscope.analysis.job.matching import ENDS_TOGETHER, matched
from accelscope.analysis.job.operations import IS_MESSAGE
from accelscope.trace.kinds import Operation

_WAITING, _LENGTH, _LATE = pl.col("waiting_ns"), pl.col("length"), pl.col("late_ns")
_START, _BLOCKED, _END = pl.col("start_ns"), pl.col("blocked_ns"), pl.col("end_ns")


def _of_meeting(value: pl.Expr) -> pl.Expr:
    return value.over("meeting")


@once_per_trace
def waits(job: Job) -> pl.DataFrame:
    """The matched operations on one clock, in each rank's order of blocking, with these:

    `transfer_ns`: the shortest on any rank. `waiting_ns`: null if the clocks cannot tell.
    `is_last`, and `last`, the rank that is. `delay_ns`, on that rank: the longest wait for it.
    `late_ns`: how much later than is typical the rank came. `excused_ns`: how much longer than
    they did it had itself waited elsewhere since these ranks last met.
    """
    rows = matched(job).join(clocks(job), on="rank", how="left", maintain_order="left")
    rows = rows.with_columns(
        *(on_one_clock(time) for time in ["start_ns", "blocked_ns", "end_ns"]),
        own_start_ns=_BLOCKED,
        own_end_ns=_END,
        transfer_ns=_of_meeting(_LENGTH.min()),
    )
    rows = _with_waiting(rows).sort("rank", "blocked_ns", "row")
    typical = _of_meeting(_WAITING.quantile(0.5, "higher")).cast(pl.Int64)
    delay = pl.when("is_last").then(_of_meeting(_WAITING.max())).otherwise(0).fill_null(0)
    # Where ranks leave at different times, those that were not waited for were not late.
    late = pl.when("by_length", ENDS_TOGETHER).then((typical - _WAITING).clip(lower_bound=0))
    return rows.with_columns(
        last=_of_meeting(pl.col("rank").filter("is_last").first()),
        delay_ns=delay,
        late_ns=late.otherwise(delay),
        excused_ns=_waited_elsewhere(rows),
    ).with_columns(
        excused_ns=(
            pl.col("excused_ns") - _of_meeting(pl.col("excused_ns").get(_WAITING.arg_max()))
        )
        .clip(lower_bound=0)
        .fill_null(0)
    )


def _with_waiting(rows: pl.DataFrame) -> pl.DataFrame:
    """Ranks that leave together need no clock: the one that spent least time there came last."""
    is_aligned = pl.col("offset_ns").is_not_null().all() & (pl.col("reference").n_unique() == 1)
    is_short = _LENGTH.max() >= 2 * _LENGTH
    needs_no_clock = (ENDS_TOGETHER | IS_MESSAGE).all() | (~is_aligned & (is_short.sum() == 1))
    by_length = _of_meeting(pl.col("plain").all() & needs_no_clock)
    rows = rows.with_columns(
        by_length=by_length,
        waiting_ns=_LENGTH - pl.col("transfer_ns"),
        is_last=_of_meeting(_LENGTH.rank("ordinal") == 1),
    )
    if rows["by_length"].all():
        return rows
    rows = rows.with_columns(aligned=_of_meeting(is_aligned))
    return pl.concat([rows.filter("by_length"), _by_clock(rows.filter(~pl.col("by_length")))])


def _by_clock(rows: pl.DataFrame) -> pl.DataFrame:
    """The last is the last to come before the rank that waited could leave."""
    waiter = pl.when(IS_MESSAGE).then(_of_meeting(_END.get(_BLOCKED.arg_min())))
    left = waiter.otherwise(_of_meeting(_END.get((_END - _BLOCKED).arg_max())))
    rows = rows.with_columns(left=left + _of_meeting(pl.col("uncertainty_ns").max()).fill_null(0))
    # A library may move nothing until its program waits.
    came = pl.when(pl.col("left") >= _BLOCKED).then(_BLOCKED).otherwise(_START)
    rows = rows.with_columns(came=pl.when(came <= pl.col("left")).then(came))
    waiting = pl.min_horizontal(_of_meeting(pl.col("came").max()), _END) - _BLOCKED
    is_known = pl.col("aligned") | (not _arrives_before_sent(rows.filter(~pl.col("aligned"))))
    return (
        rows.with_columns(
            waiting_ns=pl.when(is_known).then(waiting.clip(lower_bound=0)),
            is_last=_of_meeting(pl.col("came").rank("ordinal", descending=True).eq_missing(1)),
        )
        .with_columns(
            # One call that waits for many operations waits once, for the one that came last.
            waiting_ns=_WAITING
            * (_WAITING.rank("ordinal", descending=True).over("rank", "blocked_ns") == 1)
        )
        .drop("left", "came")
    )


def _arrives_before_sent(rows: pl.DataFrame) -> bool:
    sent = _of_meeting(_START.filter(pl.col("collective") == Operation.SEND.value).first())
    return bool(rows.select((sent > _END).any()).item())


def _waited_elsewhere(rows: pl.DataFrame) -> pl.Series:
    """In other channels, since the rank last blocked in this one."""
    waiting = _WAITING.fill_null(0)
    earlier = waiting.cum_sum() - waiting
    own = ["rank", "channel"]
    sums = rows.select(*own, "blocked_ns", anywhere=earlier.over("rank"), here=earlier.over(own))
    elsewhere = pl.col("anywhere").min().over("rank", "blocked_ns")
    elsewhere -= pl.col("here").min().over(*own, "blocked_ns")
    total = pl.col("total")
    sums = sums.with_columns(total=elsewhere).with_columns(
        since=(total - total.shift(fill_value=0)).over(own)
    )
    return sums.select(pl.col("since").max().over(*own, "blocked_ns")).to_series()


def own_part(column: str) -> pl.Expr:
    """Of a delay or lateness, what the rank did not just pass on."""
    return (pl.col(column) - pl.col("excused_ns")).clip(lower_bound=0)
