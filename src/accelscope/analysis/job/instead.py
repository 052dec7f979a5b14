"""What a straggler spent more time on than its peers did."""

from dataclasses import dataclass

import polars as pl

from accelscope.analysis.job.digest import Job
from accelscope.analysis.job.stragglers import Straggler
from accelscope.analysis.job.waiting import waits
from accelscope.trace.kinds import Kind

# An activity explains a delay if it has this share of it. Of those that explain about as much as
# the best, the smallest is the most telling.
_EXPLAINS = 0.3
_ABOUT_AS_MUCH = 0.7
_KEY = ["on_device", "kind", "role", "name"]
_FIELDS = ["name", "role", "total_ns", "peers_ns", "count", "peers_count"]
_EXCESS = pl.col("total_ns") - pl.col("peers_ns")


@dataclass(frozen=True)
class Activity:
    """A rank's time and count, and its peers' medians."""

    name: str | None
    role: str | None
    total_ns: int
    peers_ns: int
    count: int = 0
    peers_count: int = 0


@dataclass(frozen=True)
class Instead:
    # It was late chiefly at its first operation, so this is about the time before that.
    lead_in: bool
    # All its device work, if that is the cause; and the chief activity, if any is.
    device: Activity | None = None
    chief: Activity | None = None
    # The marker around that activity, and the roles, such as data loading, of all that explains it.
    marker: str | None = None
    roles: tuple[str, ...] = ()


def instead(job: Job, straggler: Straggler, peers: list[int]) -> Instead:
    lead_in = 2 * straggler.at_first_ns > straggler.cost_ns
    rows = job.activity_table().filter(lead_in=lead_in)
    names = _compared(rows, _KEY, straggler.rank, peers)
    work = rows.filter("on_device").with_columns(name=None, role=None)
    device = _compared(work, ["name", "role"], straggler.rank, peers)
    enough = _EXPLAINS * straggler.cost_ns <= _EXCESS
    on_host = names.filter(~pl.col("on_device"), enough)
    # A host that launches more work, or is held up by a full queue, is slow because of its device.
    if len(device.filter(straggler.cost_ns / 2 <= _EXCESS if len(on_host) else enough)):
        largest = names.filter("on_device").sort(-_EXCESS, "name")
        return Instead(lead_in, _first(device), _first(largest))
    telling = on_host.filter(_ABOUT_AS_MUCH * _EXCESS.max() <= _EXCESS).sort("total_ns", "name")
    markers = telling.filter(kind=Kind.MARKER.value)["name"]
    roles = tuple(telling["role"].drop_nulls())
    return Instead(lead_in, None, _first(telling), next(iter(markers), None), roles)


def between_operations(job: Job, straggler: Straggler, peers: list[int]) -> Activity:
    """The time outside communication, and the operation before which most of the delay arose."""
    gap = pl.col("blocked_ns") - pl.col("end_ns").cum_max().shift()
    gaps = waits(job).group_by("rank").agg(total_ns=gap.clip(lower_bound=0).sum(), count=0)
    chief = straggler.rows.group_by("name").agg(pl.col("own_ns").sum()).collect()
    name = chief.sort("own_ns", pl.col("name").cast(pl.String))["name"][-1]
    gaps = gaps.with_columns(name=pl.lit(name, pl.String), role=None)
    return Activity(*_compared(gaps, ["name", "role"], straggler.rank, peers)[_FIELDS].row(0))


def _compared(rows: pl.DataFrame, key: list[str], rank: int, peers: list[int]) -> pl.DataFrame:
    rows = rows.with_columns(pl.col("name", "role").cast(pl.String))
    rows = rows.group_by("rank", *key).agg(pl.col("count", "total_ns").sum())

    def median(column: str) -> pl.Expr:
        # A peer with no row spent no time on it.
        place = (len(peers) - 1) // 2
        return pl.col(column).sort(descending=True).slice(place, 1).sum()

    of_peers = rows.filter(pl.col("rank").is_in(peers)).group_by(key)
    usual = of_peers.agg(peers_ns=median("total_ns"), peers_count=median("count"))
    table = rows.filter(rank=rank).join(usual, on=key, how="left", nulls_equal=True)
    return table.with_columns(pl.col("peers_ns", "peers_count").fill_null(0))


def _first(table: pl.DataFrame) -> Activity | None:
    return Activity(*table[_FIELDS].row(0)) if len(table) else None
