"""Backends whose probe waits for a library to load, and then repoints its symbols."""

import ctypes
from collections.abc import Mapping

from accelscope.backends.kit.probe import ProbeBackend


class RedirectingBackend(ProbeBackend):
    def environment(self, current: Mapping[str, str]) -> dict[str, str]:
        return self.preload(current)

    def attach(self) -> None:
        """As a global library, the probe hears of those that are loaded later."""
        ctypes.CDLL(str(self.probe_path), ctypes.RTLD_GLOBAL)
        super().attach()
