"""A SYCL queue for any Python, through the C interface that dpctl ships."""

import ctypes
import os
from ctypes import c_size_t, c_void_p
from functools import cache
from pathlib import Path

SOURCE = b"kernel void nothing() {}"


class Queue:
    def __init__(self):
        prefix = Path(os.environ["ACCELSCOPE_SYCL"])
        path = next(prefix.glob("lib/python*/site-packages/dpctl/libDPCTLSyclInterface.so"))
        self.library = ctypes.CDLL(str(path))
        selector = self.make("DefaultSelector_Create")
        self.device = self.make("Device_CreateFromSelector", selector)
        self.queue = self.make("Queue_CreateForDevice", self.device, None, 2)  # in order
        context = self.make("Queue_GetContext", self.queue)
        bundle = self.make("KernelBundle_CreateFromOCLSource", context, self.device, SOURCE, b"")
        self.kernel = self.make("KernelBundle_GetKernel", bundle, b"nothing")

    def make(self, name, *arguments):
        function = getattr(self.library, f"DPCTL{name}")
        function.restype = c_void_p
        return c_void_p(function(*arguments))

    def launch(self, threads=8, block=4):
        ranges = (c_size_t * 3)(threads), (c_size_t * 3)(block), c_size_t(1)
        given = self.kernel, self.queue, None, None, c_size_t(0), *ranges, None, c_size_t(0)
        if event := self.make("Queue_SubmitNDRange", *given):
            self.library.DPCTLEvent_Delete(event)

    def wait(self):
        self.library.DPCTLQueue_Wait(self.queue)


@cache
def queue():
    return Queue()


def run(count):
    for done in range(1, count + 1):
        queue().launch()
        if done % 1000 == 0 or done == count:
            queue().wait()


def fail():
    queue().launch(1 << 24, 1 << 24)


def ask(count):
    """The cheapest call that reaches the driver."""
    function, device = queue().library.DPCTLDevice_GetMaxComputeUnits, queue().device
    for _ in range(count):
        function(device)


def announce_launches(count):
    """Unified Runtime's launches, no two of which have the same arguments."""
    words = (c_void_p * 18)()
    start = ctypes.addressof(words)
    words[:9] = range(start + 72, start + 144, 8)
    words[9:] = queue().queue, queue().kernel, 1, 0, start, start, 0, start, 0
    for number in range(count):
        words[12] = start + number
        notify(b"urEnqueueKernelLaunch", start)


@cache
def _framework():
    framework = ctypes.CDLL("libxptifw.so")
    has_plugins = Path(os.environ["ACCELSCOPE_SYCL"], "lib/libpi_opencl.so").exists()
    stream = b"sycl.pi.debug" if has_plugins else b"ur.call"
    return framework, framework.xptiRegisterStream(stream) & 0xFF


def notify(name, arguments=None, result=0):
    """Announces a call through the real framework, as a runtime of another release would."""
    framework, number = _framework()
    text, code = ctypes.c_char_p(name), ctypes.c_int(result)
    fields = 9999, ctypes.cast(text, c_void_p), arguments, ctypes.addressof(code), None
    for point in (28, 29):
        framework.xptiNotifySubscribers(number, point, None, None, 1, (c_void_p * 5)(*fields))
