"""Finding SYCL's runtime, and its devices through Unified Runtime."""

import ctypes
import os
import sys
from ctypes import byref, c_size_t, c_uint32, c_void_p
from pathlib import Path
from typing import Any

from accelscope.backends.protocol import Status
from accelscope.backends.sycl.results import result_name
from accelscope.spool.libraries import mapped_libraries
from accelscope.trace.errors import AccelscopeError, VendorError

# The library's own numbers, for the releases since 2023. The first with Unified Runtime is 8.
VERSIONS, FIRST_UNIFIED = range(12, 5, -1), 8
ALL_DEVICES, DEVICE_NAME = 2, 66


def find_runtime() -> tuple[Path, int]:
    """The library and its number. Python environments keep it where the system does not look."""
    folders = [*os.environ.get("LD_LIBRARY_PATH", "").split(os.pathsep), f"{sys.prefix}/lib"]
    names = [f"libsycl.so.{version}" for version in VERSIONS]
    found = [Path(folder, name) for folder in folders if folder for name in names]
    for candidate in [*filter(Path.exists, found), *names]:
        try:
            ctypes.CDLL(str(candidate))
        except OSError:
            continue
        path = next(each for each in mapped_libraries() if each.name.startswith("libsycl.so"))
        return path, int(str(candidate).rpartition(".")[2])
    raise AccelscopeError(
        "no SYCL runtime (libsycl.so) was found. A program that brings its own is still recorded"
    )


class UnifiedRuntime:
    """Handles are c_void_p. A call that fails raises a VendorError."""

    def __init__(self, folder: Path) -> None:
        try:
            self._library = ctypes.CDLL(str(folder / "libur_loader.so.0"))
        except OSError as error:
            raise AccelscopeError(f"Unified Runtime does not load: {error}") from error
        self.call("urLoaderInit", 0, None)

    def call(self, name: str, *arguments: Any) -> None:
        if code := getattr(self._library, name)(*arguments):
            raise VendorError("sycl", name, code, result_name(code))

    def create(self, name: str, *arguments: Any) -> c_void_p:
        handle = c_void_p()
        self.call(name, *arguments, byref(handle))
        return handle

    def devices(self) -> list[c_void_p]:
        # Before 2025.3, which added urPrintBackend, platforms were asked of a list of adapters.
        takes_one = hasattr(self._library, "urPrintBackend")
        return [
            device
            for adapter in self._listed("urAdapterGet")
            for platform in self._listed(
                "urPlatformGet", *([adapter] if takes_one else [byref(adapter), 1])
            )
            for device in self._listed("urDeviceGet", platform, ALL_DEVICES)
        ]

    def device_name(self, device: c_void_p) -> str:
        name = ctypes.create_string_buffer(4096)
        self.call("urDeviceGetInfo", device, DEVICE_NAME, c_size_t(len(name)), name, None)
        return name.value.decode(errors="replace").strip()

    def _listed(self, name: str, *owner: Any) -> list[c_void_p]:
        """An adapter whose driver is absent fails here, and has nothing."""
        count, ask = c_uint32(), getattr(self._library, name)
        if ask(*owner, 0, None, byref(count)) or not count.value:
            return []
        handles = (c_void_p * count.value)()
        ask(*owner, count, handles, None)
        return [c_void_p(handle) for handle in handles if handle]


def status() -> Status:
    path, number = find_runtime()
    is_unified = number >= FIRST_UNIFIED
    interface = "Unified Runtime" if is_unified else "the plugin interface"
    version = f"{path.name.removeprefix('libsycl.so.')}, with {interface}"
    if not (path.parent / "libxptifw.so").exists():
        return Status("its runtime lacks XPTI's library, libxptifw.so", version, str(path))
    if not is_unified:
        return Status(None, version, str(path))
    runtime = UnifiedRuntime(path.parent)
    devices = [runtime.device_name(device) for device in runtime.devices()]
    reason = None if devices else "its runtime found no device; install a driver for one"
    return Status(reason, version, str(path), devices)
