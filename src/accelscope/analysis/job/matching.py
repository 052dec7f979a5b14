"""Which ranks' operations are the same one. Those that are form a *meeting*."""

import numpy as np
import polars as pl

from accelscope.analysis.arrays import Array
from accelscope.analysis.caching import once_per_trace
from accelscope.analysis.job.digest import Job
from accelscope.analysis.job.members import GROUP, members
from accelscope.analysis.job.operations import IS_MESSAGE
from accelscope.trace.kinds import Operation

_WAITS_FOR_ALL = [
    *(Operation.ALL_REDUCE, Operation.ALL_GATHER, Operation.ALL_GATHER_V, Operation.BARRIER),
    *(Operation.REDUCE_SCATTER, Operation.REDUCE_SCATTER_V, Operation.SEND_RECV),
    *(Operation.ALL_TO_ALL, Operation.ALL_TO_ALL_V),
]
# No rank can leave these before the last has come. So it is with most kernels that communicate.
ENDS_TOGETHER = pl.col("collective").is_in([each.value for each in _WAITS_FOR_ALL]).fill_null(True)
_LANE = ["series", "rank", "device"]
_SHIFTS_TRIED = 8
_CLEARLY_WORSE = 3


def numbered(*columns: str | pl.Expr) -> pl.Expr:
    """One number for all rows that agree in these columns: that of the first of them."""
    return pl.col("row").min().over(*columns)


@once_per_trace
def grouped(job: Job) -> pl.DataFrame:
    """The operations, with `group_id`, `operation`, and a message's `peer` as a rank."""
    rows = job.operations.with_row_index("row").with_columns(
        group_id=numbered(*GROUP),
        operation=pl.coalesce("collective", "name"),
        # With no group to count in, a place is a rank.
        group_rank=pl.when(pl.col("group").is_null()).then("rank").otherwise("group_rank"),
    )
    # In a group that works on devices, a call whose work was not seen only queued it.
    rows = rows.filter(pl.col("on_device") | ~pl.col("on_device").any().over("group_id"))
    peers = members(rows).drop_nulls("place").unique(["group_id", "place"])
    peers = peers.rename({"member": "peer", "place": "peer_rank"})
    return rows.join(peers, on=["group_id", "peer_rank"], how="left", maintain_order="left")


@once_per_trace
def matched(job: Job) -> pl.DataFrame:
    """The finished operations, with `meeting`, how many `ranks` were seen in it, and these:

    `series`: the meetings that follow each other in one order on all their ranks. `channel`: the
    group, or a message's two ranks. `plain`: the rank was blocked in it alone, from start to end.
    """
    sends = pl.col("collective") == Operation.SEND.value
    rank, peer = pl.col("rank"), pl.col("peer")
    source = pl.when(IS_MESSAGE).then(pl.when(sends).then(rank).otherwise(peer)).alias("source")
    target = pl.when(IS_MESSAGE).then(pl.when(sends).then(peer).otherwise(rank)).alias("target")
    pair = [pl.min_horizontal(source, target), pl.max_horizontal(source, target).alias("other")]
    shares_call = ~pl.col("on_device") & (pl.len().over("rank", "blocked_ns") > 1)
    rows = grouped(job).with_columns(
        series=numbered("group_id", pl.when(~IS_MESSAGE).then("operation"), source, target, "tag"),
        channel=numbered(pl.when(~IS_MESSAGE).then("group_id"), *pair),
        plain=(pl.col("blocked_ns") == pl.col("start_ns")) & ~shares_call,
    )
    is_numbered = ~IS_MESSAGE & ~pl.col("sequence").has_nulls().over("series")
    rows = rows.with_columns(turn=pl.when(~is_numbered).then(pl.int_range(pl.len()).over(_LANE)))
    rows = _shifted(rows).drop_nulls(["start_ns", "blocked_ns", "end_ns"])
    rows = rows.with_columns(
        meeting=numbered("series", pl.coalesce("turn", "sequence").alias("number")),
        length=pl.col("end_ns") - pl.col("start_ns"),
    )
    # Of a rank that drives several devices, the one that came last stands for it.
    stands = pl.col("length").rank("ordinal").over("meeting", "rank") == 1
    if rows["device"].count():
        rows = rows.filter(stands)
    return rows.with_columns(ranks=pl.len().over("meeting").cast(pl.Int64))


def _shifted(rows: pl.DataFrame) -> pl.DataFrame:
    """Where ranks saw different stretches of a series, moves their turns onto the fullest one's."""
    lanes = rows.drop_nulls("turn").group_by(_LANE, maintain_order=True).agg("end_ns")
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
    return min(score[1:] for score in scores if score[0] <= _CLEARLY_WORSE * best)[1]
