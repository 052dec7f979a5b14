"""Analyses build on one another, and each runs once for a trace."""

from collections.abc import Callable
from functools import wraps
from typing import TypeVar
from weakref import WeakKeyDictionary

# A trace, or the digest of a job.
Data = TypeVar("Data")
Result = TypeVar("Result")


def once_per_trace(analysis: Callable[[Data], Result]) -> Callable[[Data], Result]:
    results: WeakKeyDictionary[Data, Result] = WeakKeyDictionary()

    @wraps(analysis)
    def remembering(trace: Data) -> Result:
        if trace not in results:
            results[trace] = analysis(trace)
        return results[trace]

    return remembering
