"""A backend whose probe is a tracer of the loader's tracing layer, made by tracer.h."""

import ctypes
import os
from collections.abc import Mapping
from pathlib import Path

from accelscope.backends.kit.probe import ProbeBackend
from accelscope.backends.ze.results import result_name
from accelscope.spool.libraries import mapped_libraries
from accelscope.trace.errors import AccelscopeError, TooLateError

LOADER, LAYER = "libze_loader.so.1", "libze_tracing_layer.so.1"
OTHER_DRIVERS = "ZE_ENABLE_ALT_DRIVERS"
_TRACING = {"ZE_ENABLE_TRACING_LAYER": "1"}


class TracerBackend(ProbeBackend):
    # The runtime, as users call it.
    title: str
    # The kernel's device files, as a pattern under /dev. Without one, programs are left alone.
    device_files: str
    # How the names of the user-mode drivers begin.
    driver_libraries: tuple[str, ...]
    _is_traced = False

    def result_name(self, result: int) -> str:
        return result_name(result)

    def may_have_device(self, current: Mapping[str, str]) -> bool:
        return bool(current.get(OTHER_DRIVERS)) or any(Path("/dev").glob(self.device_files))

    def environment(self, current: Mapping[str, str]) -> dict[str, str]:
        return self.preload(current) | _TRACING if self.may_have_device(current) else {}

    def attach(self) -> None:
        super().attach()
        is_preloaded = self.probe_path.name in os.environ.get("LD_PRELOAD", "")
        if is_preloaded or self._is_traced or not self.may_have_device(os.environ):
            return
        if self._driver_is_loaded():
            raise TooLateError(self.name, self.title)
        try:
            ctypes.CDLL(LOADER)
        except OSError:
            return
        if reason := self.missing_layer():
            raise AccelscopeError(reason)
        os.environ.update(_TRACING)
        self.probe.accelscope_trace(ctypes.c_void_p(ctypes.CDLL(LAYER)._handle))
        self._is_traced = True

    def missing_layer(self) -> str | None:
        try:
            ctypes.CDLL(LAYER)
        except OSError:
            return f"Level Zero's loader is installed without its tracing layer, {LAYER}"
        return None

    def _driver_is_loaded(self) -> bool:
        others = filter(None, os.environ.get(OTHER_DRIVERS, "").split(","))
        names = (*self.driver_libraries, *(Path(path).name for path in others))
        return any(path.name.startswith(names) for path in mapped_libraries())
