"""Ctrl-C, TERM and HUP end a verb at once, in silence, and with no temporary file left.

Nothing is raised: libraries turn such an exception into errors of their own, or wait for threads.
"""

import os
import signal
import sys
import threading
import time
from contextlib import suppress

_ENDING = [
    signal.Signals[name] for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)
]
_PATIENCE_SECONDS = 0.2
_STDERR = 2
_SHOW_CURSOR = b"\x1b[?25h"


def end_on_signals() -> None:
    for number in _ENDING:
        if signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, _end)


def end_during_long_calls() -> None:
    """Python runs handlers only between calls, and one query can take minutes."""
    if os.name == "posix":
        arrivals, inlet = os.pipe()
        os.set_blocking(inlet, False)
        signal.set_wakeup_fd(inlet, warn_on_full_buffer=False)
        threading.Thread(target=_watch, args=[arrivals], daemon=True).start()


def _watch(arrivals: int) -> None:
    while number := os.read(arrivals, 1)[0]:
        if signal.getsignal(number) is _end:
            time.sleep(_PATIENCE_SECONDS)
            _tidy()
            os._exit(128 + number)


def _end(number: int, frame: object) -> None:
    _tidy()
    signal.signal(number, signal.SIG_DFL)
    signal.raise_signal(number)
    os._exit(128 + number)  # a container's first process cannot kill itself


def _tidy() -> None:
    with suppress(OSError):
        if os.isatty(_STDERR):
            os.write(_STDERR, b"\n" + _SHOW_CURSOR)  # a progress bar hides it
        # Other threads are about to miss their files.
        os.dup2(os.open(os.devnull, os.O_WRONLY), _STDERR)
    # We may be in the middle of importing it, and then it has nothing to remove.
    if remove := getattr(sys.modules.get("accelscope.trace.scratch"), "remove_scratch", None):
        remove()
