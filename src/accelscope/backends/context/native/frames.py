# cython: cdivision=True
"""The innermost line of the user's code that a thread is at.

A thread's own frames hold still, so it reads them in place, without the GIL. The sampler copies
another's through /proc/self/mem, which cannot fault and needs no permission to trace.
"""

from typing import Any

import cython
from cython.cimports.accelscope.backends.context.native import api
from cython.cimports.libc.stdio import snprintf
from cython.cimports.libc.string import memset, strlen, strncmp
from cython.cimports.posix.unistd import getpid, pread, usleep


def _read(address: int, copy: Any) -> Any:
    """The words at an address: in place, or else in `copy`, as zeros if they are gone."""
    if copy == cython.NULL:
        return cython.cast(api.Words, address)
    memset(copy, 0, 8 * api.COPIED)
    pread(api.lines.memory, copy, 8 * api.COPIED, address)
    return copy


def _place_of(key: int) -> int:
    """Where the key is or would go, which is its line's number. 0 if there is no room."""
    number = key >> 48
    for _ in range(api.MOST_TRIES):
        number = number % (api.FRAMES - 1) + 1
        if api.lines.keys[number] == key or not api.lines.keys[number]:
            return number
    return 0


def _widen(text: int, into: Any, room: int) -> None:
    into[api.PyUnicode_AsWideChar(cython.cast(cython.p_void, text), into, room - 1)] = 0


def _learn(code: Any, offset: int, key: int, number: int) -> bool:
    """Names the line in the spool, if it is the user's; and says whether it is."""
    file = cython.declare(api.wchar_t[1024])
    name = cython.declare(api.wchar_t[256])
    text = cython.declare(cython.char[4096])
    _widen(code[api.lines.file_at], file, 1024)
    _widen(code[api.lines.name_at], name, 256)
    line = api.PyCode_Addr2Line(cython.cast(cython.p_void, code), offset)
    if snprintf(text, 4096, "%ls(%d): %ls", file, line, name) < 0:
        return False
    is_library = api.fnmatch(api.lines.library_pattern, text, api.FNM_EXTMATCH) == 0
    if is_library and api.fnmatch(api.lines.program_pattern, text, 0) != 0:
        return False
    cut = strlen(api.lines.folder)
    if strncmp(text, api.lines.folder, cut):
        cut = 0
    if line > 0 and api.compare_and_swap(api.lines.keys + number, 0, key):
        api.spool_fact("frame", number, "name", "%s", text + cut)
    return True


def _learn_if_alive(address: int, code: Any, offset: int, key: int, number: int) -> bool:
    """Under the GIL, code that still has its type and a likely count of references is alive."""
    copy = cython.declare(api.Copy)
    gil = api.PyGILState_Ensure()
    now = _read(address, copy)
    is_users = True
    is_same = now[1] == code[1] and now[api.lines.name_at] == code[api.lines.name_at]
    if is_same and now[0] and not now[0] >> 32 and now[2] == code[2]:
        is_users = _learn(cython.cast(api.Words, address), offset, key, number)
    api.PyGILState_Release(gil)
    return is_users


def _innermost(state: int, copy: Any) -> int:
    at = _read(state, copy)[api.lines.top_at]
    if at and api.lines.has_cframe:
        at = _read(at, copy)[api.lines.cframe_at]
    for _ in range(api.DEEPEST):
        if not at:
            break
        frame = _read(at, copy)
        address = frame[api.lines.code_at] >> 2 << 2  # less its tags
        position = frame[api.lines.position_at]
        at = frame[api.lines.previous_at]
        if not address:
            continue
        code = _read(address, copy)
        if code[1] != api.lines.code_type:
            continue
        # An address alone may be used again, for other code.
        function = (address * 31 + code[api.lines.file_at]) * 31 + code[api.lines.name_at]
        function = _mixed(function)
        library = api.lines.library_functions + (function >> 51)
        if library[0] == function:
            continue
        if api.lines.position_scale:
            offset = cython.cast(cython.int, position * api.lines.position_scale)
        else:
            offset = position - address - api.lines.code_size
            if not -2 <= offset < 2 * cython.cast(cython.long, code[2]):
                return 0  # the frame changed while it was copied
        key = _mixed(function + offset)
        number = _place_of(key)
        if not number or api.lines.keys[number] == key:
            return number
        if copy == cython.NULL:
            is_users = _learn(code, offset, key, number)
        else:
            is_users = _learn_if_alive(address, code, offset, key, number)
        if is_users:
            return number if api.lines.keys[number] == key else 0
        library[0] = function
    return 0


def _mixed(value: int) -> int:
    return (value ^ value >> 29) * 0x1E3779B9 * 0x2545F491 * 0x4F6CDD1D


def context_sample() -> None:
    """Looks at the thread that last asked for its line. Looks that agree make one record."""
    copy = cython.declare(api.Copy)
    api.pthread_mutex_lock(cython.cast(cython.p_void, api.lines.lock))
    now, tid, frame = api.spool_now(), api.lines.watched_tid, 0
    is_wanted = api.spool_recording() and not api.lines.is_stopped
    if is_wanted and api.syscall(api.SYS_tgkill, getpid(), tid, 0) == 0:
        frame = _innermost(api.lines.watched_state, copy)
    run = cython.address(api.lines.run)
    if frame != run.frame or tid != run.tid or now - run.start > api.LONGEST_RUN_NS:
        if run.frame:
            api.spool_write(cython.address(api.samples), run)
        run.start, run.tid, run.frame, run.what = now, tid, frame, api.SAMPLE
    run.end = now
    api.pthread_mutex_unlock(cython.cast(cython.p_void, api.lines.lock))


def _keep_sampling(_: Any) -> Any:
    while not api.lines.is_stopped:
        usleep(api.lines.period_us if api.spool_recording() else api.PERIOD_BETWEEN_WINDOWS_US)
        context_sample()
    return cython.NULL


def context_frame() -> int:
    """The number of the calling thread's line. The sampler follows this thread from now on."""
    if not api.lines.code_type or api.lines.is_stopped:
        return 0
    state = cython.cast(cython.size_t, api.PyGILState_GetThisThreadState())
    number = _innermost(state, cython.NULL) if state else 0
    if number and api.lines.watched_tid != api.spool_tid():
        api.lines.watched_state = state
        if not api.exchange(cython.address(api.lines.watched_tid), api.spool_tid()):
            api.spool_start_thread(_keep_sampling, cython.NULL)
    return number


def context_frame_of_call() -> int:
    """Gaps in a device's work need a closer look than a program that has no device."""
    if api.lines.period_us != api.PERIOD_WITH_DEVICE_US:
        api.lines.period_us = api.PERIOD_WITH_DEVICE_US
    return context_frame()
