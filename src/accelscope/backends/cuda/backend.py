"""Having NVIDIA's driver load the probe, or attaching it to a driver that has started."""

import ctypes
import os
import warnings
from collections.abc import Mapping

from accelscope.backends.cuda import discovery
from accelscope.backends.cuda.results import result_name
from accelscope.backends.kit.probe import ProbeBackend
from accelscope.backends.protocol import Status
from accelscope.trace.errors import AccelscopeError, VendorError

INJECTION = "CUDA_INJECTION64_PATH"
CALLS = "ACCELSCOPE_CUDA_CALLS"
CUPTI_FOLDERS = "ACCELSCOPE_CUPTI_FOLDERS"


class CUDA(ProbeBackend):
    name = "cuda"
    kinds = (
        "kernel",
        "collective",
        "memcpy",
        "memset",
        "api",
        "sync",
        "memory",
        "overhead",
        "other",
    )
    domains = ("runtime", "launch")
    holds_records_back = True

    def result_name(self, result: int) -> str:
        return result_name(result)

    def status(self) -> Status:
        os.environ[CUPTI_FOLDERS] = self.environment(os.environ)[CUPTI_FOLDERS]
        return discovery.status(self.probe)

    def environment(self, current: Mapping[str, str]) -> dict[str, str]:
        if current.get(CALLS, "").lower() not in ("", "chosen", "all"):
            raise AccelscopeError(f"{CALLS} must be chosen or all")
        folders = ":".join(discovery.cupti_folders(current))
        return self.claim_variable(INJECTION, current) | {CUPTI_FOLDERS: folders}

    def attach(self) -> None:
        # A driver that has yet to start calls the probe when it does.
        os.environ.update(self.environment(os.environ))
        super().attach()

    def set_recording(self, recording: bool) -> None:
        self.probe.accelscope_record(recording)
        if recording:
            self._failure()

    def set_correlating(self, correlating: bool) -> None:
        self.probe.accelscope_correlate(correlating)

    def watch(self, function: int, watched: bool) -> None:
        super().watch(function, watched)
        try:
            failure = self._failure() if watched else None
        except VendorError as error:
            failure = str(error)
        if failure:  # the subscriber still gets the other backends' calls
            warnings.warn(f"CUDA's calls cannot be followed. {failure}", RuntimeWarning, 2)

    def flush_unfinished(self) -> None:
        self.probe.accelscope_flush_unfinished()

    def _failure(self) -> str | None:
        """Why the probe has left CUPTI, which traces say too. Raises if CUPTI refused a call."""
        call, code, code_name = ctypes.c_char_p(), ctypes.c_int(), ctypes.c_char_p()
        self.probe.accelscope_failure.restype = ctypes.c_char_p
        sentence: bytes | None = self.probe.accelscope_failure(
            *map(ctypes.byref, (call, code, code_name))
        )
        if call.value and code_name.value:
            raise VendorError(self.name, call.value.decode(), code.value, code_name.value.decode())
        return sentence.decode() if sentence else None


BACKEND = CUDA()
