"""The timeline of one stretch: which tracks and lanes it has room for, and what they hold."""

from dataclasses import dataclass, field

import numpy as np
import polars as pl

from accelscope.analysis.arrays import EARLIEST, LATEST
from accelscope.drawing.colours import CATEGORIES
from accelscope.drawing.density import Intervals, pixel_edges
from accelscope.drawing.placing import Placement, place
from accelscope.drawing.tracks import Part
from accelscope.render.html.charts import outline
from accelscope.render.html.lanes import Lane, Painter
from accelscope.render.html.panels import Panel
from accelscope.render.html.stretch import typical_stretch
from accelscope.trace.data import TraceData
from accelscope.wording.units import counted, duration

_MOST_TRACKS = 24
_MOST_LANES = 72
_DEEPEST = 12
# Of the tracks that only accompany a device's work.
_MINOR_PARTS, _DEEPEST_MINOR = [Part.WAITS.value, Part.OTHER.value], 3
_MOST_GAUGES = 8
_GAUGE_COLUMNS = 500


@dataclass
class Group:
    """A device or a process."""

    title: str
    # How busy a device is, as an SVG path.
    busy: str | None = None
    tracks: list[tuple[str, list[Lane]]] = field(default_factory=list)


@dataclass
class Timeline:
    groups: list[Group]
    length_ns: int
    legend: list[str]
    # The time that the full width stands for, which timelines that are compared share.
    scale_ns: int


def timeline_panels(trace: TraceData, room: float) -> list[Panel]:
    """`room` is its share of what a page allows."""
    stretch = typical_stretch(trace)
    placed = place(stretch.of(trace))
    begin = placed.first_ns if stretch.begin == EARLIEST else stretch.begin
    finish = placed.last_ns if stretch.finish == LATEST else stretch.finish
    if not len(placed.events) or finish <= begin:
        return []
    chosen = _chosen_lanes(placed, begin, finish)
    painter = Painter(placed, begin, finish)
    lanes = painter.lanes([lane for own in chosen.values() for lane in own], room)
    groups: dict[tuple[object, ...], Group] = {}
    for number, own in sorted(chosen.items()):
        track = placed.tracks[number]
        key = track.section, track.group
        if key not in groups:
            groups[key] = Group(" · ".join(filter(None, key)))
            if len(groups) <= _MOST_GAUGES:
                groups[key].busy = _busy(placed, key, begin, finish)
        groups[key].tracks.append((track.title, [lanes[lane] for lane in own]))
    used = {colour for lane in lanes.values() for colour, _, _ in lane.shapes}
    legend = [name for name in CATEGORIES if name in used]
    drawn = Timeline(list(groups.values()), finish - begin, legend, finish - begin)
    title = f"Timeline of {stretch.title}: {duration(finish - begin)}"
    return [Panel(title, [drawn, *_remarks(placed, lanes)], is_wide=True)]


def _chosen_lanes(placed: Placement, begin: int, finish: int) -> dict[int, list[int]]:
    """By track. Devices' work and hosts' calls take turns, each kind with its busiest first."""
    events = placed.events
    lengths = events.end.clip(begin, finish) - events.start.clip(begin, finish)
    lanes = placed.lanes.with_row_index("lane").with_columns(
        count=np.diff(events.bounds), ns=np.add.reduceat(lengths, events.bounds[:-1])
    )
    parts = pl.Series([track.part.value for track in placed.tracks])
    part, count, ns = pl.col("part"), pl.col("count"), pl.col("ns")
    # The outer frames of Python last throughout, and would leave no room for those that tell.
    is_backdrop = (part == Part.FRAMES.value) & (count == 1) & (ns == finish - begin)
    deepest = pl.when(part.first().is_in(_MINOR_PARTS)).then(_DEEPEST_MINOR).otherwise(_DEEPEST)
    tracks = (
        lanes.with_columns(part=parts.gather(lanes["track"]))
        .filter(
            ~is_backdrop
            | (pl.col("lane") == pl.col("lane").filter(is_backdrop).max().over("track"))
        )
        .group_by("track", "part")
        .agg(pl.col("lane").head(deepest), ns.max(), count.sum())
        .sort((count > 1), ns, -pl.col("track"), descending=True)
        .with_columns(turn=pl.int_range(pl.len()).over("part"))
        .sort(~part.is_in([Part.WORK.value, Part.CALLS.value]) * 4 + pl.col("turn"), "track")
        .head(_MOST_TRACKS)
    )
    own = dict(tracks.select("track", "lane").rows())
    depth = _DEEPEST
    while sum(min(len(each), depth) for each in own.values()) > _MOST_LANES:
        depth -= 1
    return {track: each[:depth] for track, each in own.items()}


def _busy(placed: Placement, group: tuple[object, ...], begin: int, finish: int) -> str | None:
    rows = [
        placed.events_of(number)
        for number, track in enumerate(placed.tracks)
        if track.part is Part.WORK and (track.section, track.group) == group
    ]
    if not rows:
        return None
    start, end = (
        np.concatenate([times[own] for own in rows])
        for times in (placed.events.start, placed.events.end)
    )
    edges = pixel_edges(begin, finish, min(_GAUGE_COLUMNS, finish - begin))
    return outline(Intervals.union(start, end).covered(edges) / np.diff(edges))


def _remarks(placed: Placement, lanes: dict[int, Lane]) -> list[str]:
    counts = np.diff(placed.events.bounds)
    said = []
    if (named := sum(len(lane.labels) for lane in lanes.values())) < counts[list(lanes)].sum():
        said += [f"The {named:,} longest of {len(placed.events):,} events have their names."]
    if any(lane.is_shaded for lane in lanes.values()):
        said += ["Where events are too many to draw singly, shade shows how full a lane is."]
    if left := len(placed.events) - counts[list(lanes)].sum():
        said += [f"Not drawn: {counted(left, 'event')} in further tracks or levels."]
    return [" ".join([*said, "accelscope view shows every one."])] if said else []
