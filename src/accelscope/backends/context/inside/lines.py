"""Has the probe name the user's line at each call of a runtime, and sample it between calls."""

from __future__ import annotations

import atexit
import ctypes
import os
import sys
from ctypes import c_uint64, c_void_p
from types import MethodType

from . import spool
from .layout import LinesState

# It may wait for the sampler, which may wait for the GIL.
probe = ctypes.CDLL(spool.path_of("context"))
shared = LinesState.in_dll(probe, "context_lines")

_PERIOD_WITHOUT_DEVICE_US = 10_000
# By the first version that has them, as places in words: the thread state's innermost frame or
# cframe, and the cframe's frame; a frame's code, caller and position; the position's bytes.
_LAYOUTS = {
    (3, 8): (3, None, 4, 3, 13, 1),
    (3, 10): (3, None, 4, 3, 12, 2),
    (3, 11): (7, 1, 4, 6, 7, 0),
    (3, 12): (7, 0, 0, 1, 7, 0),
    (3, 13): (9, None, 0, 1, 7, 0),
}


def install(_: object) -> None:
    try:
        _start_afresh()
    except OSError:  # a note would make a recorded process of every Python
        return
    if not _measure():
        os.close(shared.memory)
        return
    shared.library_pattern = os.fsencode(_library_pattern())
    shared.program_pattern = os.fsencode(_program_pattern())
    shared.folder = os.fsencode(os.path.join(os.path.realpath("/proc/self/cwd"), ""))
    shared.code_type = id(type(install.__code__))
    hook = ctypes.cast(probe.context_frame_of_call, c_void_p)
    c_void_p.in_dll(spool.library, "spool_frame").value = hook.value
    # A fork must not catch the sampler inside Python. No signal handler can run in these.
    os.register_at_fork(
        before=MethodType(probe.pthread_mutex_lock, shared.lock),
        after_in_parent=MethodType(probe.pthread_mutex_unlock, shared.lock),
        after_in_child=_forget_parent,
    )
    atexit.register(stop)


def stop() -> None:
    shared.is_stopped = True
    probe.context_sample()  # waits for a look that is under way, and writes the last


def _start_afresh() -> None:
    shared.period_us = _PERIOD_WITHOUT_DEVICE_US
    shared.memory = os.open("/proc/self/mem", os.O_RDONLY)


def _forget_parent() -> None:
    ctypes.memset(shared.lock, 0, ctypes.sizeof(shared.lock))
    if shared.watched_tid:
        ctypes.memset(shared.keys, 0, ctypes.sizeof(shared.keys))
    shared.watched_tid = shared.run.frame = 0
    try:
        # The program may have closed ours, and have a file of its own under that number.
        if os.readlink(f"/proc/self/fd/{shared.memory}").endswith("/mem"):
            os.close(shared.memory)
        _start_afresh()
    except OSError:
        shared.memory = -1


def _measure() -> bool:
    """Fills in this Python's layout, and says whether it leads to the frame of our caller."""
    layout = _LAYOUTS[max(version for version in _LAYOUTS if version <= sys.version_info[:2])]
    shared.top_at, cframe_at, shared.code_at, shared.previous_at = layout[:4]
    shared.position_at, shared.position_scale = layout[4:]
    shared.has_cframe, shared.cframe_at = cframe_at is not None, cframe_at or 0
    caller = sys._getframe(1)
    code = caller.f_code
    shared.code_size = type(code).__basicsize__
    members = list((c_uint64 * (shared.code_size // 8)).from_address(id(code)))
    shared.file_at = members.index(id(code.co_filename))
    shared.name_at = members.index(id(code.co_name))

    def word(address: int, place: int) -> int:
        return int.from_bytes(os.pread(shared.memory, 8, address + 8 * place), sys.byteorder)

    try:
        frame = spool.function(ctypes.pythonapi, "PyThreadState_Get", c_void_p)()
        for place in (shared.top_at, cframe_at, shared.previous_at):
            if place is not None:  # not by `word`, whose own frame would be the innermost
                frame = int.from_bytes(os.pread(shared.memory, 8, frame + 8 * place), sys.byteorder)
        position = word(frame, shared.position_at)
        if shared.position_scale:
            is_placed = position % 2**32 == caller.f_lasti
        else:
            is_placed = position - id(code) - shared.code_size == caller.f_lasti
        is_code = word(frame, shared.code_at) & ~3 == id(code) and members[1] == id(type(code))
        return bool(is_code and is_placed)
    except (OSError, OverflowError):
        return False


def _program_pattern() -> str:
    words = getattr(sys, "orig_argv", [])
    if getattr(sys, "argv", [""])[:1] != ["-m"] or not words:
        return ""
    package = words[-len(sys.argv)].partition(".")[0][:255]
    return "" if package == "torch" else f"*-packages/{package}[/.]*"


def _library_pattern() -> str:
    """For fnmatch: the files that are not the user's, and code that libraries have generated."""
    ours = __file__.rpartition("/backends/")[0]
    folders = [os.path.dirname(os.__file__), f"{ours}/backends", f"{ours}/library"]
    escaped = ["".join(f"\\{letter}" for letter in folder) for folder in folders]
    is_typed_in = getattr(sys, "argv", [""])[:1] == ["-c"]
    generated = "<!(stdin>*|string>*)" if is_typed_in else "<!(stdin>*)"
    others = ["*/@(site|dist)-packages/*", "*/torchinductor_*", generated]
    return f"@({'|'.join([*others, *(f'{folder}/*' for folder in escaped)])})"
