"""A lane's events as SVG shapes, or as shades if they are too many, with labels on the longest."""

from dataclasses import dataclass, field

import numpy as np
from markupsafe import Markup

from accelscope.analysis.arrays import Array
from accelscope.drawing.colours import CATEGORIES
from accelscope.drawing.density import Intervals, pixel_edges
from accelscope.drawing.placing import Placement
from accelscope.render.html.limits import MOST_LABEL_BYTES, MOST_SHAPES, fitted
from accelscope.wording.names import short_name, short_span
from accelscope.wording.units import duration

# Of a lane's SVG.
WIDTH = 1_000_000
_SHADES = 5
_MOST_COLUMNS = 4000
_MOST_LABELS = 3000
_NAME_BYTES = 120
_LABEL_MARKUP_BYTES = 85


@dataclass
class Label:
    # In percent.
    left: float
    width: float
    name: Markup
    lasted: str


@dataclass
class Lane:
    # Colour, opacity and SVG path.
    shapes: list[tuple[str, float, str]]
    is_shaded: bool
    labels: list[Label] = field(default_factory=list)


class Painter:
    def __init__(self, placed: Placement, begin: int, finish: int) -> None:
        self._events, self._sites = placed.events, placed.sites
        self._begin, self._finish = begin, finish
        self._category = placed.sites["category"].to_numpy()
        self._unfinished = placed.sites["unfinished"].to_numpy()

    def lanes(self, numbers: list[int], room: float) -> dict[int, Lane]:
        """What a sparse lane leaves of its share of shapes goes to the denser ones."""
        counts, left = np.diff(self._events.bounds), int(MOST_SHAPES * room)
        lanes: dict[int, Lane] = {}
        for number in sorted(numbers, key=counts.__getitem__):
            allowed = left // (len(numbers) - len(lanes))
            is_shaded = counts[number] > allowed
            shapes = self._shades(number, allowed) if is_shaded else self._boxes(number)
            lanes[number] = Lane(shapes, is_shaded)
            left -= min(counts[number], allowed)
        self._label(lanes, int(MOST_LABEL_BYTES * room))
        return lanes

    def _within(self, rows: slice | Array) -> tuple[Array, Array]:
        start, end = self._events.start[rows], self._events.end[rows]
        return start.clip(self._begin, self._finish), end.clip(self._begin, self._finish)

    def _across(self, times: Array) -> Array:
        shares: Array = (times - self._begin) / (self._finish - self._begin)
        return shares

    def _boxes(self, lane: int) -> list[tuple[str, float, str]]:
        rows = self._events.rows(lane)
        category = self._category[self._events.site[rows]].astype(int)
        return self._paths(*self._within(rows), category * _SHADES + _SHADES - 1)

    def _shades(self, lane: int, allowed: int) -> list[tuple[str, float, str]]:
        rows = self._events.rows(lane)
        count = min(allowed, _MOST_COLUMNS, self._finish - self._begin)
        edges = pixel_edges(self._begin, self._finish, count)
        columns = Intervals(*self._within(rows)).columns(edges)
        category = self._category[self._events.site[rows][columns.typical]].astype(int)
        shade = (np.rint(columns.filled * _SHADES).astype(int) - 1).clip(0)
        style = np.where(columns.typical < 0, -1, category * _SHADES + shade)
        firsts = np.flatnonzero(np.diff(style, prepend=-2))
        return self._paths(edges[firsts], edges[np.append(firsts[1:], count)], style[firsts])

    def _paths(self, start: Array, end: Array, style: Array) -> list[tuple[str, float, str]]:
        left, right = (np.rint(self._across(each) * WIDTH).astype(int) for each in (start, end))
        width, shapes = np.maximum(right - left, 1), []
        for each in np.unique(style[style >= 0]).tolist():
            boxes = zip(left[style == each].tolist(), width[style == each].tolist(), strict=True)
            path = "".join(f"M{x} 0h{w}v1h-{w}z" for x, w in boxes)
            shapes.append((CATEGORIES[each // _SHADES], (each % _SHADES + 1) / _SHADES, path))
        return shapes

    def _label(self, lanes: dict[int, Lane], room: int) -> None:
        rows = np.concatenate([self._longest(self._events.rows(lane)) for lane in lanes])
        start, end = self._within(rows)
        order = np.argsort(start - end, kind="stable")[:_MOST_LABELS]
        rows, left, right = rows[order], self._across(start[order]), self._across(end[order])
        sites = self._events.site[rows]
        names = self._sites["name"].gather(sites).to_list()
        shown = {name: fitted(short_span(short_name(name)), _NAME_BYTES) for name in set(names)}
        lane_of = np.searchsorted(self._events.bounds, rows, "right") - 1
        for index, (name, ns) in enumerate(zip(names, self._events.durations(rows), strict=True)):
            room -= 2 * len(shown[name].encode()) + _LABEL_MARKUP_BYTES
            if room < 0:
                return
            lasted = "unfinished" if self._unfinished[sites[index]] else duration(ns)
            place = 100 * left[index], 100 * (right[index] - left[index])
            lanes[lane_of[index]].labels.append(Label(*place, shown[name], lasted))

    def _longest(self, rows: slice) -> Array:
        lengths = self._events.durations(rows)
        if len(lengths) <= _MOST_LABELS:
            return np.arange(rows.start, rows.stop)
        longest: Array = rows.start + np.argpartition(-lengths, _MOST_LABELS)[:_MOST_LABELS]
        return longest
