"""Having the probe stand in front of whichever MPI the program loads."""

import ctypes
import os
from collections.abc import Mapping, Sequence

from accelscope.backends.functions import Function
from accelscope.backends.probe import ProbeBackend
from accelscope.backends.protocol import Status


class MPI(ProbeBackend):
    name = "mpi"
    kinds = ("api", "sync", "memory")
    domains = ("runtime", "collective")

    @property
    def functions(self) -> Sequence[Function]:
        from accelscope.backends.mpi.table import FUNCTIONS

        return FUNCTIONS

    def result_name(self, result: int) -> str:
        """Each library has its own codes."""
        return f"MPI error {result}" if result else "MPI_SUCCESS"

    def status(self) -> Status:
        from accelscope.backends.mpi.discovery import look

        return look()

    def environment(self, current: Mapping[str, str]) -> dict[str, str]:
        return self.preload(current)

    def attach(self) -> None:
        """As a global library, the probe hears of those that are loaded later."""
        ctypes.CDLL(str(self.probe_path), os.RTLD_GLOBAL)
        super().attach()


BACKEND = MPI()
