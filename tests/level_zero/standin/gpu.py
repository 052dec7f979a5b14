"""What a program does with a GPU, in ctypes. Like most, it opens the loader itself."""

import ctypes
import struct
from ctypes import byref, c_size_t, c_uint32, c_uint64, c_void_p
from functools import cache

FOREVER = c_uint64(2**64 - 1)
SPIRV = b"\x03\x02\x23\x07" + bytes(96)
HOST_VISIBLE, TIMESTAMPS = 1, 4


def words(*fields):
    """A description: its type, no extension, and then these."""
    return (c_uint32 * 16)(0, 0, 0, 0, *fields)


class Gpu:
    def __init__(self, by_init_drivers=False):
        self.ze = ctypes.CDLL("libze_loader.so.1")
        self.driver, one = c_void_p(), byref(c_uint32(1))
        if by_init_drivers:
            self.do("InitDrivers", one, byref(self.driver), (c_uint32 * 6)(0x20021, 0, 0, 0, 1))
        else:
            self.do("Init", 1)
            self.do("DriverGet", one, byref(self.driver))
        self.device = self.make("DeviceGet", self.driver, one)
        self.context = self.make("ContextCreate", self.driver, words())
        self.on = self.context, self.device
        self.module, self._image = c_void_p(), ctypes.create_string_buffer(SPIRV)
        image = struct.pack("IPINPPP", 0, 0, 0, len(SPIRV), ctypes.addressof(self._image), 0, 0)
        self.do("ModuleCreate", *self.on, image, byref(self.module), None)
        self.kernel = self.new_kernel(b"_Z5scalePf")
        self.queue = self.make("CommandQueueCreate", *self.on, words())
        self.immediate = self.make("CommandListCreateImmediate", *self.on, words())

    def do(self, name, *arguments):
        result = getattr(self.ze, f"ze{name}")(*arguments)
        assert result == 0, f"{name}: {result:#x}"

    def make(self, name, *arguments):
        handle = c_void_p()
        self.do(name, *arguments, byref(handle))
        return handle

    def extension(self, name):
        address = self.make("DriverGetExtensionFunctionAddress", self.driver, name)
        return ctypes.CFUNCTYPE(ctypes.c_int)(address.value)

    def new_kernel(self, name):
        text = ctypes.create_string_buffer(name)
        wanted = struct.pack("IPIP", 0, 0, 0, ctypes.addressof(text))
        kernel = self.make("KernelCreate", self.module, wanted)
        ctypes.memset(text, 0, len(name))
        self.do("KernelSetGroupSize", kernel, 16, 2, 1)
        return kernel

    def new_list(self, flags=0):
        return self.make("CommandListCreate", *self.on, words(0, flags))

    def new_event(self, flags=HOST_VISIBLE):
        self.pool = self.make("EventPoolCreate", self.context, words(flags, 1), 0, None)
        return self.make("EventCreate", self.pool, words())

    def allocate(self, kind, size):
        described = [words()] * (2 if kind == "Shared" else 1)
        on = [] if kind == "Host" else [self.device]
        sizes = c_size_t(size), c_size_t(8)
        return self.make(f"MemAlloc{kind}", self.context, *described, *sizes, *on)

    def launch(self, groups=1, signal=None, into=None, after=None, kernel=None):
        given = into or self.immediate, kernel or self.kernel, (c_uint32 * 3)(groups, 1, 1), signal
        waits = (1, byref(after)) if after else (0, None)
        return self.ze.zeCommandListAppendLaunchKernel(*given, *waits)

    def copy(self, to, source, size):
        given = self.immediate, to, source, c_size_t(size), None, 0, None
        self.do("CommandListAppendMemoryCopy", *given)

    def execute(self, *lists):
        listed = (c_void_p * len(lists))(*lists)
        self.do("CommandQueueExecuteCommandLists", self.queue, len(lists), listed, None)

    def wait(self, event=None):
        name = "EventHostSynchronize" if event else "CommandQueueSynchronize"
        self.do(name, event or self.queue, FOREVER)

    def ticks(self, event):
        """How long its command took, as the program itself can read."""
        times = (c_uint64 * 4)()
        self.do("EventQueryKernelTimestamp", event, times)
        return times[1] - times[0]


@cache
def gpu():
    return Gpu()


def run(count):
    launch = gpu().launch
    for _ in range(count):
        launch()
    gpu().wait()


def fail():
    assert gpu().launch(0)


def unknown():
    """A command that is no work that the backend knows of."""
    gpu().do("CommandListAppendMemoryPrefetch", gpu().immediate, SPIRV, c_size_t(4))
