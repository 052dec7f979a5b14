"""Ways of using a GPU. Each launches a kernel named after itself, of 1,250 ns for each group."""

import ctypes
import os
import sys
import time
from ctypes import byref, c_size_t, c_uint32

from gpu import HOST_VISIBLE, TIMESTAMPS, Gpu, words

NOT_READY = 1


def no_event(gpu):
    for groups in range(1, 601):
        gpu.launch(groups % 3 + 1)


def plain_event(gpu):
    """The program's event is signalled when its kernel has ended, and not before."""
    gate, done = gpu.new_event(), gpu.new_event()
    for groups in (4, 5):
        gpu.launch(groups, signal=done, after=gate)
        assert gpu.ze.zeEventQueryStatus(done) == NOT_READY
        gpu.do("EventHostSignal", gate)
        gpu.wait(done)
        gpu.do("EventHostReset", gate)
        gpu.do("EventHostReset", done)


def timed_event(gpu):
    """The program reads its own timestamps, and destroys the event without a word to the queue."""
    done = gpu.new_event(HOST_VISIBLE | TIMESTAMPS)
    for groups in (6, 7):
        gpu.do("EventHostReset", done)
        gpu.launch(groups, signal=done)
        while gpu.ze.zeEventQueryStatus(done):
            pass
        assert gpu.ticks(done) == 24 * groups
    gpu.do("EventDestroy", done)


def counter_based_events(gpu):
    """They need no reset, so one may be used again while its kernel runs."""
    create = gpu.extension(b"zexCounterBasedEventCreate2")
    for flags in (1, 1 | 16):
        done = ctypes.c_void_p()
        assert create(*gpu.on, words(flags), byref(done)) == 0
        gpu.launch(8000, signal=done)
        gpu.launch(9, signal=done)
        gpu.wait(done)
    assert gpu.ticks(done) == 24 * 9


def executed_again(gpu):
    commands = gpu.new_list()
    gpu.launch(2, into=commands)
    gpu.launch(4000, into=commands, signal=gpu.new_event())
    gpu.do("CommandListClose", commands)
    for turn in range(5):
        gpu.execute(commands)
        if turn % 2:  # against the specification, and common
            gpu.wait()
    gpu.wait()
    gpu.do("CommandListReset", commands)
    gpu.launch(3, into=commands)
    gpu.execute(commands)
    gpu.wait()
    gpu.do("CommandListDestroy", commands)


def never_executed(gpu):
    commands = gpu.new_list()
    gpu.launch(into=commands)
    gpu.do("CommandListDestroy", commands)


def reset_in_the_list(gpu):
    """Until the device reaches the reset, the event still shows the run before."""
    commands, done = gpu.new_list(), gpu.new_event(HOST_VISIBLE | TIMESTAMPS)
    gpu.launch(4000, into=commands)
    gpu.do("CommandListAppendEventReset", commands, done)
    gpu.launch(5, into=commands, signal=done)
    for _ in range(3):
        gpu.execute(commands)
        gpu.ze.zeEventHostSynchronize(done, ctypes.c_uint64(0))
        gpu.wait()


def captured(gpu):
    """What is captured into a graph does not run, and must not be given an event of ours."""
    gpu.extension(b"zeCommandListIsGraphCaptureEnabledExp")
    recording = gpu.make("CommandListCreateImmediate", *gpu.on, words())
    gpu.extension(b"zeCommandListBeginGraphCaptureExp")(recording)
    gpu.launch(into=recording)


def forked_in_mid_work(gpu):
    """The child resets the events, but the work remains its parent's."""
    gate = gpu.new_event()
    events = [gpu.new_event(HOST_VISIBLE | TIMESTAMPS) for _ in range(3)]
    for groups, event in enumerate(events, 4):
        gpu.launch(groups, signal=event, after=gate)
    if not (child := os.fork()):
        for event in events:
            gpu.ze.zeEventHostReset(event)
        os._exit(0)
    assert os.waitpid(child, 0)[1] == 0
    gpu.do("EventHostSignal", gate)


def copies(gpu):
    pinned, device, shared = (gpu.allocate(kind, 4096) for kind in ("Host", "Device", "Shared"))
    pageable = ctypes.create_string_buffer(4096)
    fill = gpu.immediate, pinned, b"x", c_size_t(1), c_size_t(4096), None, 0, None
    gpu.do("CommandListAppendMemoryFill", *fill)
    gpu.copy(device, pinned, 300)
    gpu.copy(shared, device, 200)
    gpu.copy(pageable, shared, 100)
    gpu.wait()
    assert pageable.value == b"x" * 100
    gpu.do("MemFree", gpu.context, device)


def own_context(gpu):
    """The driver refuses to destroy a context that still has event pools, ours too."""
    context = gpu.make("ContextCreate", gpu.driver, words())
    commands = gpu.make("CommandListCreateImmediate", context, gpu.device, words())
    for _ in range(300):
        gpu.launch(800 if _ == 0 else 1, into=commands)
    time.sleep(0.05)
    gpu.do("CommandListDestroy", commands)
    gpu.do("ContextDestroy", context)


def newer_calls(gpu):
    class Triple(ctypes.Structure):
        _fields_ = tuple((axis, c_uint32) for axis in "xyz")

    shape = Triple(3, 2, 1), Triple(8, 4, 2)
    given = gpu.immediate, gpu.kernel, *shape, None, None, None, 0, None
    gpu.do("CommandListAppendLaunchKernelWithArguments", *given)
    done = gpu.make("EventCounterBasedCreate", *gpu.on, words(1 | 16))
    gpu.launch(4, signal=done)
    gpu.wait(done)
    assert gpu.ticks(done) == 24 * 4
    commands = gpu.new_list()
    gpu.launch(5, into=commands)
    listed = gpu.immediate, 1, byref(commands), None, 0, None
    gpu.do("CommandListImmediateAppendCommandListsExp", *listed)


def cloneable(gpu):
    commands = gpu.new_list(16)
    gpu.launch(into=commands)
    gpu.execute(commands)


def twice_at_once(gpu):
    commands = gpu.new_list()
    gpu.launch(800, into=commands)
    gpu.execute(commands, commands)


def held_back(gpu):
    """The list is submitted again while its first run waits for the host."""
    commands, gate = gpu.new_list(), gpu.new_event()
    gpu.launch(into=commands, after=gate)
    gpu.execute(commands)
    gpu.execute(commands)
    gpu.do("EventHostSignal", gate)


def spread_out(gpu):
    for _ in range(12):
        gpu.launch(40_000)
        gpu.wait()


if __name__ == "__main__":
    gpu = Gpu(by_init_drivers="newer_calls" in sys.argv)
    for scene in sys.argv[1:]:
        gpu.kernel = gpu.new_kernel(scene.encode())
        globals()[scene](gpu)
        gpu.wait()
