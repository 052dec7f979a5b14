"""Part of a trace: some ranks, some steps, a stretch of time."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

from accelscope.trace.errors import AccelscopeError
from accelscope.wording.reading import nanoseconds

Numbers = int | str | Iterable[int]
Moment = int | str | None
Stretch = str | tuple[Moment, Moment]

# How the note on a trace that was cut begins.
CUT_NOTE = "Cut to"

_NUMBER_RANGE = re.compile(r"(\d{1,18})(?:\s*(?:-|\.\.|:)\s*(\d{1,18}))?")


@dataclass(frozen=True)
class Cut:
    ranks: tuple[range, ...] | None = None
    steps: tuple[range, ...] | None = None
    # From the trace's first event.
    time_ns: tuple[int | None, int | None] | None = None

    @classmethod
    def parse(cls, time: Stretch | None, step: Numbers | None, rank: Numbers | None) -> Self:
        return cls(
            ranks=None if rank is None else _ranges(rank, "rank"),
            steps=None if step is None else _ranges(step, "step"),
            time_ns=None if time is None else _stretch(time),
        )


def _ranges(numbers: Numbers, noun: str) -> tuple[range, ...]:
    if isinstance(numbers, str):
        return tuple(_range(word.strip(), noun) for word in numbers.split(","))
    each = numbers if isinstance(numbers, Iterable) else [numbers]
    return tuple(range(number, number + 1) for number in each)


def _range(text: str, noun: str) -> range:
    match = _NUMBER_RANGE.fullmatch(text)
    if not match or not (numbers := range(int(match[1]), int(match[2] or match[1]) + 1)):
        raise AccelscopeError(f"{text!r} is no {noun}. Write {noun}s as 3, 0-3 or 0,2,5-7.")
    return numbers


def _stretch(time: Stretch) -> tuple[int | None, int | None]:
    ends = re.split(r":|\.\.|(?<=[a-z\d])\s*-", time) if isinstance(time, str) else time
    if len(ends) != 2:
        raise AccelscopeError(f"{time!r} is no stretch of time. Write 10ms:2s, 10ms: or :2s.")
    start, end = map(_nanoseconds, ends)
    if start is not None and end is not None and end <= start:
        raise AccelscopeError(f"The stretch of time {time!r} does not end after it starts.")
    return start, end


def _nanoseconds(moment: Moment) -> int | None:
    if not isinstance(moment, str):
        return moment
    return nanoseconds(moment) if moment.strip() else None
