"""The tree of ranks, devices, processes and tracks down the side of the timeline."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import groupby

from accelscope.analysis.selectors import of_kind
from accelscope.drawing.tracks import Part
from accelscope.trace.kinds import Kind
from accelscope.viewer.levels import Level, Pool, counters
from accelscope.viewer.scene import Json, Scene

# Beyond these, the page starts with the thing folded, so that its neighbours are in sight.
_OPEN_SECTIONS = 2
_OPEN_TRACKS = 24
_OPEN_LANES = 16
_SENT = ["id", "title", "shape", "lanes", "folded"]


@dataclass
class Node:
    """A track's id is its number. `shape` is group, lanes, busy or level."""

    id: int
    title: str
    shape: str
    # Those that it sums up, when it is folded or is a graph of utilisation.
    tracks: tuple[int, ...] = ()
    lanes: int = 0
    folded: bool = False
    level: Level | None = None
    children: list["Node"] = field(default_factory=list)


class Outline:
    def __init__(self, scene: Scene) -> None:
        self._tracks = tracks = scene.placed.tracks
        levels = counters(scene)
        # The tracks with more than a profiler's notes on itself.
        telling = scene.placed.sites.filter(~of_kind(Kind.OTHER, Kind.OVERHEAD))
        self._telling = set(telling["track"].unique())
        self.nodes: list[Node] = []
        for number, track in enumerate(tracks):
            lanes = len(scene.placed.lanes_of(number))
            folded = lanes > (1 if track.part is Part.ALLOCATIONS else _OPEN_LANES)
            shape = "level" if number in levels else "lanes"
            node = Node(number, track.title, shape, (number,), lanes, folded, levels.get(number))
            self.nodes.append(node)
        self.groups: dict[tuple[str | None, int | None, int | None], Node] = {}
        self._roots: list[Node] = []
        by_section = groupby(range(len(tracks)), lambda number: tracks[number].section)
        sections = [(title, self._grouped(numbers)) for title, numbers in by_section]
        for title, groups in sections:
            self._roots += groups if title is None else [self._parent(title, groups)]
            if title is not None:
                self._roots[-1].folded = len(sections) > _OPEN_SECTIONS
        self.lacks_memory = any(track.part is Part.ALLOCATIONS for track in tracks)

    def add_memory(self, pools: dict[Pool, Level]) -> None:
        """The levels come from an analysis, so they join the first tracks later."""
        for (host, rank, device, memory), level in pools.items():
            group = self.groups.get((host, rank, device))
            title = f"{(memory or 'other').capitalize()} memory"
            siblings = group.children if group else self._roots
            graphs = sum(child.id >= len(self._tracks) for child in siblings)
            siblings.insert(graphs, self._add(title, "level", level))
        self.lacks_memory = False

    def to_json(self) -> list[Json]:
        return list(self._flat(self._roots, 0, {"host": None, "rank": None}))

    def _flat(self, nodes: list[Node], depth: int, place: Json) -> Iterator[Json]:
        for node in nodes:
            if node.tracks:
                track = self._tracks[node.tracks[0]]
                place = {"host": track.host, "rank": track.rank}
            about = {name: getattr(node, name) for name in _SENT} | place | {"depth": depth}
            if node.level:
                about |= {"unit": node.level.unit, "extent": node.level.extent}
            yield about
            yield from self._flat(node.children, depth + 1, place)

    def _grouped(self, numbers: Iterable[int]) -> list[Node]:
        def owner(number: int) -> tuple[str, str | None, int | None, int | None, int | None]:
            track = self._tracks[number]
            pid = track.pid if track.device is None else None
            return track.group, track.host, track.rank, track.device, pid

        groups, asides = list[Node](), list[Node]()
        for (title, host, rank, device, _), members in groupby(numbers, owner):
            group = self._parent(title, [self.nodes[number] for number in members])
            group.folded = len(group.children) > _OPEN_TRACKS
            if any(self._tracks[number].part is Part.WORK for number in group.tracks):
                group.children.insert(0, self._add("Utilisation", "busy"))
                group.children[0].tracks = group.tracks
            self.groups.setdefault((host, rank, device), group)
            (asides if self._telling.isdisjoint(group.tracks) else groups).append(group)
        if groups and asides:
            asides = [self._parent("Other tracks", asides)]
            asides[0].folded = True
        return groups + asides

    def _parent(self, title: str, children: list[Node]) -> Node:
        node = self._add(title, "group")
        node.children = children
        node.tracks = tuple(track for child in children for track in child.tracks)
        return node

    def _add(self, title: str, shape: str, level: Level | None = None) -> Node:
        self.nodes.append(Node(len(self.nodes), title, shape, level=level))
        return self.nodes[-1]
