"""The backends: our own, and those of other packages."""

from collections.abc import Iterable
from functools import cache
from importlib import import_module

from accelscope.backends.kit.probe import ProbeBackend
from accelscope.backends.protocol import Backend
from accelscope.plugins import load_plugins
from accelscope.trace.errors import AccelscopeError

# Each names a folder here (with an underscore for a dash), whose `backend` module has a BACKEND.
BUILT_IN = [
    "cuda",
    "opencl",
    "sycl",
    "level-zero",
    "hip",
    "ascend",
    "cambricon",
    "nvtx",
    "context",
    "intel-npu",
    "mpi",
    "nccl",
    "torch-distributed",
]


def package_of(name: str) -> str:
    return f"accelscope.backends.{name.replace('-', '_')}"


def built_in(name: str) -> ProbeBackend:
    backend: ProbeBackend = import_module(f"{package_of(name)}.backend").BACKEND
    return backend


def probe_backends() -> list[ProbeBackend]:
    return [built_in(name) for name in BUILT_IN]


@cache
def all_backends() -> dict[str, Backend]:
    plugins = {plugin.name: plugin for plugin in load_plugins("backends", Backend).values()}
    ours = {backend.name: backend for backend in probe_backends()}
    return ours | plugins | ours


def chosen(names: Iterable[str] | None) -> list[Backend]:
    """The backends of these names, or all of them."""
    backends = all_backends()
    if names is None:
        return list(backends.values())
    wanted = [names] if isinstance(names, str) else list(names)
    by_lower_case = {name.lower(): backend for name, backend in backends.items()}
    for name in wanted:
        if name.lower() not in by_lower_case:
            raise AccelscopeError(
                f"There is no backend {name!r}. Choose from {', '.join(backends)}."
            )
    return [backend for name, backend in by_lower_case.items() if name in map(str.lower, wanted)]


def for_recording(names: Iterable[str] | None) -> list[Backend]:
    """The backends of these names and those beneath them, or all of them."""
    wanted = chosen(names)
    return chosen(name for it in wanted for name in (it.name, *getattr(it, "beneath", ())))
