"""The tables about a job's ranks together."""

from collections.abc import Callable

import polars as pl

from accelscope.analysis.arrays import Array
from accelscope.analysis.caching import once_per_trace
from accelscope.analysis.job.clocks import clocks
from accelscope.analysis.job.digest import Job
from accelscope.analysis.job.groups import Groups
from accelscope.analysis.job.traffic import traffic
from accelscope.analysis.job.unnamed import is_whole, matched
from accelscope.analysis.job.waiting import own_part, waits
from accelscope.trace.kinds import Operation
from accelscope.trace.schema import as_text

_WAITING = pl.col("waiting_ns")
_IS_MATCHED = pl.col("ranks") > 1
# As nccl-tests has them: the share of (n - 1) / n of the array that crosses each rank's link.
_CROSSINGS = {
    Operation.ALL_REDUCE: 2,
    **dict.fromkeys([Operation.ALL_GATHER, Operation.REDUCE_SCATTER, Operation.ALL_TO_ALL], 1),
    **dict.fromkeys([Operation.GATHER, Operation.SCATTER], 1),
}
_WHOLE = [Operation.BROADCAST.value, Operation.REDUCE.value, Operation.SEND.value]
_OPERATION = pl.when("is_message").then(pl.lit(Operation.SEND.value)).otherwise("operation")


@once_per_trace
def rank_waits(job: Job) -> pl.DataFrame:
    """Each rank's time in communication, and how long it kept the others waiting."""
    is_late = pl.col("is_last") & (pl.col("delay_ns") > 0)
    sums = (
        waits(job)
        .group_by("rank")
        .agg(
            operations=pl.len(),
            matched=_IS_MATCHED.sum(),
            came_last=is_late.sum(),
            delay_ns=own_part("delay_ns").sum(),
            passed_on_ns=(pl.col("delay_ns") - own_part("delay_ns")).sum(),
            waiting_ns=_WAITING.sum(),
            transfer_ns=pl.col("rest_ns").sum(),
        )
    )
    everyone = pl.DataFrame({"rank": job.ranks}, {"rank": int})
    table = everyone.join(sums, on="rank", how="left").fill_null(0).cast(pl.Int64)
    return table.sort("delay_ns", "rank", descending=[True, False])


def ranks(job: Job) -> pl.DataFrame:
    """How long each rank kept the others waiting, largest first."""
    if len(job.ranks) > 1:
        return rank_waits(job).select("rank", "delay_ns")
    return pl.DataFrame(
        [(rank, 0) for rank in job.ranks], {"rank": int, "delay_ns": int}, orient="row"
    )


@once_per_trace
def _meetings(job: Job) -> pl.DataFrame:
    rows = waits(job)
    meetings = Groups(rows["meeting"])
    is_last = rows["is_last"].to_numpy()

    def of_all(combine: Callable[[Array], Array], name: str, unknown: int = -1) -> pl.Series:
        values = combine(rows[name].fill_null(unknown).to_numpy())[is_last]
        return pl.Series(name, values).replace(-1, None)

    is_known = _IS_MATCHED & _WAITING.is_not_null()
    return rows.filter("is_last").select(
        *("meeting", "group", "sequence", "ranks", "transfer_ns", "is_unnamed", "is_doubted"),
        *(of_all(meetings.most, name) for name in ["group_size", "bytes", "end_ns"]),
        of_all(meetings.least, "start_ns"),
        operation=_OPERATION,
        waiting_ns=pl.when(is_known).then(of_all(meetings.total, "waiting_ns", 0)),
        delay_ns=pl.when(is_known).then("delay_ns"),
        last_rank=pl.when(pl.col("delay_ns") > 0).then("rank"),
    )


def _by_time(job: Job) -> pl.LazyFrame:
    table = _meetings(job).lazy().sort("start_ns", "meeting")
    return table.with_columns(id=pl.int_range(pl.len()))


def collectives(job: Job) -> pl.DataFrame:
    """Each collective, and each message, matched across its ranks."""
    return (
        as_text(_by_time(job))
        .collect()
        .select(
            *("id", "operation", "group", "sequence", "group_size", "ranks", "bytes", "start_ns"),
            *("end_ns", "transfer_ns", "waiting_ns", "delay_ns", "last_rank"),
        )
    )


def arrivals(job: Job) -> pl.DataFrame:
    """Each rank's part in each collective and message, on one clock."""
    rows = waits(job).lazy().join(_by_time(job).select("meeting", "id"), on="meeting")
    table = rows.join(clocks(job).lazy(), on="rank", how="left").select(
        *("id", "rank", "operation", "name", "start_ns", "blocked_ns", "end_ns", "uncertainty_ns"),
        "transfer_ns",
        waiting_ns=pl.when(_IS_MATCHED).then(_WAITING),
        waited_for=pl.when(_WAITING > 0).then("last"),
    )
    return as_text(table).sort("id", "rank").collect()


@once_per_trace
def bandwidths(job: Job) -> pl.DataFrame:
    """Algorithm and bus bandwidth by operation, size and group, largest time first."""
    transfer, size, members = pl.col("transfer_ns"), pl.col("bytes"), pl.col("group_size")
    operation = pl.col("operation").str.strip_suffix("_v")
    crossings = operation.replace_strict(_CROSSINGS, default=None, return_dtype=pl.Int64)
    factor = pl.when(operation.is_in(_WHOLE)).then(1).otherwise(crossings * (members - 1) / members)
    # The time of one that is not matched has its waiting in it.
    is_measured = (transfer > 0) & (size > 0) & ~pl.col("is_doubted")
    rate = pl.when(is_measured).then(size * 1e9 * pl.col("count") / transfer)
    keys = ["operation", "group", "group_size", "bytes"]
    # Where no size is stated, the ranks seen are the whole group, unless some are missing.
    is_known = ~pl.col("is_unnamed") | pl.col("operation").is_in(matched(job).of_everyone)
    seen = pl.when(is_whole(job), _IS_MATCHED, is_known).then(pl.col("ranks").max().over("group"))
    return (
        _meetings(job)
        .with_columns(members.fill_null(seen))
        .group_by(keys)
        .agg(
            pl.len().cast(pl.Int64).alias("count"),
            transfer.sum(),
            pl.col("is_doubted").any(),
            waiting_ns=pl.when(_WAITING.count() > 0).then((_WAITING // pl.col("ranks")).sum()),
        )
        .cast({"operation": pl.String, "group": pl.String})
        .with_columns(algorithm_bytes_per_s=rate, bus_bytes_per_s=rate * factor)
        .drop("is_doubted")
        .sort(-transfer - _WAITING.fill_null(0), *keys)
    )


TABLES: dict[str, Callable[[Job], pl.DataFrame]] = {
    "ranks": ranks,
    "rank_waits": rank_waits,
    "collectives": collectives,
    "arrivals": arrivals,
    "bandwidths": bandwidths,
    "traffic": traffic,
    "clocks": clocks,
}
