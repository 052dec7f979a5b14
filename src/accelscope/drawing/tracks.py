"""Which track each event belongs on, and what the tracks and their groups are called."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum, auto
from itertools import product
from typing import Any

import polars as pl

from accelscope.analysis.selectors import IS_FRAME, IS_INFERRED_STEP, IS_WORK, of_kind
from accelscope.trace.kinds import Kind
from accelscope.trace.metadata import Metadata


class Part(StrEnum):
    """Which of a stream's or thread's events a track holds, in the order in which they show."""

    WORK = auto()
    LAYERS = auto()
    RANGES = auto()
    WAITS = auto()
    STEPS = auto()
    CALLS = auto()
    FRAMES = auto()
    OTHER = auto()
    ALLOCATIONS = auto()
    COUNTER = auto()


@dataclass(frozen=True)
class Track:
    # Titles, outermost first: "Rank 3" (None if there is but one), "Device 0", "Stream 7".
    section: str | None
    group: str
    title: str
    part: Part
    host: str | None
    rank: int | None
    # None on a host's track.
    device: int | None
    pid: int | None
    # A stream on a device, and else a thread.
    line: int | None


_ON_DEVICE = pl.col("device").is_not_null()
_PART = (
    pl.when(of_kind(Kind.COUNTER))
    .then(pl.lit(Part.COUNTER.value))
    .when(of_kind(Kind.MEMORY))
    .then(pl.lit(Part.ALLOCATIONS.value))
    .when(IS_FRAME)
    .then(pl.lit(Part.FRAMES.value))
    # These begin and end in the middle of other events.
    .when(IS_INFERRED_STEP)
    .then(pl.lit(Part.STEPS.value))
    .when(~_ON_DEVICE)
    .then(pl.lit(Part.CALLS.value))
    .when(IS_WORK)
    .then(pl.lit(Part.WORK.value))
    .when(of_kind(Kind.LAYER))
    .then(pl.lit(Part.LAYERS.value))
    .when(of_kind(Kind.MARKER))
    .then(pl.lit(Part.RANGES.value))
    .when(of_kind(Kind.SYNC))
    .then(pl.lit(Part.WAITS.value))
    .otherwise(pl.lit(Part.OTHER.value))
)
# Events, or sites, that agree in these are on one track.
KEYS = {
    "rank": pl.col("rank"),
    "host": pl.col("host").cast(pl.String),
    "device": pl.col("device"),
    "pid": pl.col("pid"),
    "line": pl.when(~of_kind(Kind.COUNTER, Kind.MEMORY)).then(
        pl.when(_ON_DEVICE).then("stream").otherwise("tid")
    ),
    "part": _PART.cast(pl.Enum([part.value for part in Part])),
    "counter": pl.when(of_kind(Kind.COUNTER)).then(pl.col("name").cast(pl.String)),
}
_SUFFIXES = {Part.LAYERS: "layers", Part.RANGES: "ranges", Part.WAITS: "waits"}
_SUFFIXES |= {Part.STEPS: "steps", Part.FRAMES: "Python", Part.OTHER: "other"}


def keys_of(sites: pl.DataFrame) -> pl.DataFrame:
    """A row of keys for each track of these sites: by rank, devices before processes."""
    pid, line = pl.col("pid"), pl.col("line")
    # Negative ids stand for text, and are seldom the program's own threads.
    order = ["rank", "host", "device", pid < 0, pid.abs(), line < 0, line.abs(), "part", "counter"]
    return sites.select(**KEYS).unique().sort(order, nulls_last=True)


def track_numbers(sites: pl.DataFrame, keys: pl.DataFrame) -> pl.Series:
    """For each site or event, its row of `keys`, or -1."""
    numbered = keys.with_columns(track=pl.int_range(pl.len(), dtype=pl.Int32))
    joined = sites.select(**KEYS).join(
        numbered, on=list(KEYS), how="left", nulls_equal=True, maintain_order="left"
    )
    return joined["track"].fill_null(-1)


def named(keys: pl.DataFrame, metadata: Metadata) -> list[Track]:
    names = _Names(metadata)
    several = {column: keys[column].n_unique() > 1 for column in ("rank", "host")}
    users = Counter(keys.select("host", "rank", "device", "pid").unique().drop("pid").rows())
    tracks = []
    for rank, host, device, pid, line, part_name, counter in keys.iter_rows():
        part, place = Part(part_name), (host, rank, pid)
        section = [f"Rank {rank}"] if several["rank"] and rank is not None else []
        section += [host] if several["host"] and host is not None else []
        if device is None:
            group = names.title("Process", "pid", pid, place)
            title = names.title("Thread", "tid", line, place)
        else:
            group = names.device(host, rank, device)
            title = names.title("Stream", "stream", line, place)
        if part is Part.COUNTER:
            title = counter or "Counter"
        elif part is Part.ALLOCATIONS:
            title = "Allocations"
        elif part in _SUFFIXES:
            title = _SUFFIXES[part].capitalize() if line is None else f"{title} {_SUFFIXES[part]}"
        if device is not None and pid is not None and users[host, rank, device] > 1:
            title += f" (process {pid})"
        heading = " · ".join(section) or None
        tracks.append(Track(heading, group, title, part, host, rank, device, pid, line))
    return tracks


class _Names:
    """The footer's names. Where one gives no host, rank or process, it holds for any."""

    def __init__(self, metadata: Metadata) -> None:
        self._ids = {(t.column, t.id, t.host, t.rank, t.pid): t.name for t in metadata.tracks}
        self._devices = {(d.device, d.host, d.rank): d.name for d in metadata.devices}

    def title(self, noun: str, column: str, number: int | None, place: tuple[object, ...]) -> str:
        if number is None:
            return noun
        name = _first(self._ids, (column, number), place).strip()
        if not name:
            return f"{noun} {number}" if number >= 0 else f"Unnamed {noun.lower()}"
        if name.lower().startswith(f"{noun.lower()} "):
            return name[0].upper() + name[1:]
        return name if number < 0 or column == "stream" else f"{noun} {number} ({name})"

    def device(self, host: str | None, rank: int | None, number: int) -> str:
        name = _first(self._devices, (number,), (host, rank))
        return f"Device {number} · {name}" if name else f"Device {number}"


def _first(names: Mapping[Any, str | None], key: tuple[Any, ...], place: tuple[Any, ...]) -> str:
    if not names:
        return ""
    choices = product(*((value, None) for value in place))
    return next((name for where in choices if (name := names.get((*key, *where)))), "")
