# cython: boundscheck=False, wraparound=False, initializedcheck=False, cdivision=True
"""The loop that writes calls' arguments as lines of JSON."""

from collections.abc import Callable
from typing import Any

import cython
import numpy as np
from cython.cimports.libc.string import memcmp, memcpy
from numpy.typing import NDArray

Array = NDArray[Any]

ALL_BITS = 0xFFFFFFFFFFFFFFFF
SPREAD = 0x9E3779B97F4A7C15
RECENT_BITS = 12
# More than any call's arguments take as text.
ROOM = 4096
FOUR_DIGITS = "".join(f"{number:04}" for number in range(10_000)).encode()


class Lines:
    """`members` has a row for each argument: its word, first bit, bits, sign and key's length.

    `functions` has each one's first member, the end of its members, and its count of words.
    `keys` has 64 bytes for each member.
    """

    def __init__(self, functions: Array, members: Array, keys: Array) -> None:
        self.functions, self.members, self.keys = functions, members, keys

    def write(
        self, function: Array, words: Array, head_of: Callable[[int], bytes]
    ) -> tuple[bytes, Array]:
        """The lines, and the place of each row's among them.

        A row that repeats a recent one shares its line. Its first three words make its head.
        """
        recent = np.full(1 << RECENT_BITS, -1, np.int32)
        rows, places = np.empty(len(function), np.int32), np.empty(len(function), np.int32)
        out = np.empty(len(function) * 256 + ROOM, np.uint8)
        heads: dict[int, bytes] = {}
        count, size, last_key, head = 0, 0, ALL_BITS, b""
        for row in range(len(function)):
            given, used = cython.address(words[row, 0]), self.functions[function[row], 2]
            mixed = function[row]
            for at in range(used):
                mixed = mixed * 33 + given[at]
            slot = mixed * SPREAD >> (64 - RECENT_BITS)
            like = rows[recent[slot]] if recent[slot] >= 0 else -1
            if (
                like < 0
                or function[like] != function[row]
                or memcmp(given, cython.address(words[like, 0]), used * 8)
            ):
                key = given[0] + given[1] * 3 + given[2] * 7  # each is a text's hash
                if key != last_key:
                    if key not in heads:
                        heads[key] = head_of(row)
                    last_key, head = key, heads[key]
                if size + len(head) + ROOM > len(out):
                    out = np.resize(out, 2 * (size + len(head) + ROOM))
                size += self.put_line(cython.address(out[size]), head, function[row], given)
                recent[slot], rows[count] = count, row
                count += 1
            places[row] = recent[slot]
        return np.asarray(out)[:size].tobytes(), np.asarray(places)

    def put_line(self, out: Any, head: bytes, function: int, given: Any) -> int:
        size = len(head)
        memcpy(out, cython.cast(cython.p_char, head), size)
        for at in range(self.functions[function, 0], self.functions[function, 1]):
            member = cython.address(self.members[at, 0])
            memcpy(out + size, cython.address(self.keys[at, 0]), 64)  # faster than its length
            size += member[4]
            mask = ALL_BITS >> (64 - member[2])
            value = given[member[0]] >> member[1] & mask
            if member[3] and value > mask >> 1:
                out[size], value = ord("-"), mask - value + 1
                size += 1
            size += put_number(out + size, value)
        size = max(size, 1)
        out[0] = ord("{")  # in place of the first member's comma
        out[size], out[size + 1] = ord("}"), ord("\n")
        return size + 2


def put_number(out: Any, value: int) -> int:
    """May write up to three bytes past the number's end."""
    digits = cython.cast(cython.p_char, FOUR_DIGITS)
    if value < 10_000:
        size = 1 + (value > 9) + (value > 99) + (value > 999)
        memcpy(out, digits + value * 4 + 4 - size, 4)
        return size
    size = put_number(out, value // 10_000)
    memcpy(out + size, digits + value % 10_000 * 4, 4)
    return size + 4
