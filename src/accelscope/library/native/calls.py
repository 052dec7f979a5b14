"""Hands calls to subscribers, on the calling thread."""

import sys
import time
import traceback
from collections.abc import Callable
from functools import lru_cache
from typing import Any

import cython
from cython.cimports.accelscope.library.native import python_api as python
from cython.cimports.accelscope.library.native import spool_api as spool
from cython.cimports.accelscope.library.native.gil import gil_is_obtainable
from cython.cimports.cpython.ref import Py_DECREF, Py_INCREF

from accelscope.backends.meanings.demangle import demangle
from accelscope.library.native.interruptions import pass_on_if_from_signal

Triple = tuple[int, int, int] | None
_NO_RESULT = -(1 << 63)

# A watched function, its subscribers, and those of them who also want it beneath a SYCL call.
Route = tuple[Any, tuple["Subscriber", ...], tuple["Subscriber", ...]]
# For each backend with a probe: its name, and the route of each watched function.
routes: dict[bytes, tuple[str, dict[int, Route]]] = {}
_threads_in_callbacks = cython.declare(set, set())


class Call:
    """One side of a call to a runtime. Everything in it is a copy, and stays valid."""

    # "enter" or "exit"
    site: str
    backend: str
    name: str
    kernel_name: str | None
    grid: Triple
    block: Triple
    threads: Triple
    # None on entry, and where the vendor does not say.
    result: Any
    correlation: int
    # The subscriber's own. What it sets on entry, it finds here on exit.
    data: Any
    _function: Any
    _packed: bytes | None
    _arguments: dict[str, Any] | None

    @property
    def arguments(self) -> dict[str, Any]:
        if self._arguments is None:
            self._arguments = self._function.arguments(self._packed)
        return self._arguments

    def __repr__(self) -> str:
        return f"<{self.site} {self.name} #{self.correlation}>"

    def _twin(self, site: str) -> "Call":
        twin = Call.__new__(Call)
        twin.site, twin.backend, twin.name = site, self.backend, self.name
        twin.kernel_name, twin.correlation, twin.data = (
            self.kernel_name,
            self.correlation,
            self.data,
        )
        twin.grid, twin.block, twin.threads = self.grid, self.block, self.threads
        twin._function, twin._packed, twin._arguments = (
            self._function,
            self._packed,
            self._arguments,
        )
        return twin


def reported_call(
    backend: str,
    name: str,
    correlation: int,
    arguments: dict[str, Any],
    kernel_name: str | None,
    grid: Triple,
    block: Triple,
) -> Call:
    call = cython.declare(Call, Call.__new__(Call))
    call.backend, call.name, call.correlation = backend, name, correlation
    call._arguments, call.kernel_name, call.grid, call.block = arguments, kernel_name, grid, block
    return call


class Subscriber:
    def __init__(self, callback: Callable[[Call], object]) -> None:
        self.callback = callback
        self.is_open = True
        self.errors = 0

    def _deliver(self, call: Call) -> None:
        thread = python.PyThread_get_thread_ident()
        _threads_in_callbacks.add(thread)
        try:
            self.callback(call)
        except BaseException as error:
            if not pass_on_if_from_signal(error):
                self.errors += 1
                if self.errors == 1:
                    report_failure(self.callback)
        finally:
            _threads_in_callbacks.discard(thread)


def report_failure(callback: object) -> None:
    print(f"accelscope: {callback!r} raised. Further errors are only counted.", file=sys.stderr)
    traceback.print_exc()


def announce_enter(
    call: Call, subscribers: tuple[Subscriber, ...]
) -> list[tuple[Subscriber, Call]]:
    """Returns what `announce_exit` needs. Calls made from a callback go to no one."""
    entries: list[tuple[Subscriber, Call]] = []
    if _threads_in_callbacks and python.PyThread_get_thread_ident() in _threads_in_callbacks:
        return entries
    for subscriber in subscribers:
        if subscriber.is_open:
            own = call._twin("enter")
            entries.append((subscriber, own))
            subscriber._deliver(own)
    return entries


def announce_exit(entries: list[tuple[Subscriber, Call]], result: object) -> None:
    for subscriber, entered in reversed(entries):
        if subscriber.is_open:
            own = entered._twin("exit")
            own.result = result
            subscriber._deliver(own)


@lru_cache(maxsize=4096)
def _readable(symbol: bytes) -> str:
    return demangle(symbol.decode(errors="replace"))


def _triple(sizes: Any) -> Triple:
    return (sizes[0], sizes[1], sizes[2]) if sizes[0] else None


def _call_from(seen: Any, backend: str, function: Any) -> Call:
    call = Call.__new__(Call)
    call.backend, call.name, call.correlation = backend, function.name, seen.correlation
    call._function = function
    call._packed = cython.cast(cython.p_const_char, seen.arguments)[: seen.arguments_size]
    if seen.text != cython.NULL:
        call._arguments = function.arguments(call._packed, seen.text.decode("utf-8", "replace"))
    if seen.kernel_name != cython.NULL:
        call.kernel_name = _readable(seen.kernel_name)
        call.grid, call.block = _triple(seen.grid), _triple(seen.block)
        call.threads = _triple(seen.threads)
    return call


def _announce(seen: Any, entering: bool) -> None:
    if not entering:
        entries = cython.cast(list, seen.subscribers_data)
        Py_DECREF(entries)
        result: object = seen.result
        announce_exit(entries, None if result == _NO_RESULT else result)
    elif (backend := routes.get(seen.backend)) and (route := backend[1].get(seen.function)):
        subscribers = route[2] if spool.spool_outer_call().correlation else route[1]
        entries = announce_enter(_call_from(seen, backend[0], route[0]), subscribers)
        if entries:
            Py_INCREF(entries)
            seen.subscribers_data = cython.cast(cython.p_void, entries)


def _announce_aside(seen: Any, entering: bool) -> None:
    """Destructors call runtimes while an exception is on its way up. That one must survive."""
    kind = error = traceback = cython.NULL
    python.PyErr_Fetch(cython.address(kind), cython.address(error), cython.address(traceback))
    try:
        _announce(seen, entering)
    except BaseException as raised:
        if not pass_on_if_from_signal(raised):
            raise
    finally:
        python.PyErr_Restore(kind, error, traceback)


def _hook(seen: Any, entering: bool) -> None:
    if python.PyGILState_GetThisThreadState() != cython.NULL or gil_is_obtainable():
        _announce_aside(seen, entering)


def set_hooked(hooked: bool) -> None:
    if hooked:
        spool.spool_set_call_hook(_hook)
    else:
        spool.spool_set_call_hook(cython.NULL)


def unhook_for_exit() -> None:
    """A thread that asks for the GIL after Python has begun to shut down is killed, or hangs."""
    set_hooked(False)
    deadline = time.monotonic() + 1
    while spool.spool_threads_in_call_hook() and time.monotonic() < deadline:
        time.sleep(0.001)
