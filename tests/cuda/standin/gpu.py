"""What test programs drive the stand-in with. Importing it loads the driver."""

import ctypes
import gzip
import json
import os
import struct
from ctypes import byref, c_size_t, c_uint, c_uint64, c_void_p, pointer
from functools import cache, partial
from pathlib import Path

CAPTURES = Path(__file__).parents[1] / "captures"
# Where each kind of record that has a name points to it.
NAME_OFFSETS = {8: 136, 10: 104}

driver = ctypes.CDLL("libcuda.so.1")


class Dim3(ctypes.Structure):
    _fields_ = [(axis, c_uint) for axis in "xyz"]


def cupti():
    return ctypes.CDLL(os.environ["ACCELSCOPE_CUPTI"])


@cache
def text(name):
    """Like CUPTI's names, it outlives Python."""
    duplicate = ctypes.CDLL(None).strdup
    duplicate.restype = c_void_p
    return c_void_p(duplicate(name.encode()))


def launch(name="tiny", ns=1000, grid=(1, 1, 1), block=(32, 1, 1), shared=0, stream=0):
    arguments = byref(pointer(c_uint64(ns)))
    shape = Dim3(*grid), Dim3(*block)
    return driver.cudaLaunchKernel(
        text(name), *shape, arguments, c_size_t(shared), c_void_p(stream)
    )


def launch_by_driver(name, grid, block):
    config = (c_uint * 14)(*grid, *block)
    return driver.cuLaunchKernelEx(config, text(name), byref(pointer(c_uint64(1000))), None)


def capture(launches):
    """Returns a function that replays what `launches()` launched."""
    graph, instance = c_void_p(), c_void_p()
    driver.cudaStreamBeginCapture(None, 0)
    launches()
    driver.cudaStreamEndCapture(None, byref(graph))
    driver.cudaGraphInstantiateWithFlags(byref(instance), graph, c_uint64(0))
    return partial(driver.cudaGraphLaunch, instance, None)


def synchronize():
    driver.cudaDeviceSynchronize()


def captured_buffers(capture):
    """The buffers, with their names pointing into this process."""
    data, lines, strings = (
        gzip.decompress((CAPTURES / capture / f"{name}.gz").read_bytes())
        for name in ("buffers.bin", "records.jsonl", "strings.tsv")
    )
    names = dict(line.split("\t") for line in strings.decode().splitlines())
    buffers, at = [], 0
    while at < len(data):
        (size,) = struct.unpack_from("<Q", data, at)
        buffers.append(ctypes.create_string_buffer(data[at + 8 : at + 8 + size], size))
        at += 8 + size
    following = iter(buffers)
    for record in map(json.loads, lines.splitlines()):
        if record["offset"] == 0:
            buffer = next(following)
        if record["kind"] in NAME_OFFSETS:
            place = record["offset"] + NAME_OFFSETS[record["kind"]]
            (old,) = struct.unpack_from("<Q", buffer, place)
            struct.pack_into("<Q", buffer, place, text(names[str(old)]).value)
    return buffers


def replay(capture):
    driver.cuInit(0)
    for buffer in captured_buffers(capture):
        cupti().standin_replay(buffer, c_size_t(len(buffer)))
