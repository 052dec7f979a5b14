"""Ranges, marks, steps, counters and their domains."""

import atexit
import operator
import sys
import threading
import time
from typing import TYPE_CHECKING

from accelscope.trace.errors import AccelscopeError

# inert.py has the plain signatures of what ranges.py does with tricks.
if sys.platform == "linux" and not TYPE_CHECKING:
    from accelscope.library.native.ranges import Range, counter, mark
    from accelscope.library.native.records import begin_step, switch_domain
else:
    from accelscope.library.inert import Range, begin_step, counter, mark, switch_domain

__all__ = [
    "Range",
    "counter",
    "disable_domain",
    "enable_domain",
    "mark",
    "range",
    "start_range",
    "step",
]

range = Range


def start_range(name: str, domain: str | None = None) -> Range:
    """Opens a range. Any thread may call its `end()`."""
    return Range(name, domain).start()


class Step:
    """It ends with its `with` block if it has one, and otherwise when the next step begins."""

    def __init__(self, number: int) -> None:
        self.number = operator.index(number)
        self.began_ns = time.time_ns()
        self.has_block = False
        begin_step(self.number)
        self._range = start_range("step")
        self._range.make_step(number)

    def end(self) -> None:
        self._range.end()

    def __enter__(self) -> "Step":
        self.has_block = True
        return self

    def __exit__(self, *exception: object) -> None:
        self.end()


_latest_steps: dict[int, Step] = {}


def step(number: int | None = None) -> Step:
    """Begins this thread's next step. Steps count from 0 unless they are given a number."""
    previous = _latest_steps.get(threading.get_ident())
    if previous:
        previous.end()
    if number is None:
        number = previous.number + 1 if previous else 0
    begun = _latest_steps[threading.get_ident()] = Step(number)
    return begun


@atexit.register
def end_steps(since_ns: int = 0) -> None:
    """Ends the steps begun since then that only a next step would end."""
    for latest in list(_latest_steps.values()):
        if latest.began_ns >= since_ns and not latest.has_block:
            latest.end()


def enable_domain(name: str | None) -> None:
    """Records this domain's markers again. None is the default domain."""
    switch_domain(name, True)
    _tell_vendors(name, True)


def disable_domain(name: str | None) -> None:
    """Leaves out the markers that begin in this domain from now on, NVTX's and mstx's too."""
    if not switch_domain(name, False):
        raise AccelscopeError(f"Cannot switch off {name!r}: 1,024 domains are off already.")
    _tell_vendors(name, False)


def _tell_vendors(domain: str | None, on: bool) -> None:
    if sys.platform == "linux":
        from accelscope.backends.registry import probe_backends

        for backend in probe_backends():
            backend.switch_domain(domain, on)
