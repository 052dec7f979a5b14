"""A trace's placed events, and the ways to find one among them. Nothing here needs an analysis."""

from functools import cache
from typing import Any

import numpy as np
import polars as pl

from accelscope.analysis.arrays import Array
from accelscope.drawing.colours import CATEGORIES
from accelscope.drawing.density import Intervals
from accelscope.drawing.placing import place
from accelscope.drawing.tracks import Part
from accelscope.trace.data import TraceData
from accelscope.wording.names import short_name, short_span

Json = dict[str, Any]

# Each covers what the ones before it leave, as in the split of device time.
TIERS = ["compute", "communication", "copy"]
_LONGEST_LABEL = 200
# The call in which a program hung is its last event, and would otherwise have no width.
_OVERRUN = 0.1


def label(name: str | None, is_work: bool) -> str:
    """Only a device's work is shortened as a signature. A marker may just look like one."""
    return (short_name(name) if is_work or name is None else short_span(name))[:_LONGEST_LABEL]


class Scene:
    def __init__(self, trace: TraceData) -> None:
        self.trace = trace
        self.placed = placed = place(trace, overrun=_OVERRUN)
        self.events, self.origin = placed.events, placed.first_ns
        self.category: Array = placed.sites["category"].to_numpy()
        self.unfinished: Array = placed.sites["unfinished"].to_numpy()
        self._track_of_lane = placed.lanes["track"].to_numpy()
        self.names = placed.sites["name"]
        self.lane = cache(self._lane)
        self.busy = cache(self._busy)
        self.label = cache(self._label)

    def lane_of(self, event: int) -> int:
        return int(np.searchsorted(self.events.bounds, event, side="right")) - 1

    def spot(self, event: int) -> Json:
        """Where the page draws an event."""
        lane, site = self.lane_of(event), int(self.events.site[event])
        track = int(self._track_of_lane[lane])
        return {
            "id": event,
            "track": track,
            "lane": lane - self.placed.lanes_of(track).start,
            "start": int(self.events.start[event]) - self.origin,
            "end": int(self.events.end[event]) - self.origin,
            "label": self.label(site),
            "category": CATEGORIES[self.category[site]],
            "unfinished": bool(self.unfinished[site]),
        }

    def find(self, track: int, start: int, name: str | None) -> list[int]:
        """The events with this start and name, outermost first."""
        found = []
        for lane in self.placed.lanes_of(track) if track >= 0 else ():
            rows = self.events.rows(lane)
            event = rows.start + int(np.searchsorted(self.events.start[rows], start))
            if event < rows.stop and self.events.start[event] == start:
                found += [event] if self.names[int(self.events.site[event])] == name else []
        return found

    def nearest(self, lane: int, time: int) -> tuple[int, int]:
        """The lane's event that is closest to this time, and how far away it is."""
        rows, start, end = self.events.rows(lane), self.events.start, self.events.end
        after = rows.start + int(np.searchsorted(start[rows], time, side="right"))
        distance, event = min(
            (max(int(start[event]) - time, time - int(end[event]), 0), event)
            for event in range(max(after - 1, rows.start), min(after + 1, rows.stop))
        )
        return event, distance

    def beside(self, event: int, along: int, across: int) -> int:
        """An event's neighbour in its lane, or in another; at an edge, the event itself."""
        lane = self.lane_of(event)
        if across and 0 <= lane + across < len(self._track_of_lane):
            middle = (int(self.events.start[event]) + int(self.events.end[event])) // 2
            return self.nearest(lane + across, middle)[0]
        rows = self.events.rows(lane)
        return min(max(event + along, rows.start), rows.stop - 1)

    def _label(self, site: int) -> str:
        return label(self.names[site], CATEGORIES[self.category[site]] in TIERS)

    def _lane(self, lane: int) -> Intervals:
        rows = self.events.rows(lane)
        return Intervals(self.events.start[rows], self.events.end[rows])

    def _busy(self, tracks: tuple[int, ...]) -> dict[str, Intervals]:
        """When each tier, or one before it, had work. For tracks without work, any event counts."""
        work = [track for track in tracks if self.placed.tracks[track].part is Part.WORK]
        parts = [self.placed.events_of(track) for track in work or tracks]
        if not parts:
            return {}
        start, end, site = (
            np.concatenate([column[rows] for rows in parts]) if len(parts) > 1 else column[parts[0]]
            for column in (self.events.start, self.events.end, self.events.site)
        )
        if not work:
            return {"folded": Intervals.union(start, end)}
        tier = np.where(self.unfinished, len(CATEGORIES), self.category).astype(np.uint8)[site]
        unions = {}
        for name in TIERS:
            if (tier == CATEGORIES.index(name)).any():
                chosen = tier <= CATEGORIES.index(name)
                rows = slice(None) if chosen.all() else chosen
                unions[name] = Intervals.union(start[rows], end[rows])
        return unions

    def sites_named(self, text: str) -> Array:
        """For each site, whether its name holds this text, in any case."""
        names = self.names.cast(pl.String).str.to_lowercase()
        holds = names.str.contains(text.lower(), literal=True).fill_null(False)
        return holds.to_numpy()
