"""What joins one batch of a process's events to another."""

from collections import Counter
from collections.abc import Iterator

import numpy as np
import polars as pl
from numpy.typing import NDArray

from accelscope.backends.cuda.graphs import with_captures
from accelscope.trace.health import Health
from accelscope.trace.kinds import WORK, Kind

_AWAITED = ["awaited_stream", "awaited_correlation"]


def finish(events: pl.LazyFrame, health: Counter[str]) -> pl.LazyFrame:
    columns = events.collect_schema()
    if "correlation" in columns:
        health[Health.UNLINKED] += _count_unlinked(events)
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


def _count_unlinked(events: pl.LazyFrame) -> int:
    """Ids count up from 1, so a bit for each takes far less memory than a join would."""
    called = np.zeros(1, np.uint8)
    for ids in _correlations(events, Kind.API):
        if ids.max() >> 3 >= len(called):
            called, old = np.zeros((ids.max() >> 2) + 1, np.uint8), called
            called[np.flatnonzero(old)] = old[old != 0]
        np.bitwise_or.at(called, ids >> 3, (1 << (ids & 7)).astype(np.uint8))
    called[0] &= 0xFE  # a call without an id launched nothing
    unlinked = 0
    for ids in _correlations(events, *WORK):
        near = ids[ids >> 3 < len(called)]
        unlinked += len(ids) - int(np.count_nonzero(called[near >> 3] >> (near & 7) & 1))
    return unlinked


def _correlations(events: pl.LazyFrame, *kinds: Kind) -> Iterator[NDArray[np.int64]]:
    ids = events.filter(pl.col("kind").is_in(kinds)).select(pl.col("correlation").fill_null(0))
    for batch in ids.collect_batches(maintain_order=False):
        if len(batch):
            yield batch.to_series().cast(pl.Int64).to_numpy()
