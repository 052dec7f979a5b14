"""How full each column of pixels is, in a time that does not grow with the number of events."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from accelscope.analysis.arrays import Array


@dataclass
class Columns:
    """What a lane has between each pair of edges."""

    # For each edge, how many events start before it.
    before: Array
    # The share of the time that is covered.
    filled: Array
    # The event at the middle of that time, or -1 where there is not even an instant.
    typical: Array


@dataclass
class Intervals:
    """Stretches of time that are in order and do not overlap, such as a lane's events."""

    start: Array
    end: Array

    @classmethod
    def union(cls, start: Array, end: Array) -> Self:
        """The time that any of these stretches covers."""
        if not len(start) or (start[1:] >= end[:-1]).all():
            return cls(start, end)
        order = np.argsort(start, kind="stable")
        start, reached = start[order], np.maximum.accumulate(end[order])
        is_apart = start[1:] > reached[:-1]
        return cls(start[np.append(True, is_apart)], reached[np.append(is_apart, True)])

    @cached_property
    def _sums(self) -> Array:
        """The time in the first n stretches."""
        sums = np.zeros(len(self.start) + 1, np.int64)
        np.subtract(self.end, self.start, out=sums[1:])
        return np.cumsum(sums, out=sums)

    def covered(self, edges: Array) -> Array:
        """The nanoseconds that are covered between each pair of edges."""
        if not len(self.start):
            return np.zeros(len(edges) - 1, np.int64)
        before = np.searchsorted(self.start, edges)
        return np.diff(self._sums[before] - self._overhang(before, edges))

    def columns(self, edges: Array) -> Columns:
        before = np.searchsorted(self.start, edges)
        if not len(self.start):
            return Columns(before, np.zeros(len(edges) - 1), np.full(len(edges) - 1, -1))
        overhang = self._overhang(before, edges)
        until = self._sums[before] - overhang
        covered = np.diff(until)
        first, last = before[:-1] - (overhang[:-1] > 0), before[1:] - 1
        middle = np.searchsorted(self._sums, until[:-1] + covered // 2, side="right") - 1
        typical = np.where(first <= last, np.clip(middle, first, last), -1)
        return Columns(before, covered / np.maximum(np.diff(edges), 1), typical)

    def _overhang(self, before: Array, edges: Array) -> Array:
        """How far the last stretch that starts before each edge reaches past it."""
        overhang: Array = np.maximum(self.end[before - 1] - edges, 0) * (before > 0)
        return overhang


def pixel_edges(begin: int, finish: int, width: int) -> Array:
    """The times at which `width` columns meet."""
    return begin + np.rint(np.linspace(0, finish - begin, width + 1)).astype(np.int64)


def peaks(times: Array, values: Array, edges: Array) -> Array:
    """The highest that a level stands between each pair of edges; NaN before its first reading."""
    before = np.searchsorted(times, edges)
    highest = np.where(before[:-1] > 0, values[before[:-1] - 1], np.nan)
    changing = np.flatnonzero(np.diff(before))
    if len(changing):
        inside = np.fmax.reduceat(values[: before[-1]], before[changing])
        highest[changing] = np.fmax(highest[changing], inside)
    return highest
