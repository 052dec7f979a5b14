"""One dump's content as plain rows."""

import json
import re
from dataclasses import dataclass
from functools import lru_cache
from math import prod
from pathlib import Path
from typing import Any, NamedTuple

import polars as pl

from accelscope.readers.flight_recorder import rank_in_name
from accelscope.readers.protocol import Wanted

Json = dict[str, Any]

_DEFAULT_GROUP = "0"
_MOST_DIMENSIONS = 64
_CALLS = pl.Schema(
    {
        "name": pl.String,
        "group": pl.String,
        "number": pl.Int64,
        "is_p2p": pl.Boolean,
        "start_ns": pl.Int64,
        "duration_ms": pl.Float64,
        "completed": pl.Boolean,
        "retired": pl.Boolean,
        "last_completed": pl.Int64,
        "elements_in": pl.Int64,
        "elements_out": pl.Int64,
        "element_type": pl.String,
        "args": pl.String,
    }
)


class _Members(NamedTuple):
    places: dict[int, int]
    text: str


@dataclass
class Dump:
    rank: int | None
    calls: pl.DataFrame
    # A group's name, size, this rank's place, and the members.
    groups: list[tuple[str, int, int | None, str]]
    # A group's name, and the number of the rank's last collective in it. Either may be unknown.
    positions: list[tuple[str | None, int | None]]


def dump_of(content: Json, path: Path, wanted: Wanted) -> Dump:
    entries, statuses = content.get("entries", []), content.get("pg_status", {})
    listed = {name: _members(str(it["ranks"])) for name, it in content.get("pg_config", {}).items()}
    # Gloo lists its groups with no name.
    groups = {name: members for name, members in listed.items() if name and members.places}
    rank = _rank(path, list(groups.values()))
    reached = {key: int(it.get("last_completed_collective", -1)) for key, it in statuses.items()}
    rows = [_row(entry, reached, wanted) for entry in entries]
    columns = zip(*rows, strict=True) if rows else [()] * len(_CALLS)
    calls = pl.DataFrame(dict(zip(_CALLS, columns, strict=True)), _CALLS)
    # A dump knows a group with no entry by a local id alone. Every rank is in the default group.
    seen = {str(entry.get("pg_id")) for entry in entries}
    unnamed = [it["last_enqueued_collective"] for key, it in statuses.items() if key not in seen]
    return Dump(
        rank,
        calls,
        [
            (name, len(it.places), None if rank is None else it.places.get(rank), it.text)
            for name, it in groups.items()
        ],
        [(_DEFAULT_GROUP, None), *((None, max(-1, min(int(it), 1 << 62))) for it in unnamed)],
    )


@lru_cache(256)
def _members(text: str) -> _Members:
    ranks = [int(rank) for rank in re.findall(r"\d{1,9}", text)]
    places = {rank: place for place, rank in enumerate(ranks)}
    return _Members(places, json.dumps(ranks, separators=(",", ":")))


def _rank(path: Path, groups: list[_Members]) -> int | None:
    """A dump does not state its rank, but lists only groups that it is in."""
    smallest = min((it.places for it in groups), key=len, default={})
    possible = [rank for rank in smallest if all(rank in it.places for it in groups)]
    if len(possible) == 1:
        return possible[0]
    named = rank_in_name(path)
    return named if not possible or named in possible else None


def _row(entry: Json, reached: dict[str, int], wanted: Wanted) -> tuple[object, ...]:
    is_p2p = entry.get("is_p2p", False)
    types = entry.get("input_dtypes") or entry.get("output_dtypes") or [None]
    return (
        entry["profiling_name"],
        str(entry["process_group"][0] if "process_group" in entry else entry["pg_id"]),
        entry.get("p2p_seq_id" if is_p2p else "collective_seq_id", entry.get("seq_id")),
        is_p2p,
        entry.get("time_created_ns"),
        entry.get("duration_ms"),
        entry["state"] == "completed",
        entry.get("retired", False),
        reached.get(str(entry.get("pg_id"))),
        _elements(entry.get("input_sizes", ())),
        _elements(entry.get("output_sizes", ())),
        types[0],
        json.dumps(entry) if wanted.args else None,
    )


def _elements(shapes: list[list[int]]) -> int:
    total = 0
    for shape in shapes:
        if len(shape) > _MOST_DIMENSIONS:
            raise ValueError(f"a tensor has more than {_MOST_DIMENSIONS} dimensions")
        total += prod(map(int, shape))
    return total
