"""The NPU's driver, called from Python: its device, and its two tables of functions."""

import ctypes
from ctypes import byref, c_uint32, c_void_p
from typing import Any

import numpy as np

from accelscope.backends.intel_npu.layout import PROPERTIES
from accelscope.backends.intel_npu.table import GRAPH, PROFILING, SLOTS
from accelscope.backends.intel_npu.words import BACKEND
from accelscope.backends.ze.loader import NPU, NPU_DRIVER, Loader
from accelscope.trace.errors import AccelscopeError

_PLACES = {slot.name: (slot.table, slot.index) for slot in SLOTS} | {
    "zeGraphGetProperties": (GRAPH, 2),
    "zeGraphSetArgumentValue": (GRAPH, 4),
    "zeGraphGetArgumentProperties3": (GRAPH, 11),
}
_PROFILING_PROPERTIES = 0x1


class Driver(Loader):
    """`call` and `create` take the names of the tables' functions too."""

    def __init__(self) -> None:
        super().__init__(BACKEND)
        own = (each for each in self.drivers(NPU) if self.driver_uuid(each) == NPU_DRIVER)
        found = [(driver, device) for driver in own for device in self.devices(driver)]
        if not found:
            raise AccelscopeError(
                "Level Zero found no NPU; install Intel's driver, and check access to /dev/accel"
            )
        self.handle, self.device = found[0]
        self._tables = {
            name: self.create("zeDriverGetExtensionFunctionAddress", self.handle, name.encode())
            for name in (GRAPH, PROFILING)
        }

    def call(self, name: str, *arguments: Any) -> None:
        if name not in _PLACES:
            return super().call(name, *arguments)
        table, index = _PLACES[name]
        address = ctypes.cast(self._tables[table], ctypes.POINTER(c_void_p))[index]
        return self.check(name, ctypes.CFUNCTYPE(ctypes.c_int)(address)(*arguments))

    def fetch(self, name: str, *arguments: Any) -> bytes:
        """Asks for the size, and then for the data. A short buffer would be cut off in silence."""
        size = c_uint32()
        self.call(name, *arguments, byref(size), None)
        data = ctypes.create_string_buffer(size.value)
        if size.value:
            self.call(name, *arguments, byref(size), data)
        return data.raw[: size.value]

    def profiling_properties(self) -> dict[str, int]:
        properties = np.array([(_PROFILING_PROPERTIES, 0, 0)], PROPERTIES)
        address = c_void_p(properties.ctypes.data)
        self.call("zeDeviceGetProfilingDataProperties", self.device, address)
        return dict(zip(PROPERTIES.names or (), properties[0].item(), strict=True))

    def profiling_version(self) -> str:
        return "{}.{}".format(*divmod(self.profiling_properties()["extensionVersion"], 1 << 16))
