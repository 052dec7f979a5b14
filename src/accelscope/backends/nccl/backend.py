"""Having the probe stand in front of whichever NCCL the program loads."""

import ctypes
import sys
from pathlib import Path

from accelscope.backends.kit.redirecting import RedirectingBackend
from accelscope.backends.protocol import Status

NAMES = ["libnccl.so.2", "librccl.so.1"]


class NCCL(RedirectingBackend):
    name = "nccl"
    kinds = ("api", "sync")
    domains = ("runtime", "collective")

    def result_name(self, result: int) -> str:
        from accelscope.backends.nccl.table import RESULTS

        return RESULTS[result] if 0 <= result < len(RESULTS) else f"NCCL error {result}"

    def status(self) -> Status:
        if not (found := find()):
            return Status("no libnccl was found; a program that brings its own is still recorded")
        path, library = found
        code = ctypes.c_int()
        library.ncclGetVersion(ctypes.byref(code))
        major, rest = divmod(code.value, 10000 if code.value >= 10000 else 1000)
        return Status(version=f"{major}.{rest // 100}.{rest % 100}", library=path)


def find() -> tuple[str, ctypes.CDLL] | None:
    """Wherever the system looks, or in the wheel that PyTorch and JAX install."""
    in_wheels = (str(Path(each, "nvidia/nccl/lib", NAMES[0])) for each in sys.path if each)
    for path in [*NAMES, *in_wheels]:
        try:
            return path, ctypes.CDLL(path)
        except OSError:
            continue
    return None


BACKEND = NCCL()
