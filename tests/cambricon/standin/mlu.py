"""What test programs do with the stand-ins, which are opened at first use, and locally."""

import ctypes
from functools import cache

UNION1 = 4


class Dim(ctypes.Structure):
    _fields_ = [(axis, ctypes.c_uint32) for axis in "xyz"]


@cache
def runtime():
    return ctypes.CDLL("libcnrt.so")


@cache
def operators():
    library = ctypes.CDLL("libmluops.so")
    library.standin_kernel.restype = ctypes.c_void_p
    return library


def queue():
    made = ctypes.c_void_p()
    runtime().cnrtQueueCreate(ctypes.byref(made))
    return made


def add(on=None, microseconds=1, ktype=UNION1, count=1):
    return operators().mluOpAdd(on, microseconds, ktype, ctypes.c_long(count))
