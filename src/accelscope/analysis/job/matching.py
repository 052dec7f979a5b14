"""Which ranks' operations are the same one. Those that are form a *meeting*."""

import numpy as np
import polars as pl

from accelscope.analysis.arrays import Array
from accelscope.analysis.caching import once_per_trace
from accelscope.analysis.job.digest import Job
from accelscope.analysis.job.groups import Groups, numbered
from accelscope.analysis.job.members import GROUP, members
from accelscope.analysis.job.operations import IS_MESSAGE
from accelscope.trace.kinds import Operation

_WAITS_FOR_ALL = [
    *(Operation.ALL_REDUCE, Operation.ALL_GATHER, Operation.ALL_GATHER_V, Operation.BARRIER),
    *(Operation.REDUCE_SCATTER, Operation.REDUCE_SCATTER_V, Operation.SEND_RECV),
    *(Operation.ALL_TO_ALL, Operation.ALL_TO_ALL_V),
]
# No rank can leave these before the last has come. So it is with most kernels that communicate.
_ENDS_TOGETHER = pl.col("collective").is_in(list(map(str, _WAITS_FOR_ALL))).fill_null(True)
IS_UNNAMED = pl.all_horizontal(pl.col(GROUP).is_null()) & ~IS_MESSAGE
_KEPT = [
    *("rank", "host", "device", "on_device", "name", "operation", "group", "group_size", "bytes"),
    *("sequence", "start_ns", "blocked_ns", "end_ns", "is_message", "together", "is_unnamed"),
]
_LANE = ["series", "rank", "device"]
_SHIFTS_TRIED = 8
_CLEARLY_WORSE = 3


@once_per_trace
def grouped(job: Job) -> pl.DataFrame:
    """The operations, with `group_id`, `operation`, and a message's `peer` as a rank."""
    rows = job.operations.with_columns(
        group_id=numbered(job.operations, *GROUP),
        operation=pl.coalesce("collective", "name"),
        # With no group to count in, a place is a rank.
        group_rank=pl.when(pl.col("group").is_null()).then("rank").otherwise("group_rank"),
    )
    if rows["on_device"].any():
        # In a group that works on devices, a call whose work was not seen only queued it.
        rows = rows.filter(pl.col("on_device") | ~pl.col("on_device").any().over("group_id"))
    if not rows["peer_rank"].count():
        return rows.with_columns(peer="peer_rank")
    peers = members(rows).drop_nulls("place").unique(["group_id", "place"])
    peers = peers.rename({"member": "peer", "place": "peer_rank"})
    keys = ["group_id", "peer_rank"]
    found = rows.select(keys).join(peers, on=keys, how="left", maintain_order="left")
    return rows.with_columns(found["peer"])


@once_per_trace
def supposed(job: Job) -> pl.DataFrame:
    """The finished operations, in each rank's order of blocking, with these:

    `meeting`, and how many `ranks` were seen in it. `series`: the meetings that follow each other
    in one order on all their ranks. `channel`: the group, or a message's two ranks. `call`: the
    operations that one call or kernel waited for. `plain`: the rank was blocked in just this.
    """
    rows = grouped(job).with_columns(is_message=IS_MESSAGE, together=_ENDS_TOGETHER)
    rows = rows.with_columns(is_unnamed=IS_UNNAMED)
    sends = pl.col("collective") == Operation.SEND.value
    source = pl.when("is_message").then(pl.when(sends).then("rank").otherwise("peer"))
    target = pl.when("is_message").then(pl.when(sends).then("peer").otherwise("rank"))
    pair = [pl.min_horizontal(source, target), pl.max_horizontal(source, target)]
    operation, group = (pl.when(~pl.col("is_message")).then(c) for c in ["operation", "group_id"])
    rows = rows.select(
        *_KEPT,
        series=numbered(rows, "group_id", operation, source, target, "tag"),
        channel=numbered(rows, group, *pair),
        length=pl.col("end_ns") - pl.col("start_ns"),
    )
    rows = _in_order(_with_turns(rows).drop_nulls(["length", "blocked_ns"]))
    rows = rows.with_columns(meeting=numbered(rows, "series", "turn")).drop("turn")
    if rows["device"].count():
        # Of a rank that drives several devices, the one that came last stands for it.
        lanes = Groups(numbered(rows, "meeting", "rank"))
        rows = rows.filter(lanes.is_least(rows["length"].to_numpy()))
    rank, blocked = pl.col("rank"), pl.col("blocked_ns")
    is_other_work = pl.col("on_device") & (pl.col("end_ns") != pl.col("end_ns").shift())
    is_new = (rank != rank.shift()) | (blocked != blocked.shift()) | is_other_work
    rows = rows.with_columns(call=is_new.fill_null(True).cum_sum())
    is_alone = pl.Series(Groups(rows["call"]).total(1) == 1)
    # A batch of collectives in one kernel is the same batch on every rank.
    is_alone |= rows["on_device"] & rows["together"]
    return rows.drop("device").with_columns(
        ranks=Groups(rows["meeting"]).total(1), plain=(blocked == pl.col("start_ns")) & is_alone
    )


