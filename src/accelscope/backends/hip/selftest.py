"""A little work on an AMD GPU, for `doctor --self-test`. HIP fills memory with a kernel."""

import ctypes
import os
import sys

from accelscope.backends.hip.backend import RUNTIME, installed
from accelscope.backends.hip.results import result_name
from accelscope.backends.kit.installed import checked_calls

EXPECTED = {"api": 4, "kernel": 1}
SIZE = 1 << 24
DEVICE_TO_HOST = 2


def main() -> None:
    if not (path := installed(RUNTIME, os.environ)):
        sys.exit(f"{RUNTIME} was not found")
    call = checked_calls(ctypes.CDLL(path), result_name)

    memory, size = ctypes.c_void_p(), ctypes.c_size_t(SIZE)
    call("hipMalloc", ctypes.byref(memory), size)
    call("hipMemset", memory, 7, size)
    call("hipMemcpy", ctypes.create_string_buffer(SIZE), memory, size, DEVICE_TO_HOST)
    call("hipDeviceSynchronize")
    call("hipFree", memory)


if __name__ == "__main__":
    main()
