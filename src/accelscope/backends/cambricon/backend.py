"""Preloading the probe where Cambricon's libraries are installed, or attaching it to them."""

import ctypes
import os
from collections.abc import Mapping
from pathlib import Path

from accelscope.backends.kit.installed import below, exports, find_library, loaded_library, require
from accelscope.backends.kit.probe import ProbeBackend
from accelscope.backends.protocol import Status
from accelscope.trace.errors import AccelscopeError

RUNTIME, OPERATORS = "libcnrt.so", "libmluops.so"
SUBSCRIBE = "mluOpInternalSubscribe"
TIMES = "ACCELSCOPE_CAMBRICON_TIMES"


class Subscriber(ctypes.Structure):
    """mlu-ops's `mluOpSubscriber_t`."""

    _fields_ = (
        ("idx", ctypes.c_uint32 * 4),
        ("event_type", ctypes.c_uint32),
        ("internal_fields", ctypes.c_void_p),
    )


class Cambricon(ProbeBackend):
    name = "cambricon"
    kinds = ("kernel", "collective", "api", "memory")
    domains = ("runtime", "launch")

    @property
    def subscribers(self) -> list[Subscriber]:
        """This process's subscriptions to mlu-ops's events, as the library filled them in."""
        both = (Subscriber * 2).in_dll(self.probe, "accelscope_subscribers")
        return [Subscriber.from_buffer_copy(each) for each in both if each.event_type]

    def result_name(self, result: int) -> str:
        from accelscope.backends.cambricon.table import result_name

        return result_name(result)

    def status(self) -> Status:
        runtime, operators = (installed(name, os.environ) for name in (RUNTIME, OPERATORS))
        if not runtime and not operators:
            return Status(f"no {RUNTIME} was found; install CNToolkit and set NEUWARE_HOME")
        for path in filter(None, (runtime, operators)):
            exports(path, SUBSCRIBE, os.environ)
        library = ctypes.CDLL(runtime or operators)
        versions = [_runtime_version(library), operators and _build(ctypes.CDLL(operators))]
        count = ctypes.c_uint()
        refusal = getattr(library, "cnrtGetDeviceCount", lambda _: 0)(ctypes.byref(count))
        reason = f"CNRT finds no device: {self.result_name(refusal)}" if refusal else None
        version = ", ".join(filter(None, versions)) or None
        return Status(reason, version, runtime or operators, ["Cambricon MLU"] * count.value)

    def environment(self, current: Mapping[str, str]) -> dict[str, str]:
        """The probe loads nothing, so a library that cannot be loaded harms no one."""
        if current.get(TIMES, "") not in ("", "on", "off"):
            raise AccelscopeError(f"{TIMES} must be on or off")
        has_device = Path("/dev/cambricon_ctl").exists()
        is_here = has_device or any(installed(name, current) for name in (RUNTIME, OPERATORS))
        return self.preload(current) if is_here else {}

    def attach(self) -> None:
        super().attach()
        if self.probe_path.name in os.environ.get("LD_PRELOAD", ""):
            return
        runtime, operators = (installed(name, os.environ) for name in (RUNTIME, OPERATORS))
        if not runtime and not operators and not Path("/dev/cambricon_ctl").exists():
            return
        loaded = loaded_library(RUNTIME)
        if runtime and not loaded:
            require(runtime, "cnrtInvokeKernel", os.environ)
        if path := loaded or runtime:
            handle = ctypes.c_void_p(ctypes.CDLL(path)._handle)
            if not self.probe.accelscope_stand_in_front(handle) & 1:
                raise AccelscopeError("this process may not change its own symbol tables")
        if (
            operators
            and not loaded_library(OPERATORS)
            and exports(operators, SUBSCRIBE, os.environ)
        ):
            ctypes.CDLL(operators)
        self.probe.accelscope_subscribe(None)


def installed(name: str, environment: Mapping[str, str]) -> str | None:
    """LIBCNRT_NAME is mlu-ops's own way to name another runtime."""
    folders = [*below(environment, "NEUWARE_HOME", "lib64", "lib"), "/usr/local/neuware/lib64"]
    other = environment.get("LIBCNRT_NAME") if name == RUNTIME else None
    return find_library(other or name, environment, folders)


def _runtime_version(library: ctypes.CDLL) -> str | None:
    parts = [ctypes.c_int() for _ in range(3)]
    function = getattr(library, "cnrtGetLibVersion", None)
    if not function or function(*map(ctypes.byref, parts)):
        return None
    return f"CNRT {'.'.join(str(part.value) for part in parts)}"


def _build(library: ctypes.CDLL) -> str:
    said = ["mlu-ops"]
    for word, name in (("commit", "GetCommitId"), ("branch", "GetBranchInfo")):
        if function := getattr(library, f"mluOpInternal{name}", None):
            function.restype = ctypes.c_char_p
            said.append(f"{word} {(function() or b'unknown').decode(errors='replace')}")
    return " ".join([*said, "with events" if hasattr(library, SUBSCRIBE) else "without events"])


BACKEND = Cambricon()
