"""The events whose names hold some text, in order of time."""

from functools import cached_property

import numpy as np

from accelscope.analysis.arrays import Array
from accelscope.viewer.scene import Json, Scene


class Matches:
    def __init__(self, scene: Scene, text: str) -> None:
        self._scene = scene
        self.of_site = scene.sites_named(text)
        self._events = np.flatnonzero(self.of_site[scene.events.site])
        self.count = len(self._events)

    def any_among(self, before: Array, typical: Array) -> Array:
        """For each pixel, whether a match starts in it, or is its typical event."""
        starts_here = np.diff(np.searchsorted(self._events, before)) > 0
        found: Array = starts_here | self.of_site[self._scene.events.site[typical]]
        return found

    def following(self, time: int, event: int | None, backwards: bool) -> Json | None:
        """The match after or before an event, or else a time. The end leads round to the start."""
        events, starts = self._in_order
        if not len(events):
            return None
        if event is not None:
            time = int(self._scene.events.start[event])
        first, stop = (int(np.searchsorted(starts, edge)) for edge in (time, time + 1))
        if event is not None:
            # Those that start together are in order of id.
            first += int(
                np.searchsorted(events[first:stop], event, "left" if backwards else "right")
            )
        index = (first - backwards) % len(events)
        return {"count": len(events), "index": index, "spot": self._scene.spot(int(events[index]))}

    @cached_property
    def _in_order(self) -> tuple[Array, Array]:
        starts = self._scene.events.start[self._events]
        order = np.argsort(starts, kind="stable")
        return self._events[order], starts[order]
