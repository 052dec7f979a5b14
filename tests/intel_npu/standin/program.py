"""What a program does with the NPU, in ctypes. Like OpenVINO, it opens the loader itself."""

import ctypes
import struct
from ctypes import byref, c_size_t, c_uint32, c_uint64, c_void_p

FOREVER = c_uint64(2**64 - 1)
NATIVE, SOURCE, PROFILING = 1, 2, 2


def made(function, *arguments):
    handle = c_void_p()
    result = function(*arguments, byref(handle))
    assert result == 0, hex(result)
    return handle


class Table:
    def __init__(self, address):
        self.slots = ctypes.cast(address, ctypes.POINTER(c_void_p))

    def __getitem__(self, index):
        return ctypes.CFUNCTYPE(ctypes.c_int)(self.slots[index])


class Npu:
    def __init__(self, through_getter=False):
        self.ze = ze = ctypes.CDLL("libze_loader.so.1")
        assert ze.zeInit(2) == 0
        self.driver = made(ze.zeDriverGet, byref(c_uint32(1)))
        self.device = made(ze.zeDeviceGet, self.driver, byref(c_uint32(1)))
        self.context = made(ze.zeContextCreate, self.driver, bytes(64))
        self.graphs = (self.got if through_getter else self.table)(b"ZE_extension_graph_1_8")

    def table(self, name):
        return Table(made(self.ze.zeDriverGetExtensionFunctionAddress, self.driver, name))

    def got(self, name):
        address, text = c_void_p(), ctypes.create_string_buffer(name)
        request = struct.pack("IPPIP", 1, 0, ctypes.addressof(text), 0, ctypes.addressof(address))
        assert self.table(b"ZE_extension_driver_npu")[0](self.driver, request) == 0
        return Table(address)

    def graph(self, source=b"network", form=SOURCE, flags=0):
        """The source is spoilt afterwards, as a program may."""
        data = ctypes.create_string_buffer(source)
        fields = 0xE, 0, form, len(source), ctypes.addressof(data), 0, flags, 0
        graph = made(self.graphs[16], self.context, self.device, struct.pack("IPINPPII", *fields))
        ctypes.memset(data, 0, len(source))
        return graph

    def blob(self, graph):
        size = c_size_t()
        assert self.graphs[7](graph, byref(size), None) == 0
        data = ctypes.create_string_buffer(size.value)
        assert self.graphs[7](graph, byref(size), data) == 0
        return data.raw

    def new(self, what):
        return made(getattr(self.ze, what), self.context, self.device, bytes(64))

    def event(self):
        pool = made(self.ze.zeEventPoolCreate, self.context, bytes(64), 0, None)
        return made(self.ze.zeEventCreate, pool, bytes(64))

    def append(self, commands, graph, query=None, signal=None):
        return self.graphs[6](commands, graph, query, signal, 0, None)


class Request:
    """Appends its graph once, and submits the list for each inference."""

    def __init__(self, npu, graph, query=None):
        self.ze, self.queue = npu.ze, npu.new("zeCommandQueueCreate")
        self.list = npu.new("zeCommandListCreate")
        self.fence = made(npu.ze.zeFenceCreate, self.queue, bytes(64))
        assert npu.append(self.list, graph, query) == 0

    def submit(self):
        submit = self.ze.zeCommandQueueExecuteCommandLists
        assert submit(self.queue, 1, byref(self.list), self.fence) == 0

    def wait(self):
        assert self.ze.zeFenceHostSynchronize(self.fence, FOREVER) == 0

    def run(self, count=1):
        for _ in range(count):
            self.submit()
            self.wait()
