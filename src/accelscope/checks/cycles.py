"""Where a graph of waiting comes to an end."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from typing import TypeVar

Node = TypeVar("Node", bound=Hashable)


class Graph(dict[Node, Sequence[Node]]):
    """Each node and those that it waits for, all of which are nodes too."""

    def reversed(self) -> Mapping[Node, Sequence[Node]]:
        sources: dict[Node, list[Node]] = defaultdict(list)
        for node, targets in self.items():
            for target in targets:
                sources[target].append(node)
        return sources

    def knots(self) -> Iterator[set[Node]]:
        """The cycles that wait for nothing outside themselves."""
        sources = self.reversed()
        settled = reach(sources, [node for node, targets in self.items() if not targets])
        for node in self:
            if node in settled:
                continue
            ahead, behind = reach(self, [node]), reach(sources, [node])
            # What waits for this node is either in its knot, or in none.
            settled |= behind
            if ahead <= behind:
                yield ahead


def reach(edges: Mapping[Node, Sequence[Node]], starts: Iterable[Node]) -> set[Node]:
    seen = set(starts)
    waiting = list(seen)
    while waiting:
        for node in edges.get(waiting.pop(), ()):
            if node not in seen:
                seen.add(node)
                waiting.append(node)
    return seen
