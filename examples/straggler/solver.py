"""Each rank smooths its rows of a grid, and all agree on the largest change after every sweep.

The rows are split in whole blocks, which leaves too many to the last rank. `--even` mends that.
"""

import sys

import numpy as np
from mpi4py import MPI

ROWS, BLOCK, COLUMNS, SWEEPS = 1020, 128, 2048, 30


def smooth(grid):
    smoothed = (grid[:, :-2] + grid[:, 2:]) / 2
    change = np.abs(smoothed - grid[:, 1:-1]).max()
    grid[:, 1:-1] = smoothed
    return change


world = MPI.COMM_WORLD
if "--even" in sys.argv:
    rows = len(range(world.rank, ROWS, world.size))
else:
    share = ROWS // world.size // BLOCK * BLOCK
    rows = share if world.rank < world.size - 1 else ROWS - share * world.rank

grid = np.random.default_rng(world.rank).random((rows, COLUMNS))
largest = np.empty(1)
for _ in range(SWEEPS):
    world.Allreduce(np.array([smooth(grid)]), largest, op=MPI.MAX)
