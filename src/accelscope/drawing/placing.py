"""Every timed event in its place: on a track, and in a lane where it overlaps no other."""

from dataclasses import dataclass
from functools import cached_property
from math import ceil

import numpy as np
import polars as pl

from accelscope.analysis.arrays import LATEST, Array, sum_by
from accelscope.analysis.gathering import fingerprints
from accelscope.analysis.loops.interning import Interner
from accelscope.analysis.selectors import IS_CALL, IS_FRAME, IS_OPERATOR
from accelscope.analysis.spans import Spans, ordered
from accelscope.drawing import stacking
from accelscope.drawing.colours import CATEGORY
from accelscope.drawing.tracks import Track, keys_of, named, track_numbers
from accelscope.trace.data import TraceData
from accelscope.trace.schema import COLUMNS, conform

_SITE = ["kind", "role", "name", "domain", "host", "rank", "pid", "tid", "device", "stream"]
_START, _DURATION = pl.col("start_ns"), pl.col("duration_ns")


@dataclass
class Placement:
    """A track's events are in stacks, where any two are nested or apart, as Perfetto needs them.

    Each depth of each stack is a lane. An event that never ended lasts until `last_ns`.
    """

    tracks: list[Track]
    # A row for each track, for `tracks.track_numbers`.
    keys: pl.DataFrame
    # The `track`, `stack` and `depth` of each lane, in the order in which they are drawn.
    lanes: pl.DataFrame
    # What events share: the columns in _SITE, `unfinished`, `track` and `category`.
    sites: pl.DataFrame
    # Grouped by lane, and there in order of time.
    events: Spans
    # If asked for, each event's row in the order in which the trace's source gave them.
    rows: Array | None
    first_ns: int
    last_ns: int
    # The events that have no time, and so no place.
    untimed: int

    @cached_property
    def first_lanes(self) -> Array:
        """Track t has the lanes from first_lanes[t] up to first_lanes[t + 1]."""
        return np.searchsorted(self.lanes["track"].to_numpy(), np.arange(len(self.tracks) + 1))

    def lanes_of(self, track: int) -> range:
        return range(self.first_lanes[track], self.first_lanes[track + 1])

    def events_of(self, track: int) -> slice:
        return slice(*self.events.bounds[self.first_lanes[track : track + 2]].tolist())


def place(trace: TraceData, with_rows: bool = False, overrun: float = 0) -> Placement:
    """Events that never ended go on past `last_ns` by `overrun`, a share of the trace's length."""
    count = trace.source.select(pl.len()).collect().item()
    sites, columns = _gather(trace, count, with_rows)
    keys = keys_of(sites)
    sites = sites.with_columns(track=track_numbers(sites, keys), category=CATEGORY)
    start, end = columns["start"], columns["end"]
    first, last = (int(start.min()), int(end.max())) if len(start) else (0, 0)
    if sites["unfinished"].any():
        beyond = min(last + ceil(overrun * (last - first)), LATEST)
        end[sites["unfinished"].to_numpy()[columns["site"]]] = beyond
    del start, end
    inner = sites.select(IS_FRAME * 1 + IS_OPERATOR * 2 + IS_CALL * 3).to_series().to_numpy()
    bounds = ordered(columns, sites["track"].to_numpy(), len(keys), inner).bounds
    lanes, lane = _lanes(columns["start"], columns["end"], bounds)
    # Narrow keys get a radix sort.
    order = np.argsort(lane.astype(np.min_scalar_type(len(lanes))), kind="stable")
    for name in columns:
        columns[name] = columns[name].take(order)
    bounds = np.append(0, np.cumsum(sum_by(lane, 1, len(lanes))))
    events = Spans(columns["start"], columns["end"], columns["site"], bounds)
    tracks, rows = named(keys, trace.metadata), columns.get("row")
    return Placement(tracks, keys, lanes, sites, events, rows, first, last, count - len(events))


def _gather(trace: TraceData, room: int, with_rows: bool) -> tuple[pl.DataFrame, dict[str, Array]]:
    """The sites, and each timed event's start, end and site."""
    present = [name for name in _SITE if name in trace.source.collect_schema() or name == "kind"]
    numbers = {"start": _START, "end": _START + _DURATION.fill_null(0)}
    query = trace.scan()
    if with_rows:
        query, numbers["row"] = query.with_row_index("row"), pl.col("row").cast(pl.Int64)
    timed = (numbers["end"] >= _START) & (_START < LATEST)
    query = query.filter(timed).select(
        *present, unfinished=_DURATION.is_null().cast(pl.UInt8), **numbers
    )
    columns: dict[str, Array] = {name: np.empty(room, np.int64) for name in numbers}
    columns["site"] = np.empty(room, np.int32)
    parts = [pl.DataFrame(schema=query.collect_schema()).drop(list(numbers))]
    interner, filled = Interner(), 0
    for batch in query.collect_batches():
        rows = slice(filled, filled := filled + len(batch))
        repeating = batch.drop(list(numbers))
        columns["site"][rows], new = interner.numbers(fingerprints(repeating))
        if len(new):
            parts.append(repeating[new])
        for name in numbers:
            columns[name][rows] = batch[name].to_numpy()
    schema = {name: COLUMNS[name] for name in _SITE} | {"unfinished": pl.Boolean()}
    sites = conform(pl.concat(parts, rechunk=True).lazy(), schema).collect()
    return sites, {name: values[:filled] for name, values in columns.items()}


def _lanes(start: Array, end: Array, bounds: Array) -> tuple[pl.DataFrame, Array]:
    """The lanes, and each event's."""
    stack, depth, track, height = stacking.stack(start, end, bounds)
    first_lane = (np.cumsum(height) - height).astype(np.int32)
    of_lane = np.repeat(np.arange(len(height)), height)
    lanes = {
        "track": track[of_lane],
        "stack": of_lane,
        "depth": np.arange(len(of_lane)) - first_lane[of_lane],
    }
    return pl.DataFrame(lanes), first_lane[stack] + depth
