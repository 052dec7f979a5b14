"""The device work that was launched inside each marker range.

Ranges may overlap without nesting, so this goes by their times, not by the tree of spans.
"""

import numpy as np
import polars as pl

from accelscope.analysis.arrays import Array, at, extreme_by, range_extremes, sum_by
from accelscope.analysis.caching import once_per_trace
from accelscope.analysis.lineage import descendants
from accelscope.analysis.loops.sweeps import trimmed
from accelscope.analysis.places import alike
from accelscope.analysis.selectors import IS_MARKER, has_role
from accelscope.analysis.timeline import Timeline, timeline
from accelscope.analysis.totals import largest_first
from accelscope.trace.data import TraceData
from accelscope.trace.kinds import Role


class _Ranges:
    """The host spans that each marker owns, as stretches of slots from `first` up to `stop`.

    The slots are the host's spans in order. With asyncio tasks they come a second time, sorted by
    task, and a task's marker has several stretches there: its task's spans, those of no task, and
    those of each task that descends from it.
    """

    def __init__(self, line: Timeline) -> None:
        host = line.host
        self.spans = np.flatnonzero(line.flags(IS_MARKER)[host.site]).astype(np.int32)
        stop = np.empty_like(self.spans)
        edges = np.searchsorted(self.spans, host.bounds.astype(np.int32))
        for family in np.flatnonzero(np.diff(edges)).tolist():
            rows, own = host.rows(family), slice(edges[family], edges[family + 1])
            stop[own] = rows.start + np.searchsorted(host.start[rows], host.end[self.spans[own]])
        self.first, self.stop = self.spans, np.maximum(self.spans, stop)
        self.marker = np.arange(len(self.spans), dtype=np.int32)
        self._by_task = np.empty(0, np.int64)
        self._line = line
        task_of = line.numbers(pl.when(pl.col("task").is_not_null()).then(alike("task"))) + 1
        if task_of.any():
            self._separate_tasks(task_of[host.site].astype(np.int64))

    def _separate_tasks(self, task: Array) -> None:
        count = len(task)
        self._by_task = np.argsort(task, kind="stable")
        keys = task[self._by_task] * (count + 1) + self._by_task
        own = task[self.spans]
        tasked = np.flatnonzero(own)

        ancestor, descendant = descendants(self._line, task, self.spans[tasked], self.stop[tasked])
        further = np.append(tasked, tasked[ancestor])
        further_task = np.append(np.zeros(len(tasked), np.int64), descendant)

        def moved(edge: Array) -> Array:
            of_task = count + np.searchsorted(keys, own * (count + 1) + edge)
            of_further = count + np.searchsorted(keys, further_task * (count + 1) + edge[further])
            return np.append(np.where(own > 0, of_task, edge), of_further).astype(np.int32)

        self.first, self.stop = moved(self.first), moved(self.stop)
        self.marker = np.append(self.marker, further)

    def count_once(self, group: Array) -> None:
        """Takes from each marker what an earlier one of its group owns too."""
        if len(self._by_task):
            order = np.argsort(self.first, kind="stable")
            self.first, self.stop, self.marker = (
                self.first[order],
                self.stop[order],
                self.marker[order],
            )
        self.first = trimmed(self.first, self.stop, group[self.marker])

    def sums(self, values: Array | int, origin: Array | None = None) -> Array:
        """For each marker, the sum over the work whose origin it owns."""
        if not len(self.spans):
            return np.empty(0, np.int64)
        origin = self._line.origin if origin is None else origin
        running = self._slots(sum_by(origin, values, len(self._line.host)))
        np.cumsum(running, out=running)
        owned = at(running, self.stop - 1, 0)
        owned -= at(running, self.first - 1, 0)
        return sum_by(self.marker, owned, len(self.spans)) if len(self._by_task) else owned

    def extremes(self, pick: np.ufunc, values: Array) -> Array:
        slots = self._slots(extreme_by(pick, self._line.origin, values, len(self._line.host)))
        stretches = range_extremes(pick, slots, self.first, self.stop)
        return extreme_by(pick, self.marker, stretches, len(self.spans))

    def owned_by(self, markers: Array) -> Array:
        """For each host span, whether one of the chosen markers owns it."""
        count, chosen = len(self._line.host), markers[self.marker]
        edges = sum_by(self.first[chosen], 1, 2 * count + 1)
        edges -= sum_by(self.stop[chosen], 1, 2 * count + 1)
        slots: Array = np.cumsum(edges) > 0
        slots[self._by_task] |= slots[count : count + len(self._by_task)]
        return slots[:count]

    def _slots(self, by_span: Array) -> Array:
        return np.append(by_span, by_span[self._by_task]) if len(self._by_task) else by_span


