"""Saves traces while the program runs on: a run of days should not have to end first."""

import shlex
import threading
import time

from accelscope.recording.launcher import Launch, say
from accelscope.recording.naming import OutputName
from accelscope.recording.saving import write_traces
from accelscope.recording.store import locked
from accelscope.trace.errors import AccelscopeError

# Time for work in flight to end, and for a program to heed a signal.
_SETTLE_SECONDS = 2.0
# Time for a vendor's buffers to be drained.
_DRAIN_SECONDS = 0.5


class Interim:
    def __init__(self, launch: Launch, output: OutputName) -> None:
        self._launch, self._output = launch, output
        self._saver = threading.Thread()
        self._due: float | None = None
        self._results = self._signals = 0

    @property
    def is_reading(self) -> bool:
        return self._saver.is_alive()

    def tick(self) -> None:
        launch, program = self._launch, self._launch.program
        if program.take_request():
            if launch.plan.last_ns:
                self._plan(_DRAIN_SECONDS)
            elif launch.schedule:
                launch.schedule.request()
        # A program that is told to end and does not may be killed next, and we with it.
        if launch.plan.last_ns and program.told_to_end > self._signals:
            self._signals = program.told_to_end
            self._plan(_SETTLE_SECONDS)
        if launch.schedule and launch.schedule.results > self._results:
            self._results = launch.schedule.results
            self._plan(_SETTLE_SECONDS)
        if self._due and self._due < time.monotonic() and not self.is_reading:
            self._due = None
            self._saver = threading.Thread(target=self._save)
            self._saver.start()

    def finish(self) -> None:
        if self.is_reading:
            self._saver.join()

    def _plan(self, seconds: float) -> None:
        due = time.monotonic() + seconds
        self._due = min(due, self._due or due)

    def _save(self) -> None:
        # A flight recorder's next trace will not hold this one's time.
        output = self._output.snapshot() if self._launch.plan.last_ns else self._output
        try:
            with locked(self._launch.spool):
                paths = write_traces(self._launch, output, is_over=False)
        except (AccelscopeError, OSError) as error:
            say(f"Nothing was saved yet, and the recording goes on. {error}")
        else:
            say(f"Saved so far. For its report: accelscope report {shlex.join(map(str, paths))}")
