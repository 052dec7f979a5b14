"""A fill and a copy through Unified Runtime, for `accelscope doctor --self-test`."""

import ctypes
import sys
from ctypes import byref, c_size_t

from accelscope.backends.sycl.discovery import FIRST_UNIFIED, UnifiedRuntime, find_runtime
from accelscope.trace.errors import AccelscopeError

EXPECTED = {"api": 1, "memset": 1, "memcpy": 1}
SIZE, PATTERN = 1 << 16, b"\x5a"
NO_EVENTS = (0, None, None)


def main() -> None:
    path, number = find_runtime()
    if number < FIRST_UNIFIED:
        raise AccelscopeError("the self-test needs SYCL 2025 or later; record a program instead")
    runtime = UnifiedRuntime(path.parent)
    if not (devices := runtime.devices()):
        raise AccelscopeError("SYCL found no device")
    failure = None
    # A system's OpenCL drivers are listed too, and some have no shared memory.
    for device in devices:
        try:
            return fill_and_copy(runtime, device)
        except AccelscopeError as error:
            failure = error
    raise AccelscopeError(f"no device could fill and copy: {failure}")


def fill_and_copy(runtime: UnifiedRuntime, device: ctypes.c_void_p) -> None:
    size, result = c_size_t(SIZE), ctypes.create_string_buffer(SIZE)
    context = runtime.create("urContextCreate", 1, byref(device), None)
    queue = runtime.create("urQueueCreate", context, device, None)
    memory = runtime.create("urUSMDeviceAlloc", context, device, None, None, size)
    runtime.call("urEnqueueUSMFill", queue, memory, c_size_t(1), PATTERN, size, *NO_EVENTS)
    runtime.call("urQueueFinish", queue)
    runtime.call("urEnqueueUSMMemcpy", queue, True, result, memory, size, *NO_EVENTS)
    runtime.call("urUSMFree", context, memory)
    if result.raw != PATTERN * SIZE:
        raise AccelscopeError("the device returned other bytes than it was given")


if __name__ == "__main__":
    try:
        main()
    except AccelscopeError as error:
        sys.exit(str(error))