def _in_order(rows: pl.DataFrame) -> pl.DataFrame:
    further = pl.col("rank").diff()
    follows = (further > 0) | ((further == 0) & (pl.col("blocked_ns").diff() >= 0))
    if rows.select(follows.all()).item():
        return rows
    return rows.sort("rank", "blocked_ns", maintain_order=True)


def _with_turns(rows: pl.DataFrame) -> pl.DataFrame:
    """`turn` is the stated number, in a series that has them throughout, and else the order."""
    has_number = rows["sequence"].is_not_null() & ~rows["is_message"]
    is_stated = pl.Series(Groups(rows["series"]).all(has_number.to_numpy()))
    if is_stated.all():
        return rows.with_columns(turn="sequence")
    turn = pl.int_range(pl.len()).over(numbered(rows, *_LANE))
    rows = rows.with_columns(turn=pl.when(~is_stated).then(turn))
    return _shifted(rows).with_columns(pl.coalesce("turn", "sequence"))


def _shifted(rows: pl.DataFrame) -> pl.DataFrame:
    """Where ranks saw different stretches of a series, moves their turns onto the fullest one's."""
    lanes = (
        rows.select(*_LANE, "turn", "end_ns")
        .drop_nulls("turn")
        .group_by(_LANE, maintain_order=True)
        .agg("end_ns")
    )
    count = pl.col("end_ns").list.len()
    lanes = lanes.filter(count.n_unique().over("series") > 1).with_columns(count=count)
    if lanes.is_empty():
        return rows
    moves = []
    for of_series in lanes.partition_by("series"):
        ends = [each.forward_fill().backward_fill().fill_null(0) for each in of_series["end_ns"]]
        fullest = max(ends, key=len).to_numpy()
        shifts = [_shift(each.to_numpy(), fullest) for each in ends]
        moves.append(of_series.select(*_LANE, shift=pl.Series(shifts, dtype=pl.Int64)))
    rows = rows.join(
        pl.concat(moves), on=_LANE, how="left", nulls_equal=True, maintain_order="left"
    )
    return rows.with_columns(pl.col("turn") + pl.col("shift").fill_null(0)).drop("shift")


def _shift(ends: Array, fullest: Array) -> int:
    """The shift at which both have the same rhythm. Of several, the nearest by the clocks."""
    spare = len(fullest) - len(ends)
    if not spare:
        return 0
    near = np.arange(-_SHIFTS_TRIED, _SHIFTS_TRIED + 1)
    tried = np.unique([near, near + spare, near + np.searchsorted(fullest, ends[0])])
    scores = []
    for shift in tried.tolist():
        first, stop = max(0, -shift), min(len(ends), len(fullest) - shift)
        if stop - first >= min(len(ends), max(3, len(ends) // 2)):
            offsets = ends[first:stop] - fullest[first + shift : stop + shift]
            unevenness = np.abs(np.diff(offsets)).sum() / max(1, len(offsets) - 1)
            scores.append((unevenness, abs(np.median(offsets)), shift))
    best = min(scores)[0]
    return int(min(score[1:] for score in scores if score[0] <= _CLEARLY_WORSE * best)[1])
