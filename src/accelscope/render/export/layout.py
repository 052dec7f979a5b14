"""What both exports need to know of each event: its stack, and the launch that it came from."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from accelscope.analysis.arrays import Array
from accelscope.analysis.gathering import fingerprints
from accelscope.analysis.loops import nesting
from accelscope.analysis.selectors import IS_CALL, IS_WORK
from accelscope.drawing.placing import place
from accelscope.drawing.tracks import Track
from accelscope.render.export.buffers import Buffers
from accelscope.render.export.text import as_integers
from accelscope.trace.data import TraceData
from accelscope.trace.parts import Parts
from accelscope.trace.schema import COLUMNS, CORE, conform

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
        self.buffers = Buffers()
        self.columns = [name for name in COLUMNS if name in trace.source.collect_schema()]
        self._fixed = trace if trace.keeps_order else self._copy_of(trace)
        self.placement = placement = place(self._fixed, with_rows=True)
        assert placement.rows is not None
        self.rows: Array = placement.rows
        # For each row, its place in `placement.events`, or -1 if it has no time.
        self.event_of = np.full(len(self.rows) + placement.untimed, -1)
        self.event_of[self.rows] = np.arange(len(self.rows))
        in_lane = np.diff(placement.events.bounds)
        self.stack_of = np.repeat(placement.lanes["stack"].to_numpy().astype(np.int32), in_lane)
        self.launches, self.launched = self._flows()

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
        """The events, and their places."""
        done = 0
        for batch in self._typed(self._fixed).collect_batches(chunk_size=_BATCH_ROWS):
            yield batch, self.event_of[done : (done := done + len(batch))]

    def _typed(self, trace: TraceData) -> pl.LazyFrame:
        return conform(
            trace.source, CORE | {name: COLUMNS[name] for name in [*self.columns, "value"]}
        )

    def _copy_of(self, trace: TraceData) -> TraceData:
        parts = Parts()
        for batch in self._typed(trace).collect_batches():
            parts.add(batch)
        return TraceData(parts.scan(), trace.metadata, parts)

    def _flows(self) -> tuple[Array, Array]:
        """Pairs of a call and its work, as places, in order of the calls."""
        keys = np.empty(len(self.event_of), np.uint64)
        done = 0
        for batch in self._fixed.scan().select(_LINK).collect_batches():
            own = keys[done : (done := done + len(batch))]
            own[:] = fingerprints(as_integers(batch))
            own[batch["correlation"].is_null().to_numpy()] = nesting.NO_KEY
        keys, site = keys[self.rows], self.placement.events.site
        sites = self.placement.sites.select(call=IS_CALL, work=IS_WORK).fill_null(False)
        calls, work = (np.flatnonzero(each.to_numpy()[site]) for each in sites)
        scopes = np.zeros(len(sites), np.int32)
        found = nesting.link(keys[calls], site[calls], scopes, keys[work], site[work])
        launches, work = calls[found[found >= 0]], work[found >= 0]
        order = np.argsort(launches, kind="stable")
        return launches[order], work[order]


def _group_of(track: Track) -> tuple[object, ...]:
    return track.host, track.rank, track.device, track.pid if track.device is None else None
