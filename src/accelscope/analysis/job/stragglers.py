"""The ranks that are late through their own fault, by more than chance would make them."""

import math
from dataclasses import dataclass

import polars as pl

from accelscope.analysis.caching import once_per_trace
from accelscope.analysis.job.digest import Job
from accelscope.analysis.job.groups import Groups
from accelscope.analysis.job.tables import rank_waits
from accelscope.analysis.job.waiting import own_part, waits

# The share of the run that a straggler must cost. The system's scheduler jostles hosts more.
_LEAST_ON_DEVICES, _LEAST_ON_HOSTS, _LEAST_IF_ONCE = 0.02, 0.05, 0.1
_LEAST_ON_HOSTS_NS = 1_000_000
_OVER_NOISE, _HABIT = 4, 3
# Ranks start at different times, which says little once there is more to judge by.
_ENOUGH_WITHOUT_FIRST = 3
_PASSES_ON = 0.25
_OWN = pl.col("own_ns")


@dataclass
class Straggler:
    rank: int
    cost_ns: int
    # The part of that at its first operation, and its rows of `waits`.
    at_first_ns: int
    rows: pl.LazyFrame


def run_ns(job: Job) -> int:
    lengths = waits(job).group_by("rank").agg(pl.col("end_ns").max() - pl.col("start_ns").min())
    return max([job.device_span_ns, *lengths["end_ns"]])


@once_per_trace
def stragglers(job: Job) -> list[Straggler]:
    """Costliest first."""
    rows = waits(job).lazy().filter(pl.col("ranks") > 1).with_columns(own_ns=own_part("late_ns"))
    if (table := _lateness(rows)).is_empty():
        return []
    length = run_ns(job)
    excess = pl.min_horizontal(pl.col("total") - _of_the_others("total"), "spared")
    cost = (excess + pl.col("left_out")).clip(upper_bound=length).round()
    on_hosts = max(_LEAST_ON_HOSTS * length, _LEAST_ON_HOSTS_NS)
    matters = excess > pl.when("on_device").then(_LEAST_ON_DEVICES * length).otherwise(on_hosts)
    # The more ranks there are, the further the unluckiest lies from the rest.
    sigmas = max(_OVER_NOISE, 2 + math.sqrt(2 * math.log(len(table))))
    is_once = 2 * pl.col("largest") > pl.col("total")
    stands_out = (excess > sigmas * _of_the_others("noise")) | (pl.col("habit") > sigmas)
    stands_out &= ~is_once | (excess > _LEAST_IF_ONCE * length)
    # Coming last again and again, and very late at first too, is no accident of starting.
    began_so = (pl.col("habit") > _HABIT) & (pl.col("left_out") > _LEAST_IF_ONCE * length)
    found = table.with_columns(cost=cost).filter(matters, stands_out | began_so)
    found = found.sort(-pl.col("cost"), "rank").select("rank", "cost", "at_first")
    return [
        Straggler(rank, int(cost_ns), at_first, rows.filter(rank=rank))
        for rank, cost_ns, at_first in found.iter_rows()
    ]


def _lateness(shared: pl.LazyFrame) -> pl.DataFrame:
    rows = shared.select(
        *("rank", "meeting", "ranks", "on_device", "is_last", "own_ns"),
        pl.col("waiting_ns").fill_null(0),
        is_first=pl.col("rank").ne_missing(pl.col("rank").shift()),
    ).collect()
    ranks, waiting = Groups(rows["rank"].rle_id()), rows["waiting_ns"].to_numpy()
    is_judged = ~rows["is_first"].to_numpy() | (ranks.total(1) < _ENOUGH_WITHOUT_FIRST)
    waited = ranks.total(waiting * is_judged)
    spared = waited[Groups(rows["meeting"]).row_of_least(-waiting)] - waited
    rows = rows.with_columns(judged=is_judged, spared=spared)
    judged = pl.col("judged")
    own = (_OWN * judged).cast(pl.Float64)
    chance = judged / pl.col("ranks")
    lasts = (pl.col("is_last") & judged).sum()
    often = (
        pl.when(2 * lasts >= judged.sum(), lasts >= _HABIT).then(lasts - chance.sum()).otherwise(0)
    )
    return rows.group_by("rank").agg(
        total=own.sum(),
        largest=own.max(),
        noise=(own**2).sum().sqrt(),
        # If it mostly came last: how much more often than by chance, in standard deviations.
        habit=(often / (chance * (1 - chance)).sum().sqrt()).fill_nan(0),
        # How much less it waited, over the whole run, than the ranks that waited for it.
        spared=((pl.col("spared") * own).sum() / own.sum()).fill_nan(0),
        left_out=(_OWN * ~judged).sum(),
        at_first=_OWN.filter("is_first").sum(),
        on_device=pl.col("on_device").any(),
    )


def _of_the_others(name: str) -> pl.Expr:
    """The lower median of all other ranks' values."""
    ordered, middle = pl.col(name).sort(), (pl.len() - 2) // 2
    is_above = pl.col(name) > ordered.get(middle)
    return pl.when(is_above).then(ordered.get(middle)).otherwise(ordered.get(middle + 1))


def chain(job: Job, straggler: Straggler) -> list[int]:
    """The straggler, the ranks that were late because each waited for the one before, and the
    rank that waited for the last of those. Empty if the delay was not passed on.
    """
    enough = _PASSES_ON * straggler.cost_ns
    passers = set(rank_waits(job).filter(pl.col("passed_on_ns") >= enough)["rank"])
    if not passers:
        return []
    edges = waits(job).group_by("last", "rank").agg(pl.col("waiting_ns").sum())
    edges = edges.filter(pl.col("waiting_ns") >= enough).sort(-pl.col("waiting_ns"), "rank")
    waiters = dict(edges.group_by("last").agg("rank").iter_rows())
    path = [straggler.rank]
    while ranks := [rank for rank in waiters.get(path[-1], ()) if rank not in path]:
        path.append(next((rank for rank in ranks if rank in passers), ranks[0]))
        if path[-1] not in passers:
            break
    return path if len(path) > 2 else []
