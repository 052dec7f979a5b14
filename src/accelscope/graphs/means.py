"""Each run's times, from counters that hold only a running mean cut to whole units.

After n runs a mean of m puts the total between n * m and n * m + n - 1. Subtracting successive
totals would add a saw-tooth of that height to every layer. So a run is taken to be like the last
few, as far as those bounds allow. The first run is exact, and run n is off by less than 2n units.
"""

from collections import deque

import numpy as np
from numpy.typing import NDArray

_REMEMBERED = 5


class RunningMeans:
    def __init__(self) -> None:
        self.runs = 0
        self._totals: NDArray[np.int64] | int = 0
        self._recent: deque[NDArray[np.int64]] = deque(maxlen=_REMEMBERED)

    @property
    def uncertainty(self) -> int:
        """Of the latest times: the width of this total's bounds and of the last one's."""
        return max(2 * self.runs - 3, 0)

    def latest(self, means: NDArray[np.int64]) -> NDArray[np.int64]:
        """Call this once after each run."""
        self.runs += 1
        usual = np.sort(self._recent, axis=0)[(len(self._recent) - 1) // 2] if self._recent else 0
        least = means * self.runs
        totals = np.clip(self._totals + usual, least, least + self.runs - 1)
        times: NDArray[np.int64] = np.maximum(totals - self._totals, 0)
        self._totals = totals
        self._recent.append(times)
        return times
