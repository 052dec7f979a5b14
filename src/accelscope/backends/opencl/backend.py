"""Putting the layer in front of OpenCL's drivers."""

import os
from collections.abc import Mapping
from pathlib import Path

from accelscope.backends.kit.probe import ProbeBackend
from accelscope.backends.opencl import discovery
from accelscope.backends.opencl.results import result_name
from accelscope.backends.protocol import Status
from accelscope.trace.errors import TooLateError

LAYERS = "OPENCL_LAYERS"


class OpenCL(ProbeBackend):
    name = "opencl"
    kinds = ("kernel", "memcpy", "memset", "api", "memory", "other")
    domains = ("runtime", "launch")

    def result_name(self, result: int) -> str:
        return result_name(result)

    def status(self) -> Status:
        return discovery.status()

    def environment(self, current: Mapping[str, str]) -> dict[str, str]:
        listed = filter(None, current.get(LAYERS, "").split(os.pathsep))
        others = [layer for layer in listed if Path(layer).name != self.probe_path.name]
        # The first layer is the nearest to the driver, so the others see only the program's calls.
        return {LAYERS: os.pathsep.join([str(self.probe_path), *others])}

    def attach(self) -> None:
        super().attach()
        if not self.probe.accelscope_loader_count() and discovery.driver_is_loaded():
            raise TooLateError(self.name, "OpenCL")
        if self.probe_path.name not in os.environ.get(LAYERS, ""):
            os.environ.update(self.environment(os.environ))


BACKEND = OpenCL()
