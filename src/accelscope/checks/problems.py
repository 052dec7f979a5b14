"""What a check finds."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from enum import StrEnum, auto

from accelscope.wording.units import spelled

_RUNS_SHOWN = 6


class Fault(StrEnum):
    """In the order of a report: what may have caused the others comes first."""

    OPERATION_MISMATCH = auto()
    ORDER_MISMATCH = auto()
    ROOT_MISMATCH = auto()
    TYPE_MISMATCH = auto()
    COUNT_MISMATCH = auto()
    REDUCTION_MISMATCH = auto()
    OUT_OF_BOUNDS = auto()
    USE_AFTER_FREE = auto()
    OVERLAP = auto()
    DEADLOCK = auto()
    HANG = auto()
    MISSING_CALL = auto()


@dataclass(frozen=True)
class Problem:
    """`ranks` are the root causes, never those that wait for them."""

    problem: str
    ranks: list[int]
    summary: str


def problem(fault: Fault, ranks: Iterable[int], sentence: str) -> Problem:
    return Problem(fault.value, sorted(set(ranks)), sentence[:1].upper() + sentence[1:])


def in_order(problems: Iterable[Problem]) -> list[Problem]:
    order = list(Fault)
    return sorted(problems, key=lambda it: (order.index(Fault(it.problem)), it.ranks, it.summary))


def named(ranks: Iterable[int]) -> str:
    """Such as "rank 3", "ranks 9 and 14" or "ranks 0-511,513-1023", in a few words."""
    ordered = sorted(set(ranks))
    words = listed(list(map(str, ordered))) if len(ordered) < 3 else spelled(ordered, _RUNS_SHOWN)
    return f"{'rank' if len(ordered) == 1 else 'ranks'} {words}"


def listed(words: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def times(count: int) -> str:
    return f" This happened {count:,} times." if count > 1 else ""


def odd_ones(camps: Iterable[Collection[int]]) -> list[int]:
    """The ranks outside the largest camp, or all of them where none is largest."""
    ordered = sorted(camps, key=len)
    has_majority = len(ordered) > 1 and len(ordered[-1]) > len(ordered[-2])
    return [rank for camp in (ordered[:-1] if has_majority else ordered) for rank in camp]
