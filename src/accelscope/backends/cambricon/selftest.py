"""A little work on a Cambricon MLU, for `doctor --self-test`. A kernel would need a compiler."""

import ctypes
import os
import sys

from accelscope.backends.cambricon.backend import RUNTIME, installed
from accelscope.backends.cambricon.table import result_name
from accelscope.backends.kit.installed import checked_calls

EXPECTED = {"api": 4, "memory": 2}
SIZE = 1 << 20
DEVICE_TO_HOST = 2


def main() -> None:
    if not (path := installed(RUNTIME, os.environ)):
        sys.exit(f"{RUNTIME} was not found")
    call = checked_calls(ctypes.CDLL(path), result_name)

    memory, size = ctypes.c_void_p(), ctypes.c_size_t(SIZE)
    call("cnrtSetDevice", 0)
    call("cnrtMalloc", ctypes.byref(memory), size)
    call("cnrtMemset", memory, 7, size)
    call("cnrtMemcpy", ctypes.create_string_buffer(SIZE), memory, size, DEVICE_TO_HOST)
    call("cnrtFree", memory)


if __name__ == "__main__":
    main()
