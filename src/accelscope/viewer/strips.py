"""What one row of the screen shows: boxes for wide events, and a byte a pixel for the rest."""

from base64 import b64encode

import numpy as np

from accelscope.analysis.arrays import Array
from accelscope.drawing.density import Intervals, peaks
from accelscope.viewer.levels import Level
from accelscope.viewer.scene import Json, Scene
from accelscope.viewer.searching import Matches

# A style is a category's index, plus these.
_UNFINISHED = 16
_UNMATCHED = 32
_NARROWEST_BOX = 3


def lane_strip(scene: Scene, lane: int, edges: Array, matches: Matches | None) -> Json:
    intervals, first = scene.lane(lane), scene.events.rows(lane).start
    columns = intervals.columns(edges)
    shown = np.flatnonzero(columns.typical >= 0)
    if not len(shown):
        return {}
    typical = columns.typical[shown]
    least = _NARROWEST_BOX * (int(edges[-1]) - int(edges[0])) / (len(edges) - 1)
    is_wide = intervals.end[typical] - intervals.start[typical] >= least
    # A wide event fills a whole pixel somewhere, and is the typical one there.
    boxes = np.unique(typical[is_wide]) + first
    narrow, strip = shown[~is_wide], dict[str, object]()
    shared = _beside_boxes(scene, columns.before + first, shown[is_wide], least)
    pixels = np.append(narrow, shared[0])
    if len(pixels):
        shade, style = np.zeros((2, len(edges) - 1), np.uint8)
        shade[pixels] = np.maximum(np.rint(columns.filled[pixels] * 255), 1)
        style[pixels] = _styles(scene, np.append(typical[~is_wide] + first, shared[1]), None)
        if matches:
            style[~matches.any_among(columns.before + first, columns.typical + first)] |= _UNMATCHED
        strip |= {"shade": _packed(shade), "style": _packed(style)}
    if len(boxes):
        sites, label_of = np.unique(scene.events.site[boxes], return_inverse=True)
        strip["labels"] = [scene.label(site) for site in sites.tolist()]
        times = (column[boxes] - scene.origin for column in (scene.events.start, scene.events.end))
        strip["boxes"] = np.column_stack(
            [boxes, *times, label_of, _styles(scene, boxes, matches)]
        ).tolist()
    return strip


def busy_strip(scene: Scene, tracks: tuple[int, ...], edges: Array) -> Json:
    """The share of each pixel's time that each tier, with those before it, keeps busy."""
    return {"tiers": {name: shares(busy, edges) for name, busy in scene.busy(tracks).items()}}


def level_strip(level: Level, edges: Array) -> Json:
    highest = peaks(level.times, level.values, edges)
    return {"values": _packed(highest.astype("<f8"))}


def shares(intervals: Intervals, edges: Array) -> str:
    """Rounded up, so that nothing vanishes."""
    # Zoomed far in, a pixel may lie within one nanosecond, and then stands for all of it.
    distinct = np.unique(np.append(edges, edges[-1] + 1))
    share = intervals.covered(distinct) / np.diff(distinct)
    return _packed(np.ceil(share[np.searchsorted(distinct, edges[:-1])] * 255).astype(np.uint8))


def _beside_boxes(scene: Scene, before: Array, pixels: Array, least: float) -> tuple[Array, Array]:
    """Those of these pixels in which a short event starts too, and such an event for each."""
    pixels = pixels[before[pixels + 1] > before[pixels]]
    # Only the last to start in a pixel can be wide, so the first is short if any is.
    events = before[pixels]
    is_short = scene.events.durations(events) < least
    return pixels[is_short], events[is_short]


def _styles(scene: Scene, events: Array, matches: Matches | None) -> Array:
    site = scene.events.site[events]
    styles: Array = scene.category[site] + scene.unfinished[site] * _UNFINISHED
    return styles + ~matches.of_site[site] * _UNMATCHED if matches else styles


def _packed(values: Array) -> str:
    return b64encode(values.tobytes()).decode()
