"""A compiled graph on the NPU, and the slots that profile its runs."""

import ctypes
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from ctypes import c_size_t, c_void_p
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from accelscope.backends.intel_npu.driver import Driver
from accelscope.backends.intel_npu.words import GRAPH_DESCRIPTION
from accelscope.backends.kit.functions import Function
from accelscope.backends.ze.loader import FOREVER, description
from accelscope.spool.layout import record
from accelscope.trace.errors import AccelscopeError

_CONTEXT, _QUEUE, _LIST, _FENCE, _HOST_MEMORY = 0xD, 0xE, 0xF, 0x12, 0x16
_GRAPH, _GRAPH_PROPERTIES, _ARGUMENT_PROPERTIES = 0xE, 0x3, 0xD
_NATIVE, _INPUT, _PAGE = 1, 0, 4096

ARGUMENT = record(
    stype="u4",
    next="u8",
    name="S256",
    type="u4",
    dims="(5,)u4",
    network="(2,)u4",
    precision="u4",
    layout="u4",
    quantisation="(2,)u4",
    dims_count="u4",
    friendly_name="S256",
    tensor_names="(32,)S256",
    tensor_names_count="u4",
)
# By the driver's code. NumPy has no bfloat16, so its bits stand for it.
_DTYPES = {
    **{0x01: "f4", 0x02: "f2", 0x0F: "f8", 0x09: "u2", 0x0E: "?"},
    **{0x04: "u1", 0x03: "u2", 0x0A: "u4", 0x10: "u8"},
    **{0x07: "i1", 0x06: "i2", 0x05: "i4", 0x11: "i8"},
}


class Argument(NamedTuple):
    name: str
    is_input: bool
    shape: tuple[int, ...]
    dtype: np.dtype[Any]


class _Owner:
    """Destroys what it made, latest first."""

    def __init__(self, driver: Driver) -> None:
        self.driver = driver
        self._made = ExitStack()

    def make(self, kind: str, *arguments: Any, version: str = "") -> c_void_p:
        handle = self.driver.create(f"ze{kind}Create{version}", *arguments)
        self._made.callback(self.driver.call, f"ze{kind}Destroy", handle)
        return handle

    @contextmanager
    def closing_on_failure(self) -> Iterator[None]:
        with self._made:
            yield
            self._made = self._made.pop_all()

    def close(self) -> None:
        self._made.close()


class Graph(_Owner):
    def __init__(self, driver: Driver, blob: bytes) -> None:
        super().__init__(driver)
        # The driver may go on reading the blob.
        self._blob = np.frombuffer(blob, np.uint8)
        with self.closing_on_failure():
            self.context = self.make("Context", driver.handle, description(_CONTEXT))
            self.place = self.context, driver.device
            self.queue = self.make("CommandQueue", *self.place, description(_QUEUE))
            self.fence = self.make("Fence", self.queue, description(_FENCE))
            fields = _GRAPH, 0, _NATIVE, len(blob), self._blob.ctypes.data, 0, 0
            packed = Function("", GRAPH_DESCRIPTION).layout.pack(*fields) + bytes(4)
            self.handle = self.make("Graph", *self.place, packed, version="2")
            self.arguments = self._arguments()
            commands = self.make("CommandList", *self.place, description(_LIST))
            driver.call("zeAppendGraphInitialize", commands, self.handle, None, 0, None)
            driver.call("zeCommandListClose", commands)
            self.execute(commands)

    def execute(self, commands: c_void_p) -> None:
        """Waits for the end, since reading a query does not."""
        call = self.driver.call
        call("zeCommandQueueExecuteCommandLists", self.queue, 1, ctypes.byref(commands), self.fence)
        call("zeFenceHostSynchronize", self.fence, FOREVER)
        call("zeFenceReset", self.fence)

    def _arguments(self) -> list[Argument]:
        properties = description(_GRAPH_PROPERTIES)
        self.driver.call("zeGraphGetProperties", self.handle, properties)
        return [self._argument(index) for index in range(properties[4])]

    def _argument(self, index: int) -> Argument:
        found = np.zeros(1, ARGUMENT)
        found["stype"] = _ARGUMENT_PROPERTIES
        address = c_void_p(found.ctypes.data)
        self.driver.call("zeGraphGetArgumentProperties3", self.handle, index, address)
        it = found[0]
        name = (it["tensor_names"][0] if it["tensor_names_count"] else it["name"]).partition(b"\0")[
            0
        ]
        if it["precision"] not in _DTYPES:
            raise AccelscopeError(f"The graph's argument {name!r} has a type that NumPy lacks.")
        shape = tuple(it["dims"][: it["dims_count"]].tolist())
        dtype = np.dtype(_DTYPES[it["precision"]])
        return Argument(name.decode(errors="replace"), it["type"] == _INPUT, shape, dtype)


class Pool(_Owner):
    """Each slot has a query, and a list that is recorded once and run again and again."""

    def __init__(self, graph: Graph, count: int) -> None:
        super().__init__(graph.driver)
        self._graph = graph
        self._lists: dict[int, c_void_p] = {}
        self.queries: dict[int, c_void_p] = {}
        with self.closing_on_failure():
            self._handle = self.make("GraphProfilingPool", graph.handle, count)
            self._buffers = [self._buffer(argument) for argument in graph.arguments]

    def prepare(self, index: int, inputs: Mapping[str, NDArray[Any]]) -> c_void_p:
        """The list that runs the graph on these inputs, and profiles it into this slot."""
        for argument, buffer in zip(self._graph.arguments, self._buffers, strict=True):
            if argument.is_input:
                buffer[...] = inputs[argument.name]
        return self._lists.get(index) or self._record(index)

    def outputs(self) -> dict[str, NDArray[Any]]:
        buffers = zip(self._graph.arguments, self._buffers, strict=True)
        return {it.name: buffer.copy() for it, buffer in buffers if not it.is_input}

    def _record(self, index: int) -> c_void_p:
        graph, call = self._graph, self.driver.call
        if index not in self.queries:
            self.queries[index] = self.make("GraphProfilingQuery", self._handle, index)
        commands = self.make("CommandList", *graph.place, description(_LIST))
        for place, buffer in enumerate(self._buffers):
            call("zeGraphSetArgumentValue", graph.handle, place, c_void_p(buffer.ctypes.data))
        call("zeAppendGraphExecute", commands, graph.handle, self.queries[index], None, 0, None)
        call("zeCommandListClose", commands)
        self._lists[index] = commands
        return commands

    def _buffer(self, argument: Argument) -> NDArray[Any]:
        size = argument.dtype.itemsize * int(np.prod(argument.shape))
        context, sizes = self._graph.context, (c_size_t(size or 1), c_size_t(_PAGE))
        address = self.driver.create("zeMemAllocHost", context, description(_HOST_MEMORY), *sizes)
        self._made.callback(self.driver.call, "zeMemFree", context, address)
        memory = (ctypes.c_char * size).from_address(address.value or 0)
        return np.frombuffer(memoryview(memory), argument.dtype).reshape(argument.shape)
