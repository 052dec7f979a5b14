"""What test programs do with the stand-in, which is opened at first use, and locally."""

import ctypes
import os
from functools import cache


class Dim(ctypes.Structure):
    _fields_ = [(axis, ctypes.c_uint32) for axis in "xyz"]


@cache
def hip():
    return ctypes.CDLL(f"{os.environ['ROCM_PATH']}/lib/libamdhip64.so")


def launch(name=b"step", grid=(1, 1, 1), block=(64, 1, 1), shared=0, stream=0):
    rest = ctypes.c_size_t(shared), ctypes.c_void_p(stream)
    return hip().hipLaunchKernel(name, Dim(*grid), Dim(*block), None, *rest)


def copy(size, way):
    return hip().hipMemcpy(None, None, ctypes.c_size_t(size), way)
