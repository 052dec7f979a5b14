# cython: boundscheck=False, wraparound=False, initializedcheck=False, infer_types=True
"""Encodes Perfetto's track events, which would take a protobuf library an object each."""

from typing import Any

import cython
import numpy as np
from cython.cimports.libc.string import memcpy
from numpy.typing import NDArray

Array = NDArray[Any]

SEQUENCE = 1
SLICE_BEGIN, SLICE_END, INSTANT, COUNTER = 1, 2, 3, 4
# The most that a packet takes, without its arguments and outgoing flows.
ROOM = 96


def varint(value: int) -> bytes:
    out = bytearray(10)
    buffer = out
    return bytes(out[: _varint(buffer, 0, value)])


def ends(time: Array, track: Array) -> memoryview:
    out = np.empty(len(time) * ROOM + 1, np.uint8)
    view = out
    buffer, at, form = cython.address(view[0]), 0, SLICE_END
    for row in range(len(time)):
        event = _open(buffer, at, time[row])
        at = _close(buffer, at, event, _place(buffer, event, form, track[row]))
    return out[:at].data


def begins(fields: Array, arguments: Any, buffers: Any) -> memoryview:
    """A column of `fields` for each event. `arguments` holds their JSON, one after another.

    Its rows: type, time, track, name, category, first flow out, end of flows out, flow in or 0,
    a counter's value as a double's bits, and the length of its JSON.
    """
    count, flows = fields.shape[1], int(np.subtract(fields[6], fields[5]).sum())
    out: Array = buffers.take(count * ROOM + flows * 10 + len(arguments) + 1)
    view = out
    buffer, at, taken, counter = cython.address(view[0]), 0, 0, COUNTER
    with cython.nogil:
        for row in range(count):
            event = _open(buffer, at, fields[1, row])
            end = _place(buffer, event, fields[0, row], fields[2, row])
            length = fields[9, row]
            if fields[0, row] == counter:
                end = _fixed(buffer, end, 44, fields[8, row])  # double_counter_value
            else:
                end = _number(buffer, end, 10, fields[3, row])  # name_iid
                end = _number(buffer, end, 3, fields[4, row])  # category_iids
                for flow in range(fields[5, row], fields[6, row]):
                    end = _fixed(buffer, end, 47, flow)  # flow_ids
                if fields[7, row]:
                    end = _fixed(buffer, end, 48, fields[7, row])  # terminating_flow_ids
                annotation = _begin_message(buffer, end, 4)  # debug_annotations
                end = _number(buffer, annotation, 1, 1)  # name_iid
                text = _begin_message(buffer, end, 9)  # legacy_json_value
                memcpy(cython.address(buffer[text]), cython.address(arguments[taken]), length)
                end = _close(buffer, annotation - 5, text, text + length)
            taken += length
            at = _close(buffer, at, event, end)
    return out[:at].data


def _open(buffer: Any, at: int, time: int) -> int:
    """Begins a packet, and in it a track event, whose content goes where this returns."""
    at = _number(buffer, _begin_message(buffer, at, 1), 8, time)  # packet, timestamp
    at = _number(buffer, at, 10, 1)  # trusted_packet_sequence_id: SEQUENCE
    return _begin_message(buffer, at, 11)  # track_event


def _close(buffer: Any, outer_tag: int, inner: int, end: int) -> int:
    """Fills in the lengths of a message and the one in it, which end together."""
    _length(buffer, outer_tag + 5, end)
    _length(buffer, inner, end)
    return end


def _place(buffer: Any, at: int, form: int, track: int) -> int:
    return _number(buffer, _number(buffer, at, 9, form), 11, track)  # type, track_uuid


def _begin_message(buffer: Any, at: int, field: int) -> int:
    """Leaves four bytes for the length, as Perfetto's own writer does."""
    buffer[at] = field << 3 | 2
    return at + 5


def _length(buffer: Any, content: int, end: int) -> None:
    for place in range(4):
        buffer[content - 4 + place] = (end - content) >> 7 * place & 0x7F | (place < 3) << 7


def _number(buffer: Any, at: int, field: int, value: int) -> int:
    return _varint(buffer, _varint(buffer, at, field << 3), value)


def _fixed(buffer: Any, at: int, field: int, value: int) -> int:
    at = _varint(buffer, at, field << 3 | 1)
    for place in range(8):
        buffer[at + place] = value >> 8 * place & 0xFF
    return at + 8


def _varint(buffer: Any, at: int, value: int) -> int:
    while value > 0x7F:
        buffer[at] = value & 0x7F | 0x80
        value >>= 7
        at += 1
    buffer[at] = value
    return at + 1
