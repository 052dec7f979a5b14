"""Starts MPI as a job of one rank, and passes a barrier."""

import ctypes
import sys

from accelscope.backends.mpi.abi import ABIS, CONSTANTS
from accelscope.backends.mpi.discovery import find

EXPECTED = {"api": 3}

if __name__ == "__main__":
    _, library = find() or sys.exit("no libmpi was found")
    world = next(each for each in CONSTANTS if each.name == "COMM_WORLD")
    if hasattr(library, ABIS[0].symbol):
        handle = ctypes.addressof(ctypes.c_char.in_dll(library, ABIS[0].symbol))
    else:
        handle = world.mpich if hasattr(library, ABIS[1].symbol) else world.standard
    barrier = library.MPI_Barrier
    if library.MPI_Init(None, None) or barrier(ctypes.c_void_p(handle)) or library.MPI_Finalize():
        sys.exit("MPI could not run a job of one rank")
