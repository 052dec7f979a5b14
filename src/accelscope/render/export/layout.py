"""What both exports need to know of each event: its stack, and the launch that it came from."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from accelscope.analysis.arrays import Array
from accelscope.analysis.selectors import IS_CALL, IS_WORK
from accelscope.drawing.placing import place
from accelscope.drawing.tracks import Track
from accelscope.trace.data import TraceData
from accelscope.trace.parts import Parts

_BATCH_ROWS = 1 << 16
_LINK = ["host", "rank", "pid", "backend", "correlation"]


@dataclass(frozen=True)
class Stack:
    """Events that are nested or apart, which is what other viewers need of one track."""

    track: Track
    # Groups are numbered from 1, in the order in which they show.
    group: int
    # Whether it holds what overlapped the track's first.
    is_further: bool


class Layout:
    """Events are numbered by their row in the order of `batches`."""

    def __init__(self, trace: TraceData) -> None:
        self.metadata = trace.metadata
        # It is read several times, and a query need not give its rows in the same order twice.
        self._parts = Parts()
        for batch in trace.source.collect_batches(chunk_size=_BATCH_ROWS):
            self._parts.add(batch)
        self._fixed = TraceData(self._parts.scan(), trace.metadata)
        self.placement = placement = place(self._fixed, with_rows=True)
        assert placement.rows is not None
        self.rows: Array = placement.rows
        # For each row, its place in `placement.events`, or -1 if it has no time.
        self.event_of = np.full(len(self.rows) + placement.untimed, -1)
        self.event_of[self.rows] = np.arange(len(self.rows))
        in_lane = np.diff(placement.events.bounds)
        self.stack_of = np.repeat(placement.lanes["stack"].to_numpy().astype(np.int32), in_lane)
        self.launches, self.launched = self._flows()

    @property
    def columns(self) -> list[str]:
        return self._fixed.source.collect_schema().names()

    @cached_property
    def groups(self) -> dict[tuple[object, ...], str]:
        """The title of each device and process."""
        return {
            _group_of(track): " · ".join(filter(None, (track.section, track.group)))
            for track in self.placement.tracks
        }

    @cached_property
    def stacks(self) -> list[Stack]:
        numbers = {key: number for number, key in enumerate(self.groups, 1)}
        tops = self.placement.lanes.filter(depth=0)["track"]
        tracks = [self.placement.tracks[track] for track in tops]
        return [
            Stack(track, numbers[_group_of(track)], not is_first)
            for track, is_first in zip(tracks, tops.is_first_distinct(), strict=True)
        ]

    def batches(self) -> Iterator[tuple[pl.DataFrame, Array]]:
        """The events, and their places. This can be done once."""
        done = 0
        for batch in self._parts.drain():
            yield batch, self.event_of[done : (done := done + len(batch))]

    def _flows(self) -> tuple[Array, Array]:
        """Pairs of a call and its work, as places, in order of the calls."""
        events = self._fixed.scan().with_row_index("row").drop_nulls("correlation")
        calls = events.filter(IS_CALL).group_by(_LINK).agg(call=pl.col("row").min())
        pairs = events.filter(IS_WORK).join(calls, on=_LINK, nulls_equal=True).select("call", "row")
        calls_of, work = (self.event_of[column.to_numpy()] for column in pairs.collect())
        timed = np.flatnonzero((calls_of >= 0) & (work >= 0))
        order = timed[np.argsort(calls_of[timed], kind="stable")]
        return calls_of[order], work[order]


def _group_of(track: Track) -> tuple[object, ...]:
    return track.host, track.rank, track.device, track.pid if track.device is None else None
