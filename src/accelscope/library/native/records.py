"""The spool, from Python."""

import os

import cython
from cython.cimports.accelscope.library.native import spool_api as spool
from cython.cimports.cpython.unicode import PyUnicode_AsUTF8AndSize
from cython.cimports.libc.string import memcpy

from accelscope.backends.python.layout import EVENT

_events = cython.declare(spool.spool_stream)
_events.name = b"python-event"
_events.record_size = EVENT.size


def text_id(text: str | None) -> int:
    if text is None:
        return 0
    length = 0
    try:
        data = PyUnicode_AsUTF8AndSize(text, cython.address(length))
    except UnicodeEncodeError:
        return text_id(text.encode(errors="backslashreplace").decode())
    return spool.spool_text(data, length)


def is_recording() -> bool:
    return spool.spool_recording()


def begin_step(number: int) -> None:
    spool.spool_step(number)


def now() -> int:
    return spool.spool_now()


def new_correlation() -> int:
    return spool.spool_correlation()


def whereabouts() -> tuple[int, int, int | None]:
    """This thread's id, its asyncio task, and the id that `correlate` has set."""
    scope = spool.spool_current_scope()
    return spool.spool_tid(), scope.task, scope.user_id if scope.has_user_id else None


def use(root: str) -> bool:
    return spool.spool_use(os.fsencode(root), False)


def home() -> str | None:
    """This process's folder in the spool, which is made if need be. None without a spool."""
    path = spool.spool_home()
    return os.fsdecode(path) if path != cython.NULL else None


def mirror(folder: str | None) -> None:
    """Where segments are to appear for this process's own reader."""
    if folder is None:
        spool.spool_mirror(cython.NULL)
    else:
        spool.spool_mirror(os.fsencode(folder))


def state_fact(topic: str, subject: int, key: str, value: str) -> None:
    text = value.encode(errors="backslashreplace")
    spool.spool_fact(topic.encode(), subject, key.encode(), b"%s", cython.cast(cython.p_char, text))


def switch_domain(name: str | None, on: bool) -> bool:
    return spool.spool_switch_domain(text_id(name), on)


def write_event(packed: bytes) -> None:
    spool.spool_write(cython.address(_events), cython.cast(cython.p_char, packed))


class OpenEvent:
    """An event that has begun. If the process is killed, the trace has it as unfinished."""

    def __init__(self, packed: bytes) -> None:
        self.record = spool.spool_open(cython.address(_events))
        self._copy(packed)

    def close(self, packed: bytes) -> None:
        self._copy(packed)
        if self.record != cython.NULL:
            spool.spool_close(cython.address(_events), self.record)
        self.record = cython.NULL

    def _copy(self, packed: bytes) -> None:
        if self.record != cython.NULL:
            memcpy(self.record, cython.cast(cython.p_char, packed), len(packed))
