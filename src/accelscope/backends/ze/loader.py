"""Level Zero's loader, called from Python: its drivers and their devices."""

import ctypes
from ctypes import byref, c_uint32, c_void_p
from typing import Any

from accelscope.backends.ze.results import result_name
from accelscope.backends.ze.tracing import LOADER
from accelscope.trace.errors import AccelscopeError, VendorError

GPU, NPU = 1, 2
NPU_DRIVER = bytes.fromhex("017de9316b4d4fd4aa9b5bed77fc8e89")
FOREVER = ctypes.c_uint64(2**64 - 1)
_DRIVER_PROPERTIES, _DEVICE_PROPERTIES, _INIT_DRIVER_TYPE = 0x1, 0x3, 0x20021
_DRIVER_UUID, _DRIVER_VERSION, _DEVICE_NAME = slice(16, 32), slice(32, 36), slice(112, 368)
_LATEST_KNOWN_SIZE = 512


def description(stype: int, *words: int) -> "ctypes.Array[c_uint32]":
    """A structure of this type with no extension, then these 32-bit fields, then zeros."""
    return (c_uint32 * (_LATEST_KNOWN_SIZE // 4))(stype, 0, 0, 0, *words)


class Loader:
    """Handles are c_void_p. A call that fails raises a VendorError in the backend's name."""

    def __init__(self, backend: str) -> None:
        self.backend = backend
        try:
            self.library = ctypes.CDLL(LOADER)
        except OSError as error:
            raise AccelscopeError(f"no Level Zero loader ({LOADER}) is installed") from error

    def check(self, call: str, code: int) -> None:
        if code:
            raise VendorError(self.backend, call, code, result_name(code))

    def call(self, name: str, *arguments: Any) -> None:
        self.check(name, getattr(self.library, name)(*arguments))

    def create(self, name: str, *arguments: Any) -> c_void_p:
        """Calls a function whose last parameter receives a handle."""
        handle = c_void_p()
        self.call(name, *arguments, byref(handle))
        return handle

    def drivers(self, types: int) -> list[c_void_p]:
        """Starts the drivers for GPU or NPU. Others that have started may be listed too."""
        count = c_uint32()
        if init_drivers := getattr(self.library, "zeInitDrivers", None):
            wanted = description(_INIT_DRIVER_TYPE, types)
            if not init_drivers(byref(count), None, wanted) and count.value:
                handles = (c_void_p * count.value)()
                self.call("zeInitDrivers", byref(count), handles, wanted)
                return [c_void_p(handle) for handle in handles[: count.value]]
        return [] if self.library.zeInit(types) else self._listed("zeDriverGet")

    def devices(self, driver: c_void_p) -> list[c_void_p]:
        return self._listed("zeDeviceGet", driver)

    def driver_uuid(self, driver: c_void_p) -> bytes:
        return self._properties("zeDriverGetProperties", driver, _DRIVER_PROPERTIES)[_DRIVER_UUID]

    def driver_version(self, driver: c_void_p) -> int:
        properties = self._properties("zeDriverGetProperties", driver, _DRIVER_PROPERTIES)
        return int.from_bytes(properties[_DRIVER_VERSION], "little")

    def device_name(self, device: c_void_p) -> str:
        name = self._properties("zeDeviceGetProperties", device, _DEVICE_PROPERTIES)[_DEVICE_NAME]
        return name.partition(b"\0")[0].decode(errors="replace")

    def _properties(self, name: str, handle: c_void_p, stype: int) -> bytes:
        properties = description(stype)
        self.call(name, handle, properties)
        return bytes(properties)

    def _listed(self, name: str, *owner: c_void_p) -> list[c_void_p]:
        count = c_uint32()
        self.call(name, *owner, byref(count), None)
        handles = (c_void_p * count.value)()
        self.call(name, *owner, byref(count), handles)
        return [c_void_p(handle) for handle in handles[: count.value]]
