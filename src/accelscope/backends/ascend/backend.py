"""Preloading MSPTI with the probe, or attaching both to a running program."""

import ctypes
import os
import re
import warnings
from collections.abc import Callable, Mapping
from pathlib import Path

from accelscope.backends.kit.installed import below, find_library, loaded_library, require
from accelscope.backends.kit.probe import ProbeBackend
from accelscope.backends.protocol import Status
from accelscope.trace.errors import AccelscopeError, VendorError

LIBRARY = "libmspti.so"
# Tells the preloaded probe which library was preloaded with it.
VARIABLE = "ACCELSCOPE_MSPTI"


class _Failure(ctypes.Structure):
    _fields_ = (("call", ctypes.c_char_p), ("result", ctypes.c_int), ("callbacks", ctypes.c_int))


class Ascend(ProbeBackend):
    name = "ascend"
    kinds = ("kernel", "collective", "api", "marker", "memory", "other")
    domains = ("runtime", "launch", "collective")
    holds_records_back = True

    def __init__(self) -> None:
        self._mspti: ctypes.CDLL | None = None
        self._is_recording = False
        self._watched: set[int] = set()
        self._marker_domains: dict[str, bool] = {}

    def result_name(self, result: int) -> str:
        return "?"  # MSPTI does not say how a call ended

    def status(self) -> Status:
        path = find_mspti(os.environ)
        if not path:
            return Status(f"no {LIBRARY} was found; install CANN and source its set_env.sh")
        self.attach()
        self.set_recording(True)
        return Status(None, _cann_version(path), path, _devices())

    def environment(self, current: Mapping[str, str]) -> dict[str, str]:
        path = find_mspti(current)
        if not path and current.get("ASCEND_HOME_PATH"):
            raise AccelscopeError(f"ASCEND_HOME_PATH has no lib64/{LIBRARY}; update CANN")
        if not path:
            return {}
        if re.search("[ :]", path):
            raise AccelscopeError(f"LD_PRELOAD cannot name {LIBRARY} in a folder with a space")
        require(path, "msptiSubscribe", current, silently=True)
        listed = self.preload(current)["LD_PRELOAD"].split(":")
        # What comes later is initialised earlier, and finalised later.
        others = [each for each in listed if Path(each).name != LIBRARY]
        return {"LD_PRELOAD": ":".join([*others, path]), VARIABLE: path}

    def attach(self) -> None:
        if not self._mspti:
            path = find_mspti(os.environ)
            if path and not loaded_library(LIBRARY):
                require(path, "msptiSubscribe", os.environ, silently=True)
            if not path:
                return
            if not self.probe.accelscope_open(os.fsencode(path)) & 1:
                raise AccelscopeError(f"{path} lacks some of MSPTI's functions")
            self._mspti = ctypes.CDLL(path)
            for name, on in self._marker_domains.items():
                self.switch_domain(name, on)
        super().attach()
        self._update()

    def close(self) -> None:
        super().close()
        self._update()

    def set_recording(self, recording: bool) -> None:
        self._is_recording = recording
        failure = self._update()
        if self._mspti and recording:
            self.probe.accelscope_note_scope()
            if failure.call:
                raise _error(failure.call.decode(), failure.result)

    def watch(self, function: int, watched: bool) -> None:
        super().watch(function, watched)
        is_first = watched and not self._watched
        (self._watched.add if watched else self._watched.discard)(function)
        failure = self._update()
        if is_first and (failure.call or failure.callbacks):
            call = (failure.call or b"msptiEnableDomain").decode()
            error = _error(call, failure.result or failure.callbacks)
            warnings.warn(
                f"Ascend's calls cannot be followed ({error})."
                f" They need {LIBRARY} in LD_PRELOAD, as under `accelscope record`.",
                RuntimeWarning,
                2,
            )

    def scope_listener(self) -> Callable[[], object] | None:
        return self.probe.accelscope_note_scope if find_mspti(os.environ) else None

    def switch_domain(self, name: str | None, on: bool) -> None:
        self._marker_domains[name or "default"] = on
        mspti = self._mspti or ctypes.CDLL(None)
        function = f"msptiActivity{'Enable' if on else 'Disable'}MarkerDomain"
        if switch := getattr(mspti, function, None):
            switch((name or "default").encode(errors="replace"))

    def _update(self) -> _Failure:
        if not self._mspti:
            return _Failure()
        self.probe.accelscope_want(self._is_recording, bool(self._watched))
        return _Failure.in_dll(self.probe, "accelscope_failure")


def find_mspti(environment: Mapping[str, str]) -> str | None:
    """The copy that the user preloads, else CANN's own, else one on the library path."""
    for listed in re.findall("[^ :]+", environment.get("LD_PRELOAD", "")):
        if Path(listed).name == LIBRARY and Path(listed).exists():
            return str(Path(listed).absolute())
    in_cann = find_library(LIBRARY, {}, below(environment, "ASCEND_HOME_PATH", "lib64"))
    return in_cann or find_library(LIBRARY, environment, [])


def _error(call: str, result: int) -> VendorError:
    from accelscope.backends.ascend.table import RESULTS, UNKNOWN_RESULT

    return VendorError("ascend", call, result, RESULTS.get(result, UNKNOWN_RESULT))


def _cann_version(library: str) -> str | None:
    """CANN is installed in a folder that is named after its version."""
    found = re.search(r"/(?:cann-)?(\d+\.\d[\w.]*)/", os.path.realpath(library))
    return f"CANN {found[1]}" if found else None


def _devices() -> list[str]:
    path = find_library(
        "libascendcl.so", os.environ, below(os.environ, "ASCEND_HOME_PATH", "lib64")
    )
    try:
        runtime, count = ctypes.CDLL(path or "libascendcl.so"), ctypes.c_uint32()
        runtime.aclrtGetDeviceCount(ctypes.byref(count))
        runtime.aclrtGetSocName.restype = ctypes.c_char_p
        return [(runtime.aclrtGetSocName() or b"Ascend NPU").decode()] * count.value
    except (OSError, AttributeError):
        return []


BACKEND = Ascend()
