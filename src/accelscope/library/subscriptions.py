"""Callbacks as calls enter and leave a runtime."""

import atexit
import os
import threading
from collections.abc import Callable, Iterable
from functools import lru_cache
from typing import Self

from accelscope.backends.registry import probe_backends
from accelscope.library.hooks import ensure_init, hooks
from accelscope.library.native import calls, gil
from accelscope.library.native.calls import Call, Subscriber
from accelscope.library.words import as_set, checked
from accelscope.trace.kinds import Role

__all__ = ["Call", "Subscription", "subscribe", "subscribers_to"]

DOMAINS: dict[str, set[Role | None]] = {
    "runtime": {None, *Role},
    "launch": {Role.LAUNCH, Role.GRAPH_LAUNCH},
    "collective": {Role.COMMUNICATE},
}

# Not the hooks' lock: a callback may close its subscription while a flush waits for its call.
_lock = threading.RLock()
_open: list["Subscription"] = []
_helped_pid = 0


class Subscription(Subscriber):
    """`errors` counts the callback's exceptions."""

    def __init__(
        self,
        callback: Callable[[Call], object],
        names: frozenset[str],
        domains: frozenset[str],
        backends: frozenset[str],
    ) -> None:
        super().__init__(callback)
        self._names, self._backends = names, backends
        self._roles = {role for domain in domains for role in DOMAINS[domain]}
        self._refusals_before = gil.refusals()
        with _lock:
            _open.append(self)
            _reroute()

    @property
    def missed(self) -> int:
        """Callbacks left out of any subscription since this one began, to avoid a deadlock."""
        return gil.refusals() - self._refusals_before

    def wants(self, backend: str, name: str, role: Role | None) -> bool:
        in_backend = not self._backends or backend in self._backends
        return in_backend and (name in self._names or role in self._roles)

    def wants_beneath_sycl(self, name: str) -> bool:
        """Whoever follows launches hears of each once, from the call that the program made."""
        hears_sycl = self.wants("sycl", "", Role.LAUNCH)
        return name in self._names or None in self._roles or not hears_sycl

    def close(self) -> None:
        """No callback begins after this. Those running on other threads are not waited for."""
        with _lock:
            if self.is_open:
                self.is_open = False
                _open.remove(self)
                _reroute()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


def subscribe(
    callback: Callable[[Call], object],
    names: Iterable[str] | None = None,
    domains: Iterable[str] | None = None,
    *,
    backends: Iterable[str] | None = None,
) -> Subscription:
    """Calls `callback(call)` on the calling thread, as each chosen call enters and exits.

    Choose by function name, by domain ("runtime", "launch", "collective"), or both. With neither,
    every call is chosen.
    """
    if not callable(callback):
        raise TypeError(f"subscribe takes a function to call, not {type(callback).__name__}.")
    everything = names is None and domains is None
    chosen_domains = checked(["runtime"] if everything else domains, DOMAINS, "domain")
    ensure_init()
    return Subscription(callback, as_set(names), chosen_domains, as_set(backends))


@lru_cache(maxsize=4096)
def subscribers_to(backend: str, name: str, role: Role | None) -> tuple[Subscription, ...]:
    return tuple(each for each in _open if each.wants(backend, name, role))


def _beneath_sycl(subscribers: Iterable[Subscription], name: str) -> tuple[Subscription, ...]:
    return tuple(each for each in subscribers if each.wants_beneath_sycl(name))


def _reroute() -> None:
    """Probes are told which functions are wanted, so that the others never enter Python."""
    global _helped_pid
    subscribers_to.cache_clear()
    if _open and _helped_pid != os.getpid():
        _helped_pid = os.getpid()
        gil.start_helper()
    calls.set_hooked(bool(_open))
    for backend in probe_backends():
        if backend.name not in hooks.backends and backend.name.encode() not in calls.routes:
            continue
        routes: dict[int, calls.Route] = {
            number: (function, subscribers, _beneath_sycl(subscribers, function.name))
            for number, function in enumerate(backend.functions)
            if (subscribers := subscribers_to(backend.name, function.name, function.role))
        }
        _, before = calls.routes.get(backend.name.encode(), ("", {}))
        calls.routes[backend.name.encode()] = backend.name, routes
        for number in before.keys() ^ routes.keys():
            backend.watch(number, number in routes)


def _forget_in_child() -> None:
    """A forked child has none of the threads that callbacks may count on."""
    global _lock
    _lock = threading.RLock()
    for each in _open:
        each.is_open = False
    _open.clear()
    subscribers_to.cache_clear()
    calls.set_hooked(False)


atexit.register(calls.unhook_for_exit)
os.register_at_fork(after_in_child=_forget_in_child)
