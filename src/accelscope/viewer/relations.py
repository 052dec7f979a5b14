"""What the analyses know of an event: what it ran under, its launch or its work, its source."""

import numpy as np

from accelscope.analysis.arrays import Array
from accelscope.analysis.attribution import FRAME, IS_MODULE, IS_USER_FRAME, forward_of, frame_sites
from accelscope.analysis.selectors import IS_FRAME, IS_OPERATOR
from accelscope.analysis.spans import Spans
from accelscope.analysis.timeline import Timeline, timeline, timeline_with_ids
from accelscope.backends.meanings.frameworks import frame_place
from accelscope.drawing.tracks import track_numbers
from accelscope.viewer.scene import Json, Scene

_MOST_LINKS = 50
_LONGEST_CHAIN = 100


class Relations:
    """Translates between the rows of an analysis timeline and the scene's events."""

    def __init__(self, scene: Scene, line: Timeline) -> None:
        self._scene, self.line = scene, line
        self.track_of_site: Array = track_numbers(line.sites, scene.placed.keys).to_numpy()

    @classmethod
    def for_events(cls, scene: Scene) -> "Relations":
        """A gradient's line is that of its forward operator, which takes the ids to find."""
        line = timeline(scene.trace)
        needs_ids = line.flags(FRAME.is_not_null()).any() and line.flags(IS_OPERATOR).any()
        return cls(scene, timeline_with_ids(scene.trace) if needs_ids else line)

    def of(self, event: int) -> Json:
        line = self.line
        span, work = self._row(line.host, event), self._row(line.work, event)
        launches, launched, above = [], np.empty(0, np.int64), -1
        if work >= 0:
            above = span = int(line.author[work])
            launches = [int(line.launch[work])] if line.launch[work] >= 0 else []
        elif span >= 0:
            above, launched = int(line.parent[span]), np.flatnonzero(line.launch == span)
        chain = [each for each in self._chain(above) if each not in launches]
        return {
            "chain": self.spots(line.host, chain),
            "source": self._source(span) if span >= 0 else None,
            "launches": self.spots(line.host, launches),
            "launched": self.spots(line.work, launched[:_MOST_LINKS].tolist()),
            "launchedCount": len(launched),
        }

    def spots(self, spans: Spans, rows: list[int]) -> list[Json]:
        found = (self._event(spans, row) for row in rows)
        return [self._scene.spot(event) for event in found if event is not None]

    def _chain(self, span: int) -> list[int]:
        """Outermost first, without the frames of libraries."""
        shown, chain = self.line.flags(~IS_FRAME | IS_MODULE | IS_USER_FRAME), list[int]()
        while span >= 0 and len(chain) < _LONGEST_CHAIN:
            if shown[self.line.host.site[span]]:
                chain.append(span)
            span = int(self.line.parent[span])
        return chain[::-1]

    def _source(self, span: int) -> str | None:
        line, spans = self.line, np.array([span], np.int32)
        forward = forward_of(line, spans)
        name = line.describe(
            frame_sites(line, np.where(forward >= 0, forward, spans)), FRAME
        ).item()
        return frame_place(name) if name else None

    def _alike(self, spans: Spans, track: int, start: int, name: str | None) -> list[int]:
        rows = np.flatnonzero(spans.start == start)
        rows = rows[self.track_of_site[spans.site[rows]] == track]
        names = self.line.describe(spans.site[rows], "name")["name"]
        return [int(row) for row, each in zip(rows, names, strict=True) if each == name]

    def _row(self, spans: Spans, event: int) -> int:
        """Events with one track, start and name are paired off, outermost first."""
        scene = self._scene
        key = (
            scene.spot(event)["track"],
            int(scene.events.start[event]),
            scene.names[int(scene.events.site[event])],
        )
        rows = sorted(self._alike(spans, *key), key=lambda row: -spans.end[row])
        return rows[min(scene.find(*key).index(event), len(rows) - 1)] if rows else -1

    def _event(self, spans: Spans, row: int) -> int | None:
        site, scene = int(spans.site[row]), self._scene
        track, name = int(self.track_of_site[site]), self.line.sites["name"][site]
        events = scene.find(track, int(spans.start[row]), name)
        end = int(spans.end[row])
        return min(events, key=lambda event: abs(int(scene.events.end[event]) - end), default=None)
