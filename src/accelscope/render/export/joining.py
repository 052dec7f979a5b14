# cython: boundscheck=False, wraparound=False, initializedcheck=False, infer_types=True
# cython: cdivision=True
"""Writes rows of text from columns, straight into one buffer."""

from typing import Any

import cython
from cython.cimports.libc.string import memcpy
from numpy.typing import NDArray

Array = NDArray[Any]

# How a value is written. For the first two it is the number of a text.
TEXT, QUOTED, SIGNED, UNSIGNED, MICROSECONDS = range(5)


def join(
    out: Any, ends: Array, forms: Array, values: Array, known: Array, texts: Any, bounds: Array
) -> None:
    """Column c of a row, if it is known, is text c and then the value. Fills in the rows' `ends`.

    Text t is `texts` from bounds[t] up to bounds[t + 1].
    """
    buffer, text = cython.address(out[0]), cython.address(texts[0])
    plain, quoted, has_sign, microseconds, at = TEXT, QUOTED, SIGNED, MICROSECONDS, 0
    with cython.nogil:
        for row in range(values.shape[1]):
            for column in range(values.shape[0]):
                if not known[column, row]:
                    continue
                form, value = forms[column], values[column, row]
                at = _copy(buffer, at, text + bounds[column], bounds[column + 1] - bounds[column])
                if form == plain:
                    at = _copy(buffer, at, text + bounds[value], bounds[value + 1] - bounds[value])
                elif form == quoted:
                    at = _quote(buffer, at, text + bounds[value], bounds[value + 1] - bounds[value])
                elif form == microseconds:
                    at = _digits(buffer, at, value // 1000)
                    _digits(buffer, at, value % 1000 + 1000)
                    buffer[at] = ord(".")
                    at += 4
                elif form == has_sign and value < 0:
                    buffer[at] = ord("-")
                    at = _digits(buffer, at + 1, -value)
                else:
                    at = _digits(buffer, at, value)
            ends[row] = at


def _copy(buffer: Any, at: int, text: Any, length: int) -> int:
    memcpy(buffer + at, text, length)
    return at + length


def _quote(buffer: Any, at: int, text: Any, length: int) -> int:
    buffer[at] = ord('"')
    at += 1
    for place in range(length):
        byte = text[place]
        if byte < 0x20:
            memcpy(buffer + at, b"\\u00", 4)
            buffer[at + 4] = ord("0") + byte // 16
            byte = byte % 16 + (ord("0") if byte % 16 < 10 else ord("a") - 10)
            at += 5
        elif byte == ord('"') or byte == ord("\\"):
            buffer[at] = ord("\\")
            at += 1
        buffer[at] = byte
        at += 1
    buffer[at] = ord('"')
    return at + 1


def _digits(buffer: Any, at: int, value: int) -> int:
    end, rest = at + 1, value
    while rest >= 10:
        rest //= 10
        end += 1
    for place in range(end - 1, at - 1, -1):
        buffer[place] = ord("0") + value % 10
        value //= 10
    return end
