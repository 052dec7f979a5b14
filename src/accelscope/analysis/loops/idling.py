# cython: boundscheck=False, wraparound=False, initializedcheck=False, infer_types=True
"""What the host was doing while the device waited. docs/metrics.md gives the rules in words."""

from typing import Any

import cython
import numpy as np
from numpy.typing import NDArray

from accelscope.analysis.causes import Code

Array = NDArray[Any]

# As plain numbers, which compile. Those up to COLLECTION are what the host is seen to do.
LOADING, ALLOCATION, COMPILATION, COLLECTION, SYNC, LAUNCH, OTHER, DISPATCH, STREAM, UNKNOWN = map(
    int, Code
)

# No framework spends this long on one launch without doing something else.
LONG_STRETCH_NS = 300_000
LONG_GAP_NS = 1_000_000
# Nor does a device take this long to move on to work that is already queued.
LONG_DISPATCH_NS = 100_000
USUAL_DISPATCH_NS = 10_000
# The launches that it takes to get ahead of a drained device again.
REFILL = 2


class HostWalk:
    """Splits stretches of the host's time by cause."""

    def __init__(self, host: Any, parent: Array, governor: Array, code_of: Array) -> None:
        self.start = host.start
        self.end = host.end
        self.site = host.site
        self.bounds = host.bounds
        self.parent = parent
        # The span that gives each span its cause, or -1.
        self.governor = governor
        self.code_of = code_of
        self.long_stretch = LONG_STRETCH_NS
        # The results of the last walk: by cause, its time, its longest stretch and that one's span.
        self.spent = np.zeros(OTHER + 1, np.int64)
        self.longest = np.zeros(OTHER + 1, np.int64)
        self.longest_span = np.zeros(OTHER + 1, np.int32)
        self.widest = 0
        self.widest_span = -1

    def walk(self, family: int, begin: int, finish: int, near: int) -> None:
        """`near` is a span of the family, best one that starts soon after `begin`."""
        for code in range(OTHER + 1):
            self.spent[code] = self.longest[code] = 0
        self.widest = 0
        following = self.first_after(family, begin, near)
        stop = self.bounds[family + 1]
        span = following - 1 if following > self.bounds[family] else -1
        now = begin
        while now < finish:
            while span >= 0 and self.end[span] <= now:
                width = self.end[span] - max(begin, self.start[span])
                if width >= self.widest:
                    self.widest, self.widest_span = width, span
                span = self.parent[span]
            until = min(finish, self.end[span]) if span >= 0 else finish
            if following < stop and self.start[following] <= until:
                self.credit(span, self.start[following] - now)
                now, span = self.start[following], following
                following += 1
            else:
                self.credit(span, until - now)
                now = until

    def first_after(self, family: int, time: int, near: int) -> int:
        first: int = self.bounds[family]
        stop = self.bounds[family + 1]
        if self.start[near] > time:
            stop, reach = near, 1
            while stop - reach >= first and self.start[stop - reach] > time:
                stop -= reach
                reach *= 2
            first = max(first, stop - reach)
        else:
            first, reach = near, 1
            while first + reach < stop and self.start[first + reach] <= time:
                first += reach
                reach *= 2
            stop = min(stop, first + reach)
        while first < stop:
            middle = (first + stop) >> 1
            if self.start[middle] <= time:
                first = middle + 1
            else:
                stop = middle
        return first

    def credit(self, span: int, time: int) -> None:
        code = LAUNCH if time < self.long_stretch else OTHER
        if span >= 0 and self.governor[span] >= 0:
            span = self.governor[span]
            code = self.code_of[self.site[span]]
        self.spent[code] += time
        if time > self.longest[code]:
            self.longest[code], self.longest_span[code] = time, span

    def totals(self, family_of: Array, stretches: Any) -> Array:
        """The time by cause in a host_path.Stretches, whose other work it fills in."""
        near, begin, finish = stretches.near, stretches.begin, stretches.finish
        other, culprit = stretches.other, stretches.culprit
        totals = np.zeros(OTHER, np.int64)
        for row in range(len(near)):
            self.walk(family_of[self.site[near[row]]], begin[row], finish[row], near[row])
            culprit[row] = self.culprit(OTHER, finish[row] - begin[row])
            if self.spent[LAUNCH] - self.longest[LAUNCH] > 2 * LONG_GAP_NS:
                self.spent[OTHER] += self.spent[LAUNCH]
                self.spent[LAUNCH] = 0
            other[row] = self.spent[OTHER]
            for code in range(OTHER):
                totals[code] += self.spent[code]
        return np.asarray(totals)

    def blame(self, length: int) -> int:
        """The one cause of the stretch just walked."""
        chief, seen = LOADING, 0
        for code in range(COLLECTION + 1):
            seen += self.spent[code]
            if self.spent[code] > self.spent[chief]:
                chief = code
        if seen > 0 and 2 * seen >= length:
            return chief
        if self.spent[SYNC] > 0:
            # Had it not waited, the host could have been ahead by as long as it waited.
            wait = self.longest_span[SYNC]
            lead = min(self.end[wait] - self.start[wait], LONG_GAP_NS)
            if length - self.spent[SYNC] <= max(lead, LONG_STRETCH_NS):
                return SYNC
        # The launch of a large graph is one long stretch, and is overhead all the same.
        if 2 * self.spent[OTHER] > length or length - self.longest[LAUNCH] > 2 * LONG_GAP_NS:
            return OTHER
        return LAUNCH

    def culprit(self, code: int, length: int) -> int:
        """The span that best names that cause."""
        if code == OTHER and 2 * self.widest >= length:
            return self.widest_span
        span: int = self.longest_span[code if self.longest[code] else LAUNCH]
        return span

    def late_span(self, launch: int, origin: int, begin: int) -> int:
        """Where a worker thread launches for an operator, the one of them that took longer."""
        if launch < 0 or launch == origin:
            return origin
        handed_over = max(begin, self.end[origin])
        return launch if self.end[launch] - handed_over > handed_over - begin else origin

    def explain(self, work: Any, gaps: Any, links: Any) -> None:
        """Fills in the gap before each piece of one device's work. `links` is an idle.Links."""
        start, end, site = work.start, work.end, work.site
        length, code, culprit, host_waited = gaps.length, gaps.code, gaps.culprit, gaps.host_waited
        launch, origin = links.launch, links.origin
        family_of, queue_of = links.family_of, links.queue_of
        last, long_dispatch = 0, LONG_DISPATCH_NS
        with cython.nogil:
            for row in range(1, len(start)):
                begin = end[last]
                if start[row] > begin:
                    length[row] = start[row] - begin
                    call = self.late_span(launch[row], origin[row], begin)
                    late = min(start[row], self.end[call]) - begin if call >= 0 else 0
                    if call < 0:
                        code[row] = UNKNOWN
                    elif late <= 0 and queue_of[site[row]] != queue_of[site[last]]:
                        code[row] = STREAM if length[row] <= LONG_GAP_NS else UNKNOWN
                    elif late <= 0:
                        code[row] = DISPATCH if length[row] <= long_dispatch else UNKNOWN
                    elif length[row] - late <= max(late, LONG_GAP_NS):
                        self.walk(family_of[self.site[call]], begin, begin + late, call)
                        code[row] = self.blame(late)
                        culprit[row] = self.culprit(code[row], late)
                        host_waited[row] = self.spent[SYNC] + self.spent[ALLOCATION] > 0
                if end[row] > begin:
                    last = row

    def spread_waits(self, site: Array, is_copy_of: Array, gaps: Any) -> None:
        """A wait also causes the gap before the copy it reads, and those as the queue refills."""
        length, code, culprit = gaps.length, gaps.code, gaps.culprit
        row = 1
        while row < len(site):
            wait, drained = culprit[row], row
            row += 1
            if code[drained] != SYNC:
                continue
            copy = drained - 1
            if is_copy_of[site[copy]] and (code[copy] == DISPATCH or code[copy] == LAUNCH):
                code[copy], culprit[copy] = SYNC, wait
            lead = self.end[wait] - self.start[wait] - length[drained]
            while row < len(site) and row <= drained + REFILL and code[row] == LAUNCH:
                lead -= length[row]
                if lead < 0:
                    break
                code[row], culprit[row] = SYNC, wait
                row += 1


def pacing(start: Array, length: Array, code: Array, host_waited: Array) -> Array:
    """For each piece of a device's work, whether the run would be shorter if the piece were.

    It would not if the device next runs dry, for a good while, with the host not waiting for it.
    """
    paces = np.ones(len(start), np.uint8)
    first = 0
    for row in range(1, len(start)):
        unexplained = code[row] == UNKNOWN and length[row] > USUAL_DISPATCH_NS
        if unexplained or code[row] <= OTHER:
            busy = start[row] - length[row] - start[first]
            if not host_waited[row] and 10 * length[row] > busy:
                for earlier in range(first, row):
                    paces[earlier] = False
            first = row
    return np.asarray(paces).view(bool)
