"""Runs the program as if accelscope were not there."""

import ctypes
import os
import resource
import signal
import subprocess
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NoReturn

from accelscope.trace.errors import AccelscopeError

PASSED_ON = {
    signal.SIGHUP,
    signal.SIGINT,
    signal.SIGQUIT,
    signal.SIGTERM,
    signal.SIGUSR1,
    signal.SIGUSR2,
    signal.SIGALRM,
}
ENDING = {signal.SIGHUP, signal.SIGINT, signal.SIGTERM}
PR_SET_CHILD_SUBREAPER = 36


def original_environment() -> dict[str, str]:
    """The variables that accelscope was started with. Python and Polars have added theirs since."""
    entries = os.fsdecode(Path("/proc/self/environ").read_bytes()).split("\0")
    return {name: value for name, _, value in (each.partition("=") for each in entries) if name}


class Witness:
    """A process in our group. A signal that it also got has reached the program without us."""

    def __init__(self) -> None:
        questions, self._ask = os.pipe()
        self._answers, answer = os.pipe()
        self.pid = os.fork()
        if not self.pid:
            os.dup2(questions, 0)
            os.dup2(answer, 1)
            os.closerange(2, os.sysconf("SC_OPEN_MAX"))
            while number := os.read(0, 1):
                os.write(1, b"y" if signal.sigtimedwait(number, 0.02) else b"n")
            os._exit(0)
        os.close(questions)
        os.close(answer)

    def also_got(self, number: int) -> bool:
        with suppress(BrokenPipeError):
            os.write(self._ask, bytes([number]))
        return os.read(self._answers, 1) == b"y"


class Program:
    """Start it before any thread exists: threads must inherit the signals that it blocks."""

    def __init__(
        self, command: Sequence[str], environment: Mapping[str, str], request: int | None
    ) -> None:
        """The signal `request` is for us, and is not passed on."""
        self._request, self._requests = request, 0
        mask = signal.pthread_sigmask(signal.SIG_BLOCK, {*PASSED_ON, signal.SIGCHLD})
        on_child_exit = signal.signal(signal.SIGCHLD, signal.SIG_DFL)

        def as_we_were_started() -> None:
            signal.signal(signal.SIGCHLD, on_child_exit)
            for number in ENDING:
                if signal.getsignal(number) != signal.SIG_IGN:
                    signal.signal(number, signal.SIG_DFL)
            signal.pthread_sigmask(signal.SIG_SETMASK, mask)

        # Orphans become ours, so that we can tell whether any outlive the program.
        ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, *map(ctypes.c_ulong, (1, 0, 0, 0)))
        try:
            self._child = subprocess.Popen(
                command, env=environment, close_fds=False, preexec_fn=as_we_were_started
            )
        except OSError as error:
            raise AccelscopeError(f"Cannot run {command[0]}: {error.strerror}.") from error
        self.pid = self._child.pid
        # After the program, or it could witness a signal that the program was too late for.
        self._witness = Witness()
        self.helpers = {self._witness.pid}
        # Negative for a signal. None while it runs.
        self.status: int | None = None
        self.was_signalled = False
        self.told_to_end = 0

    def take_request(self) -> bool:
        """Whether our own signal has come since the last time."""
        requests, self._requests = self._requests, max(self._requests - 1, 0)
        return requests > 0

    def wait(self, seconds: float) -> None:
        """Returns when a child has ended, a signal has been passed on, or the time is up."""
        received = signal.sigtimedwait({*PASSED_ON, signal.SIGCHLD}, seconds)
        if received and received.si_signo == self._request:
            self._requests += 1
        elif received and received.si_signo in PASSED_ON:
            self.was_signalled = True
            self.told_to_end += received.si_signo in ENDING
            self._pass_on(received.si_signo)
        with suppress(ChildProcessError):
            while (ended := os.waitpid(-1, os.WNOHANG))[0]:
                pid, status = ended[0], os.waitstatus_to_exitcode(ended[1])
                if pid == self.pid:
                    self.status = self._child.returncode = status

    def orphans(self) -> set[int]:
        """Descendants that are still running, and whose parents are not."""
        orphans = set()
        for stat in Path("/proc").glob("[0-9]*/stat"):
            with suppress(OSError):
                state, parent = stat.read_bytes().rpartition(b") ")[2].split()[:2]
                if int(parent) == os.getpid() and state != b"Z":
                    orphans.add(int(stat.parent.name))
        return orphans - self.helpers

    def _pass_on(self, number: int) -> None:
        to_group = self._witness.also_got(number)
        if self.status is None and not (to_group and os.getpgid(self.pid) == os.getpgrp()):
            os.kill(self.pid, number)


def heed_signals() -> None:
    """From now on they end accelscope. Those that came before were meant for the program."""
    while signal.sigtimedwait(ENDING, 0):
        pass
    signal.pthread_sigmask(signal.SIG_UNBLOCK, ENDING)


def exit_as(status: int) -> NoReturn:
    if status < 0:
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))  # the program's core is the one to keep
        if -status != signal.SIGKILL:
            signal.signal(-status, signal.SIG_DFL)
        signal.pthread_sigmask(signal.SIG_UNBLOCK, {-status})
        signal.raise_signal(-status)
    os._exit(status if status >= 0 else 128 - status)
