"""Work that MSPTI did not report, since its kind was off as it was launched or as it ended."""

from collections import Counter

import polars as pl

from accelscope.backends.ascend.columns import GAP, held_back, made_from
from accelscope.backends.kit.activity import Records
from accelscope.backends.kit.decoding import Process, events
from accelscope.trace.health import Health
from accelscope.trace.kinds import Kind, Role
from accelscope.trace.schema import KIND, LABEL

_START = pl.col("start_ns")
_END = _START + pl.col("duration_ns")


def decode_gaps(records: Records, process: Process) -> pl.DataFrame:
    start = records["start"]
    rows = events(Kind.OTHER, start_ns=start, duration_ns=records["end"] - start)
    return held_back(rows.with_columns(made_from(GAP)), pl.lit(True))


def unreported(
    gaps: pl.DataFrame,
    calls: pl.LazyFrame,
    owners: pl.DataFrame,
    reported: pl.LazyFrame,
    health: Counter[str],
) -> pl.LazyFrame:
    """A row for each launch before a gap whose id has no record. `calls` have MSPTI's ids."""
    gaps = gaps.select(since=_START, until=_END).sort("since")
    launches = calls.filter(pl.col("role") == Role.LAUNCH, gaps["until"].max() >= _START)
    lost = (
        launches.join(
            owners.lazy(),
            left_on=["correlation", "start_ns", "record"],
            right_on=["correlation", "owner_start", "owner"],
            how="semi",
        )
        .join(reported, "correlation", "anti")
        .select(
            "correlation",
            kind=pl.lit(Kind.OTHER.value, KIND),
            name=pl.lit("unreported work", LABEL),
        )
        .unique("correlation")
        .collect()
    )
    health[Health.UNFINISHED] += len(lost)
    health[Health.DROPPED] += _without_ids(gaps, launches, owners)
    return lost.lazy()


def _without_ids(gaps: pl.DataFrame, launches: pl.LazyFrame, owners: pl.DataFrame) -> int:
    """A launch within a gap gets no id of its own. Calls of several levels may describe it."""
    within = (
        launches.select("correlation", "start_ns", "record", end=_END)
        .drop_nulls("end")
        .sort("end")
        .join_asof(gaps.lazy(), left_on="end", right_on="since")
        .filter(pl.col("until") >= _START)
        .join(owners.lazy(), "correlation", "left")
        .filter((pl.col("owner_end") < _START).fill_null(True))
    )
    counts = within.group_by("record").len().select(pl.col("len").max()).collect()
    return int(counts.item() or 0)
