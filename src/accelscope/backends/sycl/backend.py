"""Subscribing to SYCL's runtime through XPTI."""

import os
from collections.abc import Mapping
from pathlib import Path

from accelscope.backends.kit.probe import ProbeBackend
from accelscope.backends.protocol import Status
from accelscope.spool.libraries import mapped_libraries
from accelscope.trace.errors import AccelscopeError

SUBSCRIBERS, DISPATCHER = "XPTI_SUBSCRIBERS", "XPTI_FRAMEWORK_DISPATCHER"
LAYERS, TRACING_LAYER = "UR_ENABLE_LAYERS", "UR_LAYER_TRACING"
# The runtime reads its settings at its first use, and then loads these.
PLUGINS = ("libur_adapter_", "libpi_")


class Sycl(ProbeBackend):
    name = "sycl"
    kinds = ("kernel", "memcpy", "memset", "api")
    domains = ("runtime", "launch")
    beneath = ("opencl", "level-zero")

    def result_name(self, result: int) -> str:
        from accelscope.backends.sycl.results import result_name

        return result_name(result)

    def status(self) -> Status:
        from accelscope.backends.sycl import discovery

        return discovery.status()

    def environment(self, current: Mapping[str, str]) -> dict[str, str]:
        if "," in str(self.probe_path):
            raise AccelscopeError(f"{SUBSCRIBERS} cannot name a folder that holds a comma")
        return {
            "XPTI_TRACE_ENABLE": "1",
            DISPATCHER: current.get(DISPATCHER) or "libxptifw.so",
            SUBSCRIBERS: _listed_last(str(self.probe_path), current.get(SUBSCRIBERS, "")),
            LAYERS: _listed_last(TRACING_LAYER, current.get(LAYERS, "")),
        }

    def attach(self) -> None:
        super().attach()
        if self.probe_path.name in os.environ.get(SUBSCRIBERS, ""):
            return
        if any(path.name.startswith(PLUGINS) for path in mapped_libraries()):
            raise AccelscopeError(
                "SYCL's runtime had already started. Call accelscope.init() before using it, or "
                "run under `accelscope record`"
            )
        os.environ.update(self.environment(os.environ))


def _listed_last(ours: str, listed: str) -> str:
    others = [each for each in listed.split(",") if each and Path(each).name != Path(ours).name]
    return ",".join([*others, ours])


BACKEND = Sycl()
