"""Having each Python that the program starts run the modules in `inside`."""

from collections.abc import Mapping
from pathlib import Path

from accelscope.backends.kit.probe import ProbeBackend
from accelscope.backends.protocol import Status
from accelscope.spool.libraries import probe_path
from accelscope.trace.errors import AccelscopeError

_MODULES = "ACCELSCOPE_INSIDE"
_STARTUP = str(Path(__file__).absolute().with_name("startup"))


def run_inside(current: Mapping[str, str], imports: Mapping[str, str]) -> dict[str, str]:
    """Variables under which Python calls `inside.OURS.install(module)` for each {module: OURS}.

    It does so when the program itself has imported that module.
    """
    spool = probe_path("spool")
    if spool is None:
        raise AccelscopeError("recording needs Linux, and this build has no probes")
    if ":" in _STARTUP:
        raise AccelscopeError("PYTHONPATH cannot name a folder that holds a colon")
    pairs = [*current.get(_MODULES, "").split(), *map("=".join, imports.items())]
    entries = current["PYTHONPATH"].split(":") if current.get("PYTHONPATH") else []
    return {
        "PYTHONPATH": ":".join([_STARTUP, *(entry for entry in entries if entry != _STARTUP)]),
        _MODULES: " ".join(dict.fromkeys(pairs)),
        "ACCELSCOPE_LIBRARIES": str(spool.parent),
    }


class Context(ProbeBackend):
    """It works under the launcher alone, so a program has nothing to attach."""

    name = "context"
    kinds = ("marker", "operator", "python")
    domains = ()

    def status(self) -> Status:
        return Status(library=str(self.probe_path))

    def environment(self, current: Mapping[str, str]) -> dict[str, str]:
        return run_inside(current, {"sys": "lines", "torch": "pytorch"})

    def attach(self) -> None:
        return None

    def flush(self, launched_before_ns: int) -> int:
        return 0

    def close(self) -> None:
        return None


BACKEND = Context()
