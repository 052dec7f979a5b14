"""Forks, runs a second interpreter and exits beside a busy thread, all under the sampler.

It marks phases as PyTorch would have the probe do, so any Python can run it.
"""

import ctypes
import os
import threading
import warnings
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path

LIBRARIES = os.environ.get("ACCELSCOPE_LIBRARIES")
MARKER = 7


def mark(name):
    if LIBRARIES:
        probe = ctypes.CDLL(f"{LIBRARIES}/libaccelscope_context.so")
        probe.context_begin.restype = ctypes.c_void_p
        probe.context_end(ctypes.c_void_p(probe.context_begin(MARKER, name, ctypes.c_int64())))


def churn():
    while True:
        exec(compile("sum(range(100))", "made.py", "exec"))


mark(b"before")
with warnings.catch_warnings(record=True) as warned:
    warnings.simplefilter("always")
    if not os.fork():
        mark(b"after")
        os._exit(0)
print(os.wait()[1], len(warned), len(list(Path("/proc/self/task").iterdir())))

interpreters = import_module(
    "_interpreters" if find_spec("_interpreters") else "_xxsubinterpreters"
)
interpreters.destroy(interpreters.create())
mark(b"after")

started = threading.Event()
threading.Thread(target=lambda: (mark(b"busy"), started.set(), churn()), daemon=True).start()
started.wait()
