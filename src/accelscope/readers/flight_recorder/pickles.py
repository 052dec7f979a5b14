"""Loads a pickle of plain data, and nothing else.

Python's own loader is not safe even when it refuses every global: a few bytes make it allocate
gigabytes for its memo, or hash a nested tuple for hours. This one has no opcode that imports or
calls, hashes only text, and refuses a value that shared references blow up.
"""

import struct
from typing import Any

MAX_CONTAINERS = _MOST_CONTAINERS = 4_000_000
_MOST_VALUES = 16_000_000
_MOST_DEPTH = 16
# Written out in full, a value may take this many bytes for each byte of its pickle.
_EXPANSION = 400
_MOST_EXPANDED = 1 << 31


class Refused(ValueError):
    """Its message completes the sentence "The file ..."."""


def load_plain(data: bytes) -> Any:
    try:
        value = _Machine(data).run()
    except (IndexError, KeyError, TypeError) as error:
        raise Refused("is a damaged pickle") from error
    _room_after(value, min(_EXPANSION * len(data), _MOST_EXPANDED), 0)
    return value


class _Machine:
    def __init__(self, data: bytes) -> None:
        self.data = data
        self.place = self.containers = 0
        self.stack: list[Any] = []
        self.marks: list[int] = []
        self.memo: list[Any] = []

    def run(self) -> Any:
        while True:
            code = self.number(1)
            if code == 0x2E:  # STOP
                return self.stack.pop()
            if not (self.remember(code) or self.push_value(code) or self.build(code)):
                raise Refused(
                    f"holds more than plain data (pickle opcode {code:#04x}), and could run "
                    "code; it was not loaded"
                )
            if len(self.stack) + len(self.marks) + len(self.memo) > _MOST_VALUES:
                raise Refused("holds more values than the limit")

    def remember(self, code: int) -> bool:
        if code in (0x68, 0x6A):  # BINGET, LONG_BINGET
            index = self.number(1 if code == 0x68 else 4)
            self.stack.append(self.memo[index])
        elif code in (0x71, 0x72, 0x94):  # BINPUT, LONG_BINPUT, MEMOIZE
            # Picklers number what they remember in order.
            if code != 0x94 and self.number(1 if code == 0x71 else 4) != len(self.memo):
                raise Refused("is a damaged pickle")
            self.memo.append(self.stack[-1])
        elif code in (0x80, 0x95):  # PROTO, FRAME
            self.number(1 if code == 0x80 else 8)
        else:
            return False
        return True

    def push_value(self, code: int) -> bool:
        value: Any
        if code in (0x4B, 0x4D):  # BININT1, BININT2
            value = self.number(1 if code == 0x4B else 2)
        elif code == 0x4A:  # BININT
            bits = self.number(4)
            value = bits - (bits >> 31 << 32)
        elif code == 0x8A:  # LONG1
            value = int.from_bytes(self.take(self.number(1)), "little", signed=True)
        elif code in (0x58, 0x8C):  # BINUNICODE, SHORT_BINUNICODE
            value = self.take(self.number(4 if code == 0x58 else 1)).decode(errors="replace")
        elif code == 0x47:  # BINFLOAT
            value = struct.unpack(">d", self.take(8))[0]
        elif code in (0x88, 0x89):  # NEWTRUE, NEWFALSE
            value = code == 0x88
        elif code == 0x4E:  # NONE
            value = None
        else:
            return False
        self.stack.append(value)
        return True

    def build(self, code: int) -> bool:
        """Tuples become lists, as they are in the JSON form."""
        if code == 0x28:  # MARK
            self.marks.append(len(self.stack))
        elif code in (0x5D, 0x29):  # EMPTY_LIST, EMPTY_TUPLE
            self.push_container([])
        elif code == 0x7D:  # EMPTY_DICT
            self.push_container({})
        elif code in (0x85, 0x86, 0x87):  # TUPLE1 to TUPLE3
            self.push_container(self.pop_from(code - 0x84))
        elif code == 0x74:  # TUPLE
            self.push_container(self.pop_marked())
        elif code in (0x61, 0x65):  # APPEND, APPENDS
            items = self.pop_from(1) if code == 0x61 else self.pop_marked()
            if type(self.stack[-1]) is not list:
                raise TypeError
            self.stack[-1].extend(items)
        elif code in (0x73, 0x75):  # SETITEM, SETITEMS
            self.set_items(self.pop_from(2) if code == 0x73 else self.pop_marked())
        else:
            return False
        return True

    def number(self, width: int) -> int:
        self.advance(width)
        value: int = 0
        for index in range(width):
            byte: int = self.data[self.place - 1 - index]
            value = value << 8 | byte
        return value

    def take(self, count: int) -> bytes:
        self.advance(count)
        return self.data[self.place - count : self.place]

    def advance(self, count: int) -> int:
        self.place += count
        if self.place > len(self.data):
            raise Refused("is cut off, and a dump's last entries are the ones that matter")
        return 0

    def pop_from(self, count: int) -> list[Any]:
        first = len(self.stack) - count
        if first < 0 or count < 0:
            raise IndexError
        items = self.stack[first:]
        del self.stack[first:]
        return items

    def pop_marked(self) -> list[Any]:
        return self.pop_from(len(self.stack) - self.marks.pop())

    def push_container(self, container: Any) -> int:
        self.containers += 1
        if self.containers > _MOST_CONTAINERS:
            raise Refused(f"holds more lists and objects than the limit of {MAX_CONTAINERS:,}")
        self.stack.append(container)
        return 0

    def set_items(self, items: list[Any]) -> int:
        target = self.stack[-1]
        for index in range(0, len(items), 2):
            if type(items[index]) is not str or len(items[index]) > 1024:
                raise Refused("has a key that is not short text, as those of a dump are")
            target[items[index]] = items[index + 1]
        return 0


def _room_after(value: Any, room: int, depth: int) -> int:
    room -= 16
    if room < 0:
        raise Refused("repeats its own content far more than a dump does")
    if depth > _MOST_DEPTH:
        raise Refused(f"is nested deeper than the limit of {_MOST_DEPTH}")
    if type(value) is str:
        room -= len(value)
    elif type(value) is list:
        items: list[Any] = value
        for item in items:
            room = _room_after(item, room, depth + 1)
    elif type(value) is dict:
        members: dict[str, Any] = value
        for item in members.values():
            room = _room_after(item, room, depth + 1)
    return room
