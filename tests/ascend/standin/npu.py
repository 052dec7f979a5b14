"""What test programs do with the stand-in. Its library is opened at first use."""

import ctypes
import os
import struct
from functools import cache

FP16, FP32 = 3, 4
HOST_TO_DEVICE, DEVICE_TO_HOST = 1, 2
_kept = {}


@cache
def _runtime():
    return ctypes.CDLL(f"{os.environ['ASCEND_HOME_PATH']}/lib64/libascendcl.so")


def mspti():
    return ctypes.CDLL(f"{os.environ['ASCEND_HOME_PATH']}/lib64/libmspti.so")


def _word(value):
    if isinstance(value, str):
        return _kept.setdefault(value, ctypes.create_string_buffer(value.encode()))
    return ctypes.c_uint64(value) if isinstance(value, int) else value


def call(name, *arguments):
    """As a linked program's call would be bound: to a preloaded library first."""
    function = getattr(ctypes.CDLL(None), name, None) or getattr(_runtime(), name)
    return function(*map(_word, arguments))


def launch(name="Add", stream=1):
    return call("aclrtLaunchKernel", name, 1, 0, 0, stream)


def wait():
    call("aclrtSynchronizeStream", 1)


def append(layout, *members):
    """Puts any record in MSPTI's buffer, with garbage in its padding. Texts become pointers."""
    words = (ctypes.addressof(_word(it)) if isinstance(it, str) else it for it in members)
    data = struct.pack(f"<{layout}", *words)
    data += b"\xee" * (-len(data) % 8)
    mspti().standin_append(data, len(data))
