"""Tagging work with the caller's own id."""

import operator
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache

from accelscope.trace.errors import AccelscopeError


@contextmanager
def correlate(user_id: int) -> Iterator[None]:
    """Calls made inside, and their device work, get this id in the `user_id` column."""
    if not 0 <= operator.index(user_id) < 1 << 64:
        raise AccelscopeError(f"correlate takes an id from 0 to 2**64 - 1, and got {user_id}.")
    if sys.platform != "linux":
        yield
        return
    from accelscope.library.native import scopes

    listeners = _tell_probes()
    scope = scopes.enter_correlation(user_id)
    try:
        for listener in listeners:
            listener()
        yield
    finally:
        scopes.leave(scope)
        for listener in listeners:
            listener()


@cache
def _tell_probes() -> list[Callable[[], object]]:
    from accelscope.backends.registry import probe_backends

    for backend in probe_backends():
        backend.set_correlating(True)
    return [each for backend in probe_backends() if (each := backend.scope_listener())]
