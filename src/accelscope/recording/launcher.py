"""Starts a program with the probes in place, and waits until its last process has ended."""

import os
import shutil
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from accelscope.backends.protocol import Backend
from accelscope.backends.registry import BUILT_IN
from accelscope.plugins import skip_plugin
from accelscope.recording import log_level
from accelscope.recording.log_level import LogLevel
from accelscope.recording.plan import Plan
from accelscope.recording.program import Program, original_environment
from accelscope.recording.ranks import RANK_VARIABLES
from accelscope.recording.schedule import Schedule
from accelscope.spool import root
from accelscope.spool.root import Spool
from accelscope.trace.errors import AccelscopeError
from accelscope.trace.scratch import as_scratch

TICK_SECONDS = 0.1
# How long a process that outlives the program gets to start a runtime.
GRACE_SECONDS = 2.0


def say(sentence: str) -> None:
    with suppress(OSError):  # no one is reading; the recording goes on
        print(f"accelscope: {sentence}", file=sys.stderr, flush=True)


class Launch:
    def __init__(
        self,
        command: Sequence[str],
        name: str,
        backends: Sequence[Backend],
        log: LogLevel | None,
        settings: Mapping[str, str],
        plan: Plan,
    ) -> None:
        if not shutil.which(command[0]):
            cause = "it is not an executable file" if Path(command[0]).exists() else "not found"
            if command[0].endswith(".py") and Path(command[0]).exists():
                cause += ". Put `python` before it"
            raise AccelscopeError(f"Cannot run {command[0]}: {cause}.")
        self.name = name
        self.log = log
        self.plan = plan
        self.notes: list[str] = []
        self.backends: list[str] = []
        self.left_running: set[int] = set()
        environment = original_environment() | dict(settings)
        environment.pop(log_level.VARIABLE, None)  # we print the log, so the program must not
        for backend in backends:
            self._switch_on(backend, environment)
        self.spool = Spool.create(
            log_calls=bool(log and log.has_calls),
            has_windows=plan.has_windows,
            paused=plan.has_windows,
            first_step=plan.steps.start,
            end_step=plan.steps.stop,
            last_ns=plan.last_ns or 0,
        )
        environment[root.VARIABLE] = str(self.spool.path)
        environment["ACCELSCOPE_RANK_VARIABLES"] = " ".join(RANK_VARIABLES)
        try:
            with as_scratch(self.spool.path):
                self.schedule = Schedule(self.spool, plan) if plan.has_windows else None
                self.program = Program(command, environment, plan.request)
        except AccelscopeError:
            self.spool.remove()
            raise
        if self.schedule:
            self.schedule.start()
        if plan.request and (plan.last_ns or (plan.first_ns is None and not plan.steps)):
            purpose = "save what has been kept" if plan.last_ns else "open a window"
            say(f"To {purpose}: kill -{plan.request.name.removeprefix('SIG')} {os.getpid()}")

    def wait(self, tick: Callable[[], None]) -> int:
        """Returns the program's status."""
        self.program.wait(0)
        while self.program.status is None:
            tick()
            self.program.wait(TICK_SECONDS)
        self._outlast_descendants(tick)
        if self.schedule:
            self.schedule.stop()
        return self.program.status

    def _switch_on(self, backend: Backend, environment: dict[str, str]) -> None:
        try:
            environment.update(backend.environment(environment))
        except AccelscopeError as error:
            self.notes.append(f"The {backend.name} backend was off: {error}.")
        except Exception as error:
            if backend.name in BUILT_IN:
                raise
            skip_plugin(backend.name, error)
        else:
            self.backends.append(backend.name)

    def _outlast_descendants(self, tick: Callable[[], None]) -> None:
        """Waits for those that are being recorded. A daemon that is not cannot hold us up."""
        ended = time.monotonic()
        self.program.was_signalled = announced = False
        while (orphans := self.program.orphans()) and not self.program.was_signalled:
            if time.monotonic() - ended > GRACE_SECONDS:
                recorded = sorted(filter(root.is_running, self.spool.pids()))
                if not recorded:
                    break
                if not announced:
                    waiting = f"Waiting for process {recorded[0]}, which outlives the program."
                    say(f"{waiting} Ctrl-C saves the trace now.")
                    announced = True
            tick()
            self.program.wait(TICK_SECONDS)
        self.left_running = orphans
