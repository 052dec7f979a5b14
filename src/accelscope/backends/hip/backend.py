"""Having rocprofiler-sdk load the probe as HIP starts."""

import ctypes
import os
import sys
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from accelscope.backends.kit.installed import below, find_library, loaded_library, require
from accelscope.backends.kit.probe import ProbeBackend
from accelscope.backends.protocol import Status
from accelscope.trace.errors import AccelscopeError, TooLateError

SDK, RUNTIME = "librocprofiler-sdk.so", "libamdhip64.so"
TOOLS = "ROCP_TOOL_LIBRARIES"
# Where HIP's registration library finds the SDK. Asked for a tool with no SDK, it aborts.
WHICH_SDK = "ROCPROFILER_REGISTER_LIBRARY"
DRIVER = Path("/dev/kfd")
_ABSENT = f"no {SDK} was found; install rocprofiler-sdk (ROCm 6.2 or later) or set ROCM_PATH"


class HIP(ProbeBackend):
    name = "hip"
    kinds = ("kernel", "collective", "memcpy", "api", "marker")
    domains = ("runtime", "launch")
    holds_records_back = True

    def result_name(self, result: int) -> str:
        from accelscope.backends.hip.results import result_name

        return result_name(result)

    def status(self) -> Status:
        if not (sdk := _find_sdk(os.environ)):
            return Status(_ABSENT)
        parts = [ctypes.c_uint32() for _ in range(3)]
        version = None
        if get_version := getattr(ctypes.CDLL(sdk), "rocprofiler_get_version", None):
            get_version(*map(ctypes.byref, parts))
            version = f"rocprofiler-sdk {'.'.join(str(part.value) for part in parts)}"
        devices: list[str] = []
        with suppress(OSError, AttributeError):  # a program may bring its own HIP
            runtime, count = ctypes.CDLL(installed(RUNTIME, os.environ) or RUNTIME), ctypes.c_int()
            if result := runtime.hipGetDeviceCount(ctypes.byref(count)):
                return Status(f"HIP did not start: {self.result_name(result)}", version, sdk)
            name = ctypes.create_string_buffer(256)
            for number in range(count.value):
                runtime.hipDeviceGetName(name, len(name), number)
                devices.append(name.value.decode(errors="replace"))
        return Status(None, version, sdk, devices)

    def environment(self, current: Mapping[str, str]) -> dict[str, str]:
        if not (sdk := _find_sdk(current)):
            if DRIVER.exists() and installed(RUNTIME, current):
                raise AccelscopeError(_ABSENT)
            return {}
        listed = filter(None, current.get(TOOLS, "").split(":"))
        others = [each for each in listed if Path(each).name != self.probe_path.name]
        if str(self.probe_path) not in current.get(TOOLS, ""):
            require(sdk, "rocprofiler_create_context", current)
        # Early versions overlook the last of several tools, unless a colon follows it.
        tools = ":".join([str(self.probe_path), *others, *([""] if others else [])])
        return {TOOLS: tools, WHICH_SDK: sdk}

    def attach(self) -> None:
        super().attach()
        variables = self.environment(os.environ)
        was_called = ctypes.c_bool.in_dll(self.probe, "accelscope_was_called")
        if variables and not was_called and _has_started():
            raise TooLateError(self.name, "HIP")
        os.environ.update(variables)

    def set_recording(self, recording: bool) -> None:
        self.probe.accelscope_record(recording)


def installed(name: str, environment: Mapping[str, str]) -> str | None:
    packages = (place for place in sys.path if place.endswith("-packages"))
    folders = [f"{place}/_rocm_sdk_core/lib" for place in packages]
    for variable in ("ROCM_PATH", "ROCM_HOME"):
        folders += below(environment, variable, "lib")
    return find_library(name, environment, [*folders, "/opt/rocm/lib"])


def _find_sdk(environment: Mapping[str, str]) -> str | None:
    return environment.get(WHICH_SDK) or installed(SDK, environment)


def _has_started() -> bool:
    """HIP looks for tools once, just before it opens the driver."""
    if sdk := loaded_library(SDK):
        status = ctypes.c_int()
        getattr(ctypes.CDLL(sdk), "rocprofiler_is_initialized", id)(ctypes.byref(status))
        return bool(status.value)
    return any(each.resolve() == DRIVER for each in Path("/proc/self/fd").iterdir())


BACKEND = HIP()
