"""A fill and a copy on each kind of command list, for `accelscope doctor --self-test`."""

import ctypes
import sys
from ctypes import byref, c_size_t

from accelscope.backends.level_zero.discovery import gpus
from accelscope.backends.ze.loader import FOREVER, Loader, description
from accelscope.trace.errors import AccelscopeError

EXPECTED = {"api": 1, "memset": 2, "memcpy": 1}
SIZE, PATTERN = 1 << 16, b"\x5a"
CONTEXT, QUEUE, LIST, POOL, EVENT, DEVICE_MEMORY = 0xD, 0xE, 0xF, 0x10, 0x11, 0x15
HOST_VISIBLE, HOST_SCOPE = 1, 4


def main() -> None:
    ze = Loader("level-zero")
    if not (found := gpus(ze)):
        raise AccelscopeError("Level Zero found no GPU")
    driver, device = found[0]
    size, result = c_size_t(SIZE), ctypes.create_string_buffer(SIZE)
    context = ze.create("zeContextCreate", driver, description(CONTEXT))
    wanted = description(DEVICE_MEMORY), size, c_size_t(64), device
    memory = ze.create("zeMemAllocDevice", context, *wanted)

    queue = ze.create("zeCommandQueueCreate", context, device, description(QUEUE))
    fill = ze.create("zeCommandListCreate", context, device, description(LIST))
    ze.call(
        "zeCommandListAppendMemoryFill", fill, memory, PATTERN, c_size_t(1), size, None, 0, None
    )
    ze.call("zeCommandListClose", fill)
    for _ in range(2):
        ze.call("zeCommandQueueExecuteCommandLists", queue, 1, byref(fill), None)
        ze.call("zeCommandQueueSynchronize", queue, FOREVER)

    pool = ze.create("zeEventPoolCreate", context, description(POOL, HOST_VISIBLE, 1), 0, None)
    copied = ze.create("zeEventCreate", pool, description(EVENT, 0, HOST_SCOPE, HOST_SCOPE))
    at_once = ze.create("zeCommandListCreateImmediate", context, device, description(QUEUE))
    ze.call("zeCommandListAppendMemoryCopy", at_once, result, memory, size, copied, 0, None)
    ze.call("zeEventHostSynchronize", copied, FOREVER)
    if result.raw != PATTERN * SIZE:
        raise AccelscopeError("the device returned other bytes than it was given")


if __name__ == "__main__":
    try:
        main()
    except AccelscopeError as error:
        sys.exit(str(error))
