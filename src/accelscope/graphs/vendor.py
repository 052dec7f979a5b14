"""Loading an engine with its telemetry off, and telling its failures in a line."""

import re
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

from accelscope.backends.telemetry import import_quietly
from accelscope.trace.errors import AccelscopeError, GraphError
from accelscope.wording.units import printable

_PLACE_IN_SOURCE = re.compile(r"Exception from \S+|Check '.*?' failed at \S+|/\S+\.(?:cc|h):\d+ ")
_LONGEST_REASON = 400

Result = TypeVar("Result")


def load(package: str) -> Any:
    try:
        return import_quietly(package)
    except ImportError as error:
        raise GraphError(f"Cannot load {package}: {error}. {how_to_install(package)}") from error


def how_to_install(package: str) -> str:
    return f"Run: pip install 'accelscope[{package}]'"


@contextmanager
def failing_as(what: str) -> Iterator[None]:
    """The engines' exceptions share no class, and their messages hold a trail of C++ files."""
    try:
        yield
    except AccelscopeError:
        raise
    except Exception as error:
        reason = " ".join(_PLACE_IN_SOURCE.sub("", str(error)).split())
        raise GraphError(printable(f"{what}: {reason[:_LONGEST_REASON]}")) from error


def timed(call: Callable[[], Result]) -> tuple[Result, int, int]:
    """The result, the start since the Unix epoch, and the duration."""
    start, began = time.time_ns(), time.perf_counter_ns()
    result = call()
    return result, start, time.perf_counter_ns() - began
