"""The spool, through ctypes. spool.h says what these functions do."""

from __future__ import annotations

import ctypes
import os
from ctypes import c_bool, c_char_p, c_int64, c_size_t, c_uint32, c_uint64, c_void_p

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def path_of(name: str) -> str:
    return os.path.join(os.environ["ACCELSCOPE_LIBRARIES"], f"libaccelscope_{name}.so")


def function(library: ctypes.CDLL, name: str, result: Any, *parameters: Any) -> Any:
    found = library[name]
    found.restype, found.argtypes = result, parameters
    return found


# These calls are brief, so they keep the GIL.
library = ctypes.PyDLL(path_of("spool"))
recording = function(library, "spool_recording", c_bool)
now = function(library, "spool_now", c_int64)
tid = function(library, "spool_tid", c_uint32)
correlation = function(library, "spool_correlation", c_uint64)
_text = function(library, "spool_text", c_uint64, c_char_p, c_size_t)
_write = function(library, "spool_write", None, c_void_p, c_void_p)
_open = function(library, "spool_open", c_void_p, c_void_p)
_close = function(library, "spool_close", None, c_void_p, c_void_p)
_allocate = function(library, "calloc", c_void_p, c_size_t, c_size_t)


def text(words: str | None) -> int:
    if words is None:
        return 0
    data = words.encode(errors="replace")
    return int(_text(data, len(data)))


def fact(topic: str, subject: int, key: str, value: str) -> None:
    data = value.encode(errors="replace")
    library.spool_fact(topic.encode(), c_int64(subject), key.encode(), b"%s", data)


class Stream:
    """Records of one size, such as `struct.pack` makes. `name` is BACKEND-word."""

    def __init__(self, name: str, record_size: int) -> None:
        # The spool may use a stream after Python has freed its own objects.
        self._stream = _allocate(1, 128)
        ctypes.memmove(self._stream + 64, name.encode(), min(len(name), 63))
        c_void_p.from_address(self._stream).value = self._stream + 64
        c_uint32.from_address(self._stream + ctypes.sizeof(c_void_p)).value = record_size
        self._record = ctypes.c_char * record_size

    def write(self, record: bytes) -> None:
        _write(self._stream, record)

    def open(self, record: bytes) -> Any:
        """A buffer that a kill leaves as an unfinished event, or None if the spool is full."""
        address = _open(self._stream)
        if not address:
            return None
        opened = self._record.from_address(address)
        opened.raw = record
        return opened

    def close(self, opened: Any) -> None:
        if opened is not None:
            _close(self._stream, opened)
