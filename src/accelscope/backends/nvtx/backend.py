"""Having NVTX load the probe. NVTX is built into each program, so it needs no driver."""

import os
import sys
from collections.abc import Mapping

from accelscope.backends.kit.probe import ProbeBackend
from accelscope.backends.protocol import Status
from accelscope.trace.errors import TooLateError


class NVTX(ProbeBackend):
    name = "nvtx"
    kinds = ("marker",)
    domains = ()

    def status(self) -> Status:
        return Status(version="3", library=str(self.probe_path))

    def environment(self, current: Mapping[str, str]) -> dict[str, str]:
        return self.claim_variable("NVTX_INJECTION64_PATH", current)

    def attach(self) -> None:
        super().attach()
        variables = self.environment(os.environ)
        if _python_package_has_started() and not self.probe.accelscope_is_injected():
            raise TooLateError(self.name, "NVTX")
        os.environ.update(variables)


def _python_package_has_started() -> bool:
    """NVTX looks for a tool once, at its first use, which in this package makes a domain."""
    domains = getattr(sys.modules.get("nvtx.nvtx"), "_get_domain_cached", None)
    return bool(domains and domains.cache_info().currsize and not os.environ.get("NVTX_DISABLE"))


BACKEND = NVTX()
