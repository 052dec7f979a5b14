"""Perfetto's protobuf: track descriptors, interned names, and a packet for each begin and end."""

from collections.abc import Iterator
from typing import IO

import numpy as np
import polars as pl

from accelscope.analysis.arrays import Array
from accelscope.drawing.tracks import Part
from accelscope.readers.ahead import map_ahead
from accelscope.render.export import packets
from accelscope.render.export.layout import Layout
from accelscope.render.export.text import Forms, joined
from accelscope.trace.kinds import Kind

# The numbers of fields: of Trace, TracePacket, TrackDescriptor and InternedData.
_PACKET = 1
_SEQUENCE, _INTERNED, _SEQUENCE_FLAGS, _DESCRIPTOR = 10, 12, 13, 60
_UUID, _NAME, _PARENT, _COUNTER, _CHILD_ORDERING, _ORDER = 1, 2, 5, 8, 11, 12
_CATEGORIES, _EVENT_NAMES, _ANNOTATION_NAMES = 1, 2, 3
_STATE_CLEARED, _EXPLICIT = 1, 3

_ENDS_AT_ONCE = 1 << 18
_NAMES_AT_ONCE = 64
# A slice, or its track, says these.
_SHOWN = ["name", "start_ns", "duration_ns", "host", "rank", "pid", "tid", "device", "stream"]


def write(layout: Layout, file: IO[bytes]) -> None:
    """Perfetto sorts packets by time, and keeps the file's order among those of one moment.

    So all ends come first, and a begin comes after any that encloses it and starts with it.
    """
    encoder = _Encoder(layout)
    file.write(b"".join(_preamble(layout, encoder.names)))
    for first in range(0, len(layout.rows), _ENDS_AT_ONCE):
        file.write(encoder.ends(np.arange(first, min(first + _ENDS_AT_ONCE, len(layout.rows)))))
    held = []
    for encoded, tied in map_ahead(lambda batch: encoder.begins(*batch), layout.batches()):
        file.write(encoded)
        held.append(tied)
    if held:
        # Places are in order of depth within a stack.
        for tied in pl.concat(held).sort("event").iter_slices():
            file.write(encoder.encode(tied))


class _Encoder:
    def __init__(self, layout: Layout) -> None:
        self._layout = layout
        self._events, sites = layout.placement.events, layout.placement.sites
        names = sites["name"].cast(pl.String).fill_null("")
        self.names = names.unique().sort()
        self._name_of = names.rank("dense").cast(pl.Int64).to_numpy()
        self._category_of = sites["kind"].to_physical().cast(pl.Int64).to_numpy() + 1
        self._is_reading = (sites["kind"] == Kind.COUNTER.value).to_numpy()
        self._is_open = sites["unfinished"].to_numpy()
        self._is_tied = _starts_with_its_parent(layout)
        self._flows = np.searchsorted(layout.launches, np.arange(len(self._events) + 1))
        self._flow_into = np.zeros(len(self._events), np.int64)
        self._flow_into[layout.launched] = np.arange(len(layout.launched)) + 1
        # A timestamp has no sign.
        self._shift = max(-layout.placement.first_ns, 0)

    def ends(self, event: Array) -> memoryview:
        site = self._events.site[event]
        lasts = (self._events.durations(event) > 0) & ~self._is_open[site]
        event = event[lasts & ~self._is_reading[site]]
        return packets.ends(self._events.end[event] + self._shift, self._tracks(event))

    def begins(self, events: pl.DataFrame, event: Array) -> tuple[memoryview, pl.DataFrame]:
        """Their packets; and those that must wait for the end, ready for `encode`."""
        # A counter's track takes nothing but numbers.
        is_blank = pl.col("value").is_null() & pl.col("kind").eq_missing(Kind.COUNTER.value)
        events = events.with_columns(event=event).filter(pl.col("event") >= 0, ~is_blank)
        is_tied = pl.Series(self._is_tied[events["event"].to_numpy()])
        return self.encode(events.filter(~is_tied)), events.filter(is_tied)

    def encode(self, events: pl.DataFrame) -> memoryview:
        if events.is_empty():
            return memoryview(b"")
        event, forms = events["event"].to_numpy(), Forms(events.drop("event", *_SHOWN))
        shared, varying = forms.members(["kind"])
        opening = forms.piece("{", forms.first_member(), *shared)
        arguments, ends = joined([opening, *varying, forms.piece("}")], self._layout.buffers)
        site = self._events.site[event]
        lasts = (self._events.durations(event) > 0) | self._is_open[site]
        form = np.where(lasts, packets.SLICE_BEGIN, packets.INSTANT)
        fields = [
            np.where(self._is_reading[site], packets.COUNTER, form),
            self._events.start[event] + self._shift,
            self._tracks(event),
            self._name_of[site],
            self._category_of[site],
            self._flows[event] + 1,
            self._flows[event + 1] + 1,
            self._flow_into[event],
            events["value"].fill_null(0).to_numpy().view(np.int64),
            np.diff(ends, prepend=0),
        ]
        return packets.begins(np.array(fields, np.int64), arguments, self._layout.buffers)

    def _tracks(self, event: Array) -> Array:
        return self._layout.stack_of[event].astype(np.int64) + len(self._layout.groups) + 1


def _starts_with_its_parent(layout: Layout) -> Array:
    events = layout.placement.events
    tied = np.zeros(len(events), bool)
    for lane in np.flatnonzero(layout.placement.lanes["depth"].to_numpy()).tolist():
        own, above = events.start[events.rows(lane)], events.start[events.rows(lane - 1)]
        tied[events.rows(lane)] = above[np.searchsorted(above, own, "right") - 1] == own
    return tied


def _preamble(layout: Layout, names: pl.Series) -> Iterator[bytes]:
    yield _packet(_field(_SEQUENCE_FLAGS, _STATE_CLEARED))
    interned = {_CATEGORIES: list(Kind), _EVENT_NAMES: names.to_list(), _ANNOTATION_NAMES: ["args"]}
    for table, texts in interned.items():
        entries = [_field(table, _field(1, n) + _field(2, text)) for n, text in enumerate(texts, 1)]
        for first in range(0, len(entries), _NAMES_AT_ONCE):
            yield _packet(_field(_INTERNED, b"".join(entries[first : first + _NAMES_AT_ONCE])))
    for uuid, title in enumerate(layout.groups.values(), 1):
        yield _track(uuid, title, _field(_CHILD_ORDERING, _EXPLICIT))
    for uuid, stack in enumerate(layout.stacks, len(layout.groups) + 1):
        counter = _field(_COUNTER, b"") if stack.track.part is Part.COUNTER else b""
        place = _field(_PARENT, stack.group) + _field(_ORDER, uuid)
        yield _track(uuid, stack.track.title, place + counter)


def _track(uuid: int, name: str, more: bytes) -> bytes:
    return _packet(_field(_DESCRIPTOR, _field(_UUID, uuid) + _field(_NAME, name) + more))


def _packet(content: bytes) -> bytes:
    return _field(_PACKET, _field(_SEQUENCE, packets.SEQUENCE) + content)


def _field(number: int, value: int | str | bytes) -> bytes:
    if isinstance(value, int):
        return packets.varint(number << 3) + packets.varint(value)
    data = value.encode() if isinstance(value, str) else value
    return packets.varint(number << 3 | 2) + packets.varint(len(data)) + data
