"""A kernel and a copy on each OpenCL device, for `accelscope doctor --self-test`."""

import ctypes
import sys
from ctypes import byref, c_char_p, c_size_t, c_uint64, c_void_p

from accelscope.backends.kit.installed import checked_calls
from accelscope.backends.opencl import discovery
from accelscope.backends.opencl.results import result_name

EXPECTED = {"api": 1, "kernel": 1, "memcpy": 1}
SOURCE = b"__kernel void self_test(__global int *x) { x[get_global_id(0)] = get_global_id(0); }"
COUNT = 256
NO_EVENTS = (0, None, None)


def use(loader: ctypes.CDLL, device: c_void_p) -> None:
    call = checked_calls(loader, result_name)

    def create(name: str, *arguments: object) -> c_void_p:
        function, result = loader[name], ctypes.c_int()
        function.restype = c_void_p
        made = c_void_p(function(*arguments, byref(result)))
        if result.value:
            sys.exit(f"{name} failed with {result_name(result.value)}")
        return made

    values = (ctypes.c_int * COUNT)()
    size = c_size_t(ctypes.sizeof(values))
    context = create("clCreateContext", None, 1, byref(device), None, None)
    queue = create("clCreateCommandQueue", context, device, c_uint64())
    program = create("clCreateProgramWithSource", context, 1, byref(c_char_p(SOURCE)), None)
    call("clBuildProgram", program, 0, None, None, None, None)
    kernel = create("clCreateKernel", program, b"self_test")
    buffer = create("clCreateBuffer", context, c_uint64(), size, None)
    call("clSetKernelArg", kernel, 0, c_size_t(ctypes.sizeof(buffer)), byref(buffer))
    call("clEnqueueNDRangeKernel", queue, kernel, 1, None, byref(c_size_t(COUNT)), None, *NO_EVENTS)
    call("clEnqueueReadBuffer", queue, buffer, True, c_size_t(), size, values, *NO_EVENTS)
    if list(values) != list(range(COUNT)):
        sys.exit("the kernel gave a wrong result")


if __name__ == "__main__":
    library = ctypes.CDLL(discovery.status().library)
    for each in discovery.devices_of(library):
        use(library, each)
