# cython: cdivision=True
"""A thread that looks at the line of whichever thread last called a runtime.

It takes neither the GIL nor any lock of Python's.
"""

from typing import Any

import cython
from cython.cimports.accelscope.backends.context.native import api
from cython.cimports.libc.string import memset
from cython.cimports.posix.time import timespec
from cython.cimports.posix.unistd import getpid, usleep


def is_alive(tid: int) -> bool:
    return api.syscall(api.SYS_tgkill, getpid(), tid, 0) == 0


def _look() -> None:
    """Looks that agree make one record."""
    copy = cython.declare(api.Copy)
    now, tid, frame = api.spool_now(), api.lines.watched_tid, 0
    # With no device, a phase that computes has no gap to explain.
    is_wanted = api.lines.has_device or not api.torch.steps.computes
    if is_wanted and api.spool_recording() and not api.lines.is_ending and is_alive(tid):
        frame = api.innermost(api.lines.watched_state, copy)
    run = cython.address(api.lines.run)
    if frame != run.frame or tid != run.tid or now - run.start > api.LONGEST_RUN_NS:
        if run.frame:
            api.spool_write(cython.address(api.samples), run)
        run.start, run.tid, run.frame, run.what = now, tid, frame, api.SAMPLE
    run.end = now


def _keep_looking(_: Any) -> Any:
    period, ending = cython.declare(timespec), cython.address(api.lines.is_ending)
    api.lines.sampler_tid, period.tv_sec = api.spool_tid(), 0
    while not api.lines.is_ending or api.lines.run.frame:
        period.tv_nsec = api.PERIOD_WITH_DEVICE_NS if api.lines.has_device else api.PERIOD_NS
        if not api.spool_recording():
            period.tv_nsec = api.PERIOD_BETWEEN_WINDOWS_NS
        api.syscall(api.SYS_futex, ending, api.FUTEX_WAIT_PRIVATE, 0, cython.address(period))
        _look()
    api.lines.is_ending = api.lines.watched_tid = 0
    return cython.NULL


def _end_sampler() -> None:
    """Until the next call that asks for its line."""
    if not api.lines.watched_tid:
        return
    api.lines.is_ending = True
    api.syscall(api.SYS_futex, cython.address(api.lines.is_ending), api.FUTEX_WAKE_PRIVATE, 1)
    for _ in range(api.PATIENCE):
        if not api.lines.is_ending and not is_alive(api.lines.sampler_tid):
            return
        usleep(100)


def context_before_fork() -> None:
    """Python warns of a fork beside any thread. A device's runtime has threads of its own."""
    if not api.lines.has_device:
        _end_sampler()


def context_stop() -> None:
    api.lines.is_on = False
    _end_sampler()


def _forget_parent() -> None:
    if api.lines.has_keys:
        memset(api.lines.keys, 0, 8 * api.FRAMES)
    api.lines.has_keys = api.lines.has_device = api.lines.is_ending = False
    api.lines.watched_tid = api.lines.run.frame = 0
    api.lines.pid = getpid()


def context_frame() -> int:
    """The number of the calling thread's line. The sampler follows this thread from now on."""
    if not api.lines.is_on:
        return 0
    state = cython.cast(cython.size_t, api.PyGILState_GetThisThreadState())
    number = api.innermost(state, cython.NULL) if state else 0
    if number and (api.lines.watched_state != state or api.lines.watched_tid != api.spool_tid()):
        api.lines.watched_state = state
        if not api.exchange(cython.address(api.lines.watched_tid), api.spool_tid()):
            api.spool_start_thread(_keep_looking, cython.NULL)
    return number


def _frame_of_call() -> int:
    if not api.lines.has_device:
        api.lines.has_device = True
    return context_frame()


def follow_calls() -> None:
    api.pthread_atfork(cython.NULL, cython.NULL, _forget_parent)
    api.lines.is_on, api.spool_frame = True, _frame_of_call
