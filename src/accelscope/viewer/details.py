"""Everything that the trace says of one event."""

import json
from typing import Any

import polars as pl

from accelscope.trace.schema import as_text
from accelscope.viewer.scene import Json, Scene
from accelscope.wording.units import size

_SITE = ["kind", "name", "host", "rank", "pid", "tid", "device", "stream"]
_SHOWN_ELSEWHERE = {"kind", "name", "start_ns", "duration_ns", "args"}
_LONGEST = 20_000


def details(scene: Scene, event: int) -> Json:
    spot, row = scene.spot(event), _row(scene, event)
    track = scene.placed.tracks[spot["track"]]
    fields = {
        name: _shown(name, value)
        for name, value in row.items()
        if value is not None and name not in _SHOWN_ELSEWHERE
    }
    return {
        "spot": spot,
        "name": (row["name"] or "")[:_LONGEST],
        "kind": row["kind"],
        "place": " · ".join(filter(None, [track.section, track.group, track.title])),
        "fields": list(fields.items()),
        "args": _arguments(row.get("args")),
    }


def _row(scene: Scene, event: int) -> dict[str, Any]:
    """Found by its values, as a source need not give its rows in the same order twice."""
    events = scene.events
    site = scene.placed.sites.row(int(events.site[event]), named=True)
    start, length = int(events.start[event]), int(events.end[event] - events.start[event])
    starting = scene.trace.scan().filter(pl.col("start_ns") == start)
    same = [pl.col(name).eq_missing(site[name]) for name in _SITE]
    same.append(pl.col("duration_ns").eq_missing(None if site["unfinished"] else length))
    rows = as_text(starting).collect().filter(same)
    twins = [
        twin
        for twin in scene.find(site["track"], start, site["name"])
        if events.end[twin] == events.end[event] and events.site[twin] == events.site[event]
    ]
    return rows.row(twins.index(event) % len(rows), named=True)


def _shown(column: str, value: object) -> str:
    """As text, since JavaScript's numbers cannot hold every id."""
    if isinstance(value, int) and column.endswith("address"):
        return hex(value)
    if isinstance(value, int) and column.endswith("bytes") and value >= 1024:
        return f"{value} ({size(value)})"
    return str(value)[:_LONGEST]


def _arguments(text: str | None) -> list[tuple[str, str]]:
    if not text:
        return []
    try:
        members = json.loads(text).items()
        return [
            (name, (value if isinstance(value, str) else json.dumps(value))[:_LONGEST])
            for name, value in members
        ]
    except (ValueError, AttributeError, RecursionError):
        return [("args", text[:_LONGEST])]
