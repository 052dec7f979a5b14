"""How long each rank waited in each operation, for whom, and who was late through its own fault."""

import numpy as np
import polars as pl

from accelscope.analysis.arrays import EARLIEST, Array
from accelscope.analysis.caching import once_per_trace
from accelscope.analysis.job.clock_lines import on_one_clock
from accelscope.analysis.job.clocks import clocks
from accelscope.analysis.job.digest import Job
from accelscope.analysis.job.groups import Groups, numbered
from accelscope.analysis.job.unnamed import matched
from accelscope.trace.kinds import Operation

_TIMES = ["start_ns", "blocked_ns", "end_ns"]


@once_per_trace
def waits(job: Job) -> pl.DataFrame:
    """The matched operations on one clock, which is `ahead_ns` behind the rank's own, with these:

    `transfer_ns`: the shortest on any rank. `waiting_ns`: null if the clocks cannot tell.
    `rest_ns`: the rest of the time that the rank was blocked.
    `is_last`, and `last`, the rank that is. `delay_ns`, on that rank: the longest wait for it.
    `late_ns`: how much later than is typical the rank came. `excused_ns`: how much longer than
    the rank that waited longest it had itself waited elsewhere, since these ranks last met.
    """
    stated = matched(job).rows
    rows, reference, uncertainty = _on_one_clock(stated, clocks(job))
    meetings = Groups(rows["meeting"])
    length, together = rows["length"].to_numpy(), rows["together"].to_numpy()
    transfer = meetings.least(length)
    # Ranks that leave together need no clock: the one that spent least time there came last.
    waiting, is_last = length - transfer, meetings.is_least(length)
    by_length = together | rows["is_message"].to_numpy()
    is_known = np.ones(len(rows), bool)
    if not (by_length.all() and rows["plain"].all()):
        aligned = meetings.all((reference >= 0) & (reference == meetings.most(reference)))
        by_length |= ~aligned & (meetings.total(2 * length <= meetings.most(length)) == 1)
        by_length = meetings.all(by_length & rows["plain"].to_numpy())
        by_clock, came_last = _by_clock(rows, meetings, meetings.most(uncertainty))
        if _arrives_before_sent(rows, meetings, ~aligned & ~by_length):
            is_known = aligned | by_length
        waiting = np.where(by_length, waiting, by_clock) * is_known
        is_last = np.where(by_length, is_last, came_last)
    held = np.subtract(stated["end_ns"].to_numpy(), stated["blocked_ns"].to_numpy())
    if (calls := Groups(rows["call"])).count <= len(rows):
        # A call that waits for many operations waits once, for the one that came last.
        counts = calls.is_least(-waiting)
        waiting, held = waiting * counts, calls.most(held) * counts
    delay = meetings.most(waiting) * is_last
    # Where ranks leave at different times, those that were not waited for were not late.
    late = np.where(by_length & together, meetings.upper_median(waiting) - waiting, delay)
    # All of an operation whose ranks are not known may have been a wait.
    elsewhere = _waited_elsewhere(rows, np.where(rows["is_doubted"], held, waiting))
    return rows.drop("host", "series", "channel", "call", "length").with_columns(
        transfer_ns=transfer,
        waiting_ns=pl.when(pl.Series(is_known)).then(pl.Series(waiting)),
        rest_ns=(held - waiting).clip(0),
        is_last=is_last,
        last=meetings.total(rows["rank"].to_numpy() * is_last),
        delay_ns=delay,
        late_ns=late.clip(0),
        excused_ns=(elsewhere - elsewhere[meetings.row_of_least(-waiting)]).clip(0),
    )


def own_part(column: str) -> pl.Expr:
    """Of a delay or lateness, what the rank did not just pass on."""
    return (pl.col(column) - pl.col("excused_ns")).clip(lower_bound=0)


def _on_one_clock(rows: pl.DataFrame, lines: pl.DataFrame) -> tuple[pl.DataFrame, Array, Array]:
    """Also each row's reference rank, or -1, and its clock's uncertainty."""
    own = rows.lazy().select("rank", *_TIMES)
    moved = own.join(lines.lazy(), on="rank", how="left", maintain_order="left").select(
        *map(on_one_clock, _TIMES),
        pl.col("reference").fill_null(-1),
        pl.col("uncertainty_ns").fill_null(0),
        ahead_ns=pl.col("end_ns") - on_one_clock("end_ns"),
    )
    *times, reference, uncertainty, ahead = moved.collect().rechunk()
    return rows.with_columns(*times, ahead), reference.to_numpy(), uncertainty.to_numpy()


def _by_clock(rows: pl.DataFrame, meetings: Groups, uncertainty: Array) -> tuple[Array, Array]:
    """The waiting, and who was last: the last to come before the rank that waited could leave."""
    start, blocked, end = (rows[name].to_numpy() for name in _TIMES)
    waiter = meetings.row_of_least(np.where(rows["is_message"], blocked, blocked - end))
    left = end[waiter] + uncertainty
    # A library may move nothing until its program waits.
    came = np.where(blocked <= left, blocked, np.where(start <= left, start, EARLIEST + 1))
    waiting = np.minimum(meetings.most(came), end) - blocked
    return waiting.clip(0), meetings.is_least(-came)


def _arrives_before_sent(rows: pl.DataFrame, meetings: Groups, doubtful: Array) -> bool:
    sends = (rows["operation"] == Operation.SEND.value).fill_null(False).to_numpy()
    sent = meetings.most(np.where(sends, rows["start_ns"], EARLIEST))
    return bool((doubtful & (rows["end_ns"].to_numpy() < sent)).any())


def _waited_elsewhere(rows: pl.DataFrame, waiting: Array) -> Array:
    """In other channels, since the rank last blocked in this one."""
    if rows["channel"].max() in (0, None):
        return np.zeros_like(waiting)
    earlier = np.cumsum(waiting) - waiting
    anywhere = Groups(rows["call"]).least(earlier) - Groups(rows["rank"].rle_id()).least(earlier)
    lane = numbered(rows, "rank", "channel")
    order = lane.to_frame("lane").select(pl.arg_sort_by("lane", maintain_order=True)).to_series()
    order_of, lanes = order.to_numpy(), lane[order].to_numpy()
    # A visit is a call's operations in one channel.
    is_new = np.diff(lanes, prepend=-1) != 0
    starts = is_new | (np.diff(rows["call"][order].cast(pl.Int64), prepend=-1) != 0)
    here = (np.cumsum(waiting[order_of]) - waiting[order_of])[starts]
    total = anywhere[order_of][starts]
    since = np.where(is_new[starts], total, np.diff(total - here, prepend=0))
    result = np.empty_like(waiting)
    result[order_of] = since[np.cumsum(starts) - 1]
    return result
