"""Putting wrapped tables between a program and the NPU's driver."""

import os

from accelscope.backends.intel_npu.words import BACKEND as NAME
from accelscope.backends.protocol import Status
from accelscope.backends.ze.tracing import LOADER, TracerBackend


class IntelNpu(TracerBackend):
    name = NAME
    kinds = ("task", "layer", "api", "other")
    domains = ("runtime", "launch")
    title = "Intel's NPU"
    device_files = "accel/accel*"
    driver_libraries = ("libze_intel_npu", "libze_intel_vpu")

    def status(self) -> Status:
        if not self.may_have_device(os.environ):
            return Status("this machine has no NPU: there is nothing under /dev/accel")
        from accelscope.backends.intel_npu.driver import Driver

        driver = Driver()
        version = f"driver {driver.driver_version(driver.handle)}"
        version += f", profiling extension {driver.profiling_version()}"
        return Status(self.missing_layer(), version, LOADER, [driver.device_name(driver.device)])


BACKEND = IntelNpu()
