"""What joins one batch of a process's events to another."""

from collections import Counter

import polars as pl

from accelscope.backends.cuda.graphs import with_captures
from accelscope.backends.kit.activity import count_unlinked
from accelscope.trace.health import Health

_AWAITED = ["awaited_stream", "awaited_correlation"]


def finish(events: pl.LazyFrame, health: Counter[str]) -> pl.LazyFrame:
    columns = events.collect_schema()
    if "correlation" in columns:
        health[Health.UNLINKED] += count_unlinked(events)
    real = with_captures(events).filter(pl.col("kind").is_not_null())
    if "recorded_event" not in columns:
        return real
    recorded = events.select(*_AWAITED, event="recorded_event").drop_nulls()
    events = real.drop(*_AWAITED, "recorded_event")
    if "event" not in columns:
        return events
    awaited = _awaited(events.select("event", "correlation").drop_nulls(), recorded)
    # Keeping the order lets the events stream past the small side.
    return events.join(awaited.lazy(), ["event", "correlation"], "left", maintain_order="left")


def _awaited(waits: pl.LazyFrame, recorded: pl.LazyFrame) -> pl.DataFrame:
    """A wait is for the event as it was last recorded before.

    Each side is collected alone: one query that read the events twice would hold them all.
    """
    return (
        waits.unique()
        .sort("correlation")
        .collect()
        .join_asof(
            recorded.sort("awaited_correlation").collect(),
            left_on="correlation",
            right_on="awaited_correlation",
            by="event",
            check_sortedness=False,
            coalesce=False,
        )
    )
