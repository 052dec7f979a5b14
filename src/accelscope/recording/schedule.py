"""Opens and closes a launched run's windows: on time, and on request."""

import math
import threading
import time
from contextlib import suppress

from accelscope.recording.plan import SECOND, Plan
from accelscope.spool.root import Spool

NEVER = math.inf


class Schedule:
    """Make it before the program starts, and `start` it after."""

    def __init__(self, spool: Spool, plan: Plan) -> None:
        self._plan = plan
        self._header = spool.map_header()
        self._log = spool.window_log.open("ab", buffering=0)
        self._changed = threading.Condition()
        self._closes = NEVER
        self._opens = NEVER if plan.first_ns is None else time.monotonic_ns() + plan.first_ns
        self._was_requested = False
        self._closed_for_good = 0
        self._act()

    @property
    def is_open(self) -> bool:
        return not self._header.paused or bool(self._header.inside_steps)

    @property
    def results(self) -> int:
        """Grows when a window closes that the user is waiting for: the last, or one asked for."""
        return self._closed_for_good + int(self._header.past_steps)

    def start(self) -> None:
        threading.Thread(target=self._keep_time, daemon=True).start()

    def request(self) -> None:
        """Opens a window. If one is open that has no duration, closes it."""
        with self._changed:
            self._was_requested = True
            if self._header.paused or self._plan.duration_ns:
                self._open()
            else:
                self._close()
            self._changed.notify()

    def stop(self) -> None:
        with self._changed:
            self._opens = NEVER
            self._close()

    def _keep_time(self) -> None:
        with self._changed:
            while True:
                self._act()
                due = min(self._opens, self._closes)
                self._changed.wait(None if due == NEVER else (due - time.monotonic_ns()) / SECOND)

    def _act(self) -> None:
        now, every = time.monotonic_ns(), self._plan.every_ns
        if now >= self._closes:
            self._close()
        if now >= self._opens:
            # Windows that were missed, as while the job was suspended, are not made up for.
            self._opens = now + every - (now - self._opens) % every if every else NEVER
            self._open()

    def _open(self) -> None:
        self._closes = time.monotonic_ns() + (self._plan.duration_ns or NEVER)
        if self._header.paused and self._note_time():
            self._header.paused = False

    def _close(self) -> None:
        self._closes = NEVER
        if not self._header.paused and self._note_time():
            self._header.paused = True
            self._closed_for_good += self._was_requested or self._opens == NEVER
            self._was_requested = False

    def _note_time(self) -> bool:
        """A change that a full disk keeps us from noting is not made."""
        with suppress(OSError):
            return bool(self._log.write(b"%d\n" % self._header.now()))
        return False
