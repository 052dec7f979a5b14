"""The page's questions that need no analysis. A method's parameters are those of its request."""

import re
from functools import lru_cache

from accelscope.drawing.colours import CATEGORIES
from accelscope.drawing.density import Intervals, pixel_edges
from accelscope.trace.data import TraceData
from accelscope.trace.errors import AccelscopeError
from accelscope.trace.health import MEANINGS
from accelscope.viewer import strips
from accelscope.viewer.details import details
from accelscope.viewer.outline import Node, Outline
from accelscope.viewer.scene import Json, Scene
from accelscope.viewer.searching import Matches
from accelscope.viewer.totalling import span_totals

_ROW = re.compile(r"(\d{1,9})(?:\.(\d{1,9}))?")
_WIDEST = 8192
_MOST_ROWS = 400
_FARTHEST = 2**62


class Quick:
    def __init__(self, trace: TraceData, title: str) -> None:
        self.scene = Scene(trace)
        self.outline = Outline(self.scene)
        # The tracks' stretches of each critical path that has been asked for.
        self.paths: dict[str, dict[int, Intervals]] = {}
        self.title = title
        self._matches = lru_cache(2)(lambda text: Matches(self.scene, text))

    def about(self) -> Json:
        trace, placed = self.scene.trace, self.scene.placed
        present = set(self.scene.category.tolist())
        return {
            "title": self.title,
            "program": trace.metadata.program,
            "length": placed.last_ns - placed.first_ns,
            "extent": int(placed.events.end.max(initial=placed.last_ns)) - placed.first_ns,
            "events": len(placed.events),
            "untimed": placed.untimed,
            "windows": [
                {
                    "host": window.host,
                    "rank": window.rank,
                    "span": [window.start_ns - placed.first_ns, window.end_ns - placed.first_ns],
                }
                for window in sorted(trace.metadata.windows, key=lambda window: window.start_ns)
            ],
            "categories": CATEGORIES,
            "present": [name for index, name in enumerate(CATEGORIES) if index in present],
            "health": [f"{n:,} {MEANINGS.get(name, name)}" for name, n in trace.health.items()],
            "notes": trace.metadata.notes,
            "nodes": self.outline.to_json(),
            "lacksMemory": self.outline.lacks_memory,
        }

    def frame(
        self, begin: int, finish: int, width: int, rows: str, search: str = "", path: str = ""
    ) -> Json:
        """`rows` is a list such as 3.0,3.1,7: lanes of tracks, and whole nodes."""
        keys = [key for key in rows.split(",") if key]
        if not (0 < width <= _WIDEST and len(keys) <= _MOST_ROWS and begin < finish):
            raise AccelscopeError("That is no view of the timeline.")
        edges = pixel_edges(self.time(begin), self.time(finish), width)
        matches = self._matches(search) if search else None
        shown, lit = {}, {}
        for key in keys:
            node, lane = self._row(key)
            if lane is not None:
                shown[key] = strips.lane_strip(self.scene, lane, edges, matches)
            elif node.level:
                shown[key] = strips.level_strip(node.level, edges)
            else:
                shown[key] = strips.busy_strip(self.scene, node.tracks, edges)
            if node.id not in lit and (stretches := self.paths.get(path)):
                on_path = [stretches[track] for track in node.tracks if track in stretches]
                lit[node.id] = [strips.shares(each, edges) for each in on_path]
        return {"strips": shown, "lit": lit}

    def at(self, track: int, lane: int, time: int, reach: int) -> Json | None:
        """The event nearest to a click, if it is within reach."""
        event, distance = self.scene.nearest(self._lane(track, lane), self.time(time))
        return self.scene.spot(event) if distance <= reach else None

    def beside(self, event: int, along: int, across: int) -> Json:
        return self.scene.spot(self.scene.beside(self.known(event), along, across))

    def event(self, event: int) -> Json:
        return details(self.scene, self.known(event))

    def matches(self, text: str) -> int:
        return self._matches(text).count

    def search(self, text: str, time: int, event: int = -1, backwards: int = 0) -> Json | None:
        after = None if event < 0 else self.known(event)
        return self._matches(text).following(self.time(time), after, bool(backwards))

    def totals(self, begin: int, finish: int) -> Json:
        return span_totals(self.scene, self.outline, self.time(begin), self.time(finish))

    def time(self, offset: int) -> int:
        return self.scene.origin + min(max(offset, -_FARTHEST), _FARTHEST)

    def known(self, event: int) -> int:
        if not 0 <= event < len(self.scene.events):
            raise AccelscopeError(f"This trace has no event {event}.")
        return event

    def _row(self, key: str) -> tuple[Node, int | None]:
        found = _ROW.fullmatch(key)
        if not found or int(found[1]) >= len(self.outline.nodes):
            raise AccelscopeError(f"This trace has no track {key!r}.")
        node = self.outline.nodes[int(found[1])]
        return node, self._lane(node.id, int(found[2])) if found[2] else None

    def _lane(self, track: int, lane: int) -> int:
        placed = self.scene.placed
        if not (0 <= track < len(placed.tracks) and 0 <= lane < len(placed.lanes_of(track))):
            raise AccelscopeError(f"This trace has no lane {lane} of track {track}.")
        return placed.lanes_of(track)[lane]
