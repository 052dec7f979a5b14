"""A kernel through the driver's API, for `accelscope doctor --self-test`."""

import ctypes
from ctypes import byref, c_void_p

from accelscope.backends.cuda.backend import BACKEND
from accelscope.backends.kit.installed import checked_calls

EXPECTED = {"api": 1, "kernel": 1}
# The driver compiles it for whatever GPU there is.
PTX = b"""
.version 6.0
.target sm_50
.address_size 64
.visible .entry self_test() { ret; }
"""


def main() -> None:
    call = checked_calls(ctypes.CDLL("libcuda.so.1"), BACKEND.result_name)
    device, context, module, kernel = ctypes.c_int(), c_void_p(), c_void_p(), c_void_p()
    call("cuInit", 0)
    call("cuDeviceGet", byref(device), 0)
    call("cuDevicePrimaryCtxRetain", byref(context), device)
    call("cuCtxSetCurrent", context)
    call("cuModuleLoadData", byref(module), PTX)
    call("cuModuleGetFunction", byref(kernel), module, b"self_test")
    call("cuLaunchKernel", kernel, 1, 1, 1, 32, 1, 1, 0, None, None, None)
    call("cuCtxSynchronize")


if __name__ == "__main__":
    main()
