"""Counts a run once though several files hold it, and keeps what only one of them has."""

import polars as pl

from accelscope.backends.ascend.collectives import with_absent
from accelscope.readers.ascend.run import Run, joined_near
from accelscope.readers.columns import joined_args
from accelscope.trace.kinds import WORK, Kind

# Formats round a start differently: the oldest tables are right to a quarter of a microsecond.
_TOLERANCE_NS = 500
_SAMPLE_ROWS = 200
_DETAILS = ["layer_type", "engine", "shapes", "dtypes", "grid_x", "step"]
_KEYS = ["device", "name", "start_ns"]
_KIND = pl.col("kind")
_IS_WORK = _KIND.is_in([kind.value for kind in WORK])
_ON_DEVICE = pl.col("device").is_not_null() & ~_KIND.is_in([Kind.COUNTER.value, Kind.MEMORY.value])


class Moments:
    """Which device rows a run has, each as a hash of its name and the microsecond that it began."""

    def __init__(self, run: Run) -> None:
        start = pl.col("start_ns")
        rows = run.scan().filter(_ON_DEVICE, start.is_not_null())
        moment = pl.struct("name", start // 1000).hash().alias("moment")
        moments = rows.select(start, moment, is_work=_IS_WORK).collect()
        work = moments.filter("is_work")
        self._earliest = (work if len(work) else moments).bottom_k(_SAMPLE_ROWS, by=start)["moment"]
        self._all = moments["moment"].sort()

    def begin_in(self, other: "Moments") -> bool:
        if other._all.is_empty():
            return False
        places = other._all.search_sorted(self._earliest).clip(upper_bound=len(other._all) - 1)
        return 2 * (other._all.gather(places) == self._earliest).sum() > len(self._earliest)


def absorb(run: Run, lesser: Run) -> None:
    """Adds the work that `run` lacks, the kinds of event that it has none of, and details."""
    kinds = run.scan().select(_KIND.unique()).collect().to_series()
    devices, its_devices = run.devices(), lesser.devices()
    known = (
        run.scan().filter(_ON_DEVICE).select("kind", *_KEYS).drop_nulls().sort("start_ns").collect()
    )
    for part in lesser.parts.drain():
        part = with_absent(part, *_KEYS, "stream")
        if len(devices) == len(its_devices) == 1:
            # A table may not say which device it is of.
            part = part.with_columns(pl.col("device").replace(its_devices, devices))
        # The other file's lanes have no names here.
        part = part.with_columns(pl.when(pl.col("stream") >= 0).then("stream"))
        run.add(part.filter(~_IS_WORK, ~_KIND.is_in(kinds.implode())))
        work = part.filter(_IS_WORK).drop_nulls("start_ns").sort("start_ns")
        work = _matched(work, known, "name")
        # Formats do not always agree on a name.
        unnamed = _matched(work.filter(pl.col("found").is_null()).drop("found"), known, "kind")
        run.add(unnamed.filter(pl.col("found").is_null()))
        columns = [name for name in [*_DETAILS, "args"] if name in work.columns]
        details = work.drop_nulls("found").select("device", "name", *columns, start_ns="found")
        if len(details):
            run.details.append(details.unique(_KEYS))
    run.metadata.health.update(lesser.metadata.health)
    run.collective_streams |= lesser.collective_streams
    run.device_names = lesser.device_names | run.device_names
    run.host, run.pid = run.host or lesser.host, run.pid or lesser.pid
    run.rank = lesser.rank if run.rank is None else run.rank


def _matched(work: pl.DataFrame, known: pl.DataFrame, alike: str) -> pl.DataFrame:
    """With `found`: the start of the known row that each piece of work is, if any."""
    if work.is_empty():
        return work.with_columns(found="start_ns")
    return work.join_asof(
        known.select("device", alike, "start_ns", found="start_ns"),
        on="start_ns",
        by=["device", alike],
        strategy="nearest",
        tolerance=_TOLERANCE_NS,
        check_sortedness=False,
    )


def with_details(part: pl.DataFrame, tables: list[pl.DataFrame]) -> pl.DataFrame:
    for details in tables:
        columns = [name for name in details.columns if name not in _KEYS]
        part = joined_near(with_absent(part, *_KEYS, *columns), details, _KEYS)
        part = part.with_columns(_combined(name) for name in columns)
        part = part.drop(f"{name}_found" for name in columns)
    return part


def _combined(column: str) -> pl.Expr:
    own, found = pl.col(column), pl.col(f"{column}_found")
    return joined_args(own, found) if column == "args" else pl.coalesce(found, own).alias(column)
