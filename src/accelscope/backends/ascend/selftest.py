"""A little work on an Ascend NPU, for `doctor --self-test`. A kernel would need a compiler."""

import ctypes
import os
import sys

from accelscope.backends.kit.installed import below, checked_calls, find_library

# MSPTI times copies and fills on the host, so they are calls.
EXPECTED = {"api": 2, "memory": 2}
SIZE = 1 << 20
DEVICE_TO_HOST = 2


def main() -> None:
    folders = below(os.environ, "ASCEND_HOME_PATH", "lib64")
    if not (path := find_library("libascendcl.so", os.environ, folders)):
        sys.exit("libascendcl.so was not found")
    ctypes.CDLL(path, os.RTLD_GLOBAL)
    # There, MSPTI's functions stand in front of the runtime's.
    call = checked_calls(ctypes.CDLL(None))

    memory, size, host = ctypes.c_void_p(), ctypes.c_size_t(SIZE), ctypes.create_string_buffer(SIZE)
    call("aclInit", None)
    call("aclrtSetDevice", 0)
    call("aclrtMalloc", ctypes.byref(memory), size, 0)
    call("aclrtMemset", memory, size, 7, size)
    call("aclrtMemcpy", host, size, memory, size, DEVICE_TO_HOST)
    call("aclrtFree", memory)


if __name__ == "__main__":
    main()
