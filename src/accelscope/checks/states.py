"""Where each rank stood when its trace ended."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple

from accelscope.wording.names import quoted


class Group(NamedTuple):
    name: str
    # As the trace lists them.
    ranks: str | None

    def __str__(self) -> str:
        return f"group {quoted(self.name)}"

    @property
    def members(self) -> Sequence[int] | None:
        return _members(self.ranks)

    def rank_at(self, place: int | None) -> int | None:
        members = self.members or ()
        return members[place] if place is not None and 0 <= place < len(members) else None


@lru_cache(4096)
def _members(text: str | None) -> tuple[int, ...] | None:
    try:
        return tuple(map(int, json.loads(text or ""))) or None
    except (ValueError, TypeError, RecursionError):
        return None


class Pending(NamedTuple):
    """An operation that had not finished."""

    group: Group | None
    sequence: int | None
    operation: str | None = None
    name: str | None = None
    # A place in the group.
    peer: int | None = None
    tag: int | None = None
    bytes: int | None = None
    # Whether the rank waits for it, and whether it has begun, as opposed to being queued.
    blocks: bool = True
    has_begun: bool = True
    # Its device work was not seen, which a kill may also explain.
    is_inferred: bool = False
    # A probe, which waits as a receive does but takes nothing.
    only_looks: bool = False


class Position(NamedTuple):
    """The numbers of a rank's first and last collectives in a group."""

    first: int | None = None
    issued: int | None = None
    # Whether the last may only seem to have finished.
    is_doubtful: bool = False
    place: int | None = None
    size: int | None = None


@dataclass
class State:
    # Whether the trace ends where the rank did, and whether it also has no gap before that.
    is_final: bool = False
    is_whole: bool = False
    ended_early: bool = False
    is_dump: bool = False
    # The library whose first call the trace has.
    joined: str | None = None
    # The call with which it ended its communication.
    left_by: str | None = None
    # The innermost host event that never ended.
    inside: str | None = None
    pending: list[Pending] = field(default_factory=list)
    positions: dict[Group, Position] = field(default_factory=dict)
    # The positions in groups that a dump does not name.
    unnamed: list[int] = field(default_factory=list)

    @property
    def has_joined(self) -> bool:
        return self.joined is not None

    @property
    def has_all_messages(self) -> bool:
        return self.is_whole and self.has_joined
