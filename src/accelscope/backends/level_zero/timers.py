"""A device's counter, which wraps, as nanoseconds that do not."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

Times = NDArray[np.int64]

SECOND = 1_000_000_000
# An old driver gives the nanoseconds in a tick where the ticks in a second were asked for.
_SLOWEST_RATE = 100_000


@dataclass(frozen=True)
class Timer:
    rate: int
    # Kernels' timestamps have fewer bits than the counter; this is the mask of those they share.
    mask: int
    # One reading of the counter, and the host's time then.
    origin_ticks: int
    origin_ns: int

    @classmethod
    def of(cls, facts: Mapping[str, str]) -> Self | None:
        """None if the driver could not tell."""
        if "origin" not in facts or "counter" not in facts:
            return None
        rate, *bits = map(int, facts["counter"].split())
        origin_ns, origin_ticks = map(int, facts["origin"].split())
        if not rate or not min(bits):
            return None
        mask = (1 << min(*bits, 62)) - 1
        rate = rate if rate >= _SLOWEST_RATE else SECOND // rate
        return cls(rate, mask, origin_ticks & mask, origin_ns)

    def ticks(self, readings: Times, near_ns: Times) -> Times:
        """Ticks since the origin. Of all that a reading can mean, the nearest to that host time."""
        expected = ((near_ns - self.origin_ns) * (self.rate / SECOND)).astype(np.int64)
        half = (self.mask + 1) // 2
        return expected + ((readings - self.origin_ticks - expected + half) & self.mask) - half

    def nanoseconds(self, ticks: Times) -> Times:
        seconds, rest = np.divmod(ticks, self.rate)
        time: Times = seconds * SECOND + np.rint(rest * (SECOND / self.rate)).astype(np.int64)
        return time
