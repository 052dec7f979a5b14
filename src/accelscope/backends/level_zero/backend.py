"""Tracing Level Zero's GPUs."""

from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from accelscope.backends.protocol import Status
from accelscope.backends.ze.tracing import TracerBackend

INTEL = "0x8086"


class LevelZero(TracerBackend):
    name = "level-zero"
    title = "Level Zero"
    kinds = ("kernel", "memcpy", "memset", "api", "memory", "other")
    domains = ("runtime", "launch")
    holds_records_back = True
    device_files = "dxg"  # under WSL
    driver_libraries = ("libze_intel_gpu",)

    def may_have_device(self, current: Mapping[str, str]) -> bool:
        """Every maker's GPU has a render node, so those are told apart by their vendor."""
        return super().may_have_device(current) or any(
            _may_be_intel(node.name) for node in Path("/dev/dri").glob("renderD*")
        )

    def status(self) -> Status:
        from accelscope.backends.level_zero import discovery

        return discovery.status(self)


def _may_be_intel(node: str) -> bool:
    with suppress(OSError):
        return Path("/sys/class/drm", node, "device/vendor").read_text().strip() == INTEL
    return True


BACKEND = LevelZero()
