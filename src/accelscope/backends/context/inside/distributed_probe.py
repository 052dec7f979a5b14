"""The probe in torch_distributed/calls.c, through ctypes."""

from __future__ import annotations

import ctypes
import struct
from ctypes import c_bool, c_char_p, c_int32, c_int64, c_uint16, c_uint32, c_uint64, c_void_p
from typing import Any

from . import spool
from .collectives import OPERATORS, OTHERS

NO_PEER = -1
_DETAILS = struct.Struct("QQQQQQq")
_NUMBERS = {name: number for number, name in enumerate([*OPERATORS, *OTHERS])}

_library = ctypes.PyDLL(spool.path_of("torch_distributed"))
_begin = spool.function(_library, "accelscope_begin", c_void_p, c_uint32, c_uint16, c_char_p)
_end = spool.function(_library, "accelscope_end", None, c_void_p, c_int32, c_uint64, c_int64)
_follow_work = spool.function(_library, "accelscope_follow_work", c_bool, c_void_p)


def begin(name: str, flags: int = 0, details: tuple[int, ...] = (0,) * 5, work: int = 0) -> Any:
    """`details` are the two addresses, the size, the description and the sequence number."""
    return _begin(_NUMBERS[name], flags, _DETAILS.pack(*details, work, NO_PEER))


def end(call: Any, failed: bool = False, work: int = 0, peer: int = NO_PEER) -> None:
    _end(call, failed, work, peer)


def follow_work(torch: Any) -> bool:
    """Whether the probe will hear of each Work's end."""
    return bool(_follow_work(ctypes.PyDLL(torch._C.__file__)._handle))
