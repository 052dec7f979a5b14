"""Memory that batches use in turn. Fresh pages cost more than the text that is written to them."""

import weakref
from collections import defaultdict

import numpy as np

from accelscope.analysis.arrays import Array


class Buffers:
    def __init__(self) -> None:
        self._free: defaultdict[int, list[memoryview]] = defaultdict(list)

    def take(self, size: int) -> Array:
        """So many bytes, of any content. They come back once nothing views them."""
        free = self._free[size.bit_length()]
        try:
            memory = free.pop()
        except IndexError:
            memory = np.empty(1 << size.bit_length(), np.uint8).data
        # Views of an array that wraps a memoryview keep that array alive.
        taken = np.frombuffer(memory, np.uint8, size)
        weakref.finalize(taken, free.append, memory)
        return taken
