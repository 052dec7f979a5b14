"""Looks for an MPI library, for `doctor`. A recording follows whichever the program loads."""

import ctypes
import shutil
import sys
from pathlib import Path

from accelscope.backends.mpi.abi import ABIS
from accelscope.backends.protocol import Status

NAMES = ["libmpi.so.12", "libmpi.so.40", "libmpi.so", "libmpich.so.12", "libmpi_abi.so.1"]
LONGEST_VERSION = 8192


def find() -> tuple[str, ctypes.CDLL] | None:
    """Beside the mpiexec on the path, beside this Python, or wherever the system looks."""
    prefixes = [Path(sys.prefix)]
    if launcher := shutil.which("mpiexec"):
        prefixes.insert(0, Path(launcher).resolve().parent.parent)
    for path in [*(str(each / "lib" / name) for each in prefixes for name in NAMES), *NAMES]:
        try:
            return path, ctypes.CDLL(path, ctypes.RTLD_GLOBAL)
        except OSError:
            continue
    return None


def look() -> Status:
    if not (found := find()):
        return Status("no libmpi was found; a program that brings its own is still recorded")
    path, library = found
    if not any(hasattr(library, abi.symbol) for abi in ABIS):
        return Status("it has neither MPICH's, Open MPI's nor the standard's ABI", library=path)
    text = ctypes.create_string_buffer(LONGEST_VERSION)
    library.MPI_Get_library_version(text, ctypes.byref(ctypes.c_int()))
    first_line = text.value.decode(errors="replace").partition("\n")[0].partition(",")[0]
    return Status(version=" ".join(first_line.replace("Version:", "").split()), library=path)
