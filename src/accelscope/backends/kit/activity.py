"""What the decoders of vendors' own activity records share."""

from collections.abc import Iterator
from functools import lru_cache
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from accelscope.backends.kit.decoding import Process, known
from accelscope.backends.meanings.classify import kernel_kind
from accelscope.backends.meanings.demangle import demangle
from accelscope.trace.health import Health
from accelscope.trace.kinds import WORK, Kind

Records = NDArray[np.void]
Columns = dict[str, pl.Series | NDArray[Any]]

NO_ID = 0xFFFFFFFF
_MOST_BITS = 1 << 36


def times(records: Records, process: Process, earliest: int = 1) -> Columns:
    """From `start` and `end`. Those that make no sense are counted as untimed."""
    start, end = records["start"].copy(), records["end"].copy()
    timed = (start >= earliest) & (end >= start)
    process.health[Health.UNTIMED] += len(timed) - int(np.count_nonzero(timed))
    return {"start_ns": known(start, timed), "duration_ns": known(end - start, timed)}


def nonzero(values: NDArray[Any]) -> pl.Series:
    values = np.ascontiguousarray(values)
    return known(values, values)


def valid(ids: NDArray[Any]) -> pl.Series:
    return known(ids, ids != NO_ID)


def distinct(keys: NDArray[Any]) -> tuple[list[int], pl.Series]:
    """The distinct keys, and each row's place among them."""
    column = pl.Series(np.ascontiguousarray(keys))
    unique = column.unique()
    places = column.replace_strict(unique, pl.int_range(len(unique), dtype=pl.UInt32, eager=True))
    return unique.to_list(), places


@lru_cache(maxsize=1 << 14)
def readable(symbol: str) -> tuple[str, Kind]:
    name = demangle(symbol)
    return name, kernel_kind(name)


def count_unlinked(events: pl.LazyFrame) -> int:
    """Where ids count up from 1, a bit for each takes far less memory than a join would."""
    called = np.zeros(1, np.uint8)
    for ids in _correlations(events, Kind.API):
        if ids.max() >= _MOST_BITS:
            work = _of_kind(events, *WORK).join(
                _of_kind(events, Kind.API), "correlation", how="anti"
            )
            return int(work.select(pl.len()).collect().item())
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


def _of_kind(events: pl.LazyFrame, *kinds: Kind) -> pl.LazyFrame:
    return events.filter(pl.col("kind").is_in(kinds)).select("correlation")


def _correlations(events: pl.LazyFrame, *kinds: Kind) -> Iterator[NDArray[np.uint64]]:
    for batch in _of_kind(events, *kinds).fill_null(0).collect_batches(maintain_order=False):
        if len(batch):
            yield batch.to_series().to_numpy()