def _replayed(line: Timeline, ranges: _Ranges, group: Array, values: Array | int) -> Array:
    """For each marker, the sum over work captured in it, and replayed outside its group."""
    captured = np.where(line.author != line.origin, line.author, -1)
    sums = ranges.sums(values, captured)
    replays = ranges.sums(1, np.where(captured >= 0, line.origin, -1))
    for both in np.intersect1d(group[sums > 0], group[replays > 0]):
        members = group == both
        is_counted = at(ranges.owned_by(members), line.origin, False)
        sums[members] = ranges.sums(values, np.where(is_counted, -1, captured))[members]
    return sums


@once_per_trace
def markers(trace: TraceData) -> pl.DataFrame:
    """Host and device time by marker. Work in several ranges of one name counts once."""
    line = timeline(trace)
    launched = device_ns = np.zeros(len(line.sites), np.int64)
    if line.flags(IS_MARKER).any() and (line.origin >= 0).any():
        ranges = _Ranges(line)
        site = line.host.site[ranges.spans]
        group = line.numbers(alike("name", "domain"))[site]
        ranges.count_once(group)
        launched = sum_by(site, ranges.sums(1), len(line.sites))
        device_ns = sum_by(site, ranges.sums(line.work.durations()), len(line.sites))
        if line.author is not line.origin:
            # What was captured in a step, and replayed in later ones, is not that step's.
            chosen = ~line.flags(has_role(Role.STEP))[site]
            site = np.where(chosen, site, -1)
            launched += sum_by(site, _replayed(line, ranges, group, 1), len(line.sites))
            replayed_ns = _replayed(line, ranges, group, line.work.durations())
            device_ns += sum_by(site, replayed_ns, len(line.sites))
    table = (
        line.totals.with_columns(launched=launched, device_ns=device_ns)
        .filter(IS_MARKER)
        .group_by("name", "domain")
        .agg(
            pl.col("count").sum(),
            pl.col("total_ns").sum().alias("host_ns"),
            pl.col("launched", "device_ns").sum(),
            pl.col("role").max(),
        )
    )
    return largest_first(table, "device_ns")


@once_per_trace
def marker_ranges(trace: TraceData) -> pl.DataFrame:
    """Every range, with the extent on the device of the work that was launched inside it."""
    line = timeline(trace)
    ranges, work = _Ranges(line), line.work
    if_launched = pl.when(pl.col("launched") > 0).then
    columns = ["name", "domain", "host", "rank", "pid", "tid", "unfinished"]
    return (
        line.describe(line.host.site[ranges.spans], *columns)
        .with_columns(
            start_ns=line.host.start[ranges.spans],
            duration_ns=pl.when(~pl.col("unfinished")).then(
                pl.Series(line.host.durations(ranges.spans))
            ),
            launched=ranges.sums(1),
            device_ns=ranges.sums(work.durations()),
        )
        .with_columns(
            device_start_ns=if_launched(pl.Series(ranges.extremes(np.minimum, work.start))),
            device_end_ns=if_launched(pl.Series(ranges.extremes(np.maximum, work.end))),
        )
        .drop("unfinished")
        .sort("start_ns", maintain_order=True)
    )
