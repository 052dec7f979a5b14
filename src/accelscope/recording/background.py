"""Decodes a spool while the program runs, if it can with processor time that nothing else wants.

It is a process of its own, because a priority cannot be had back. One that falls behind is
replaced at normal priority, and at the end the launcher kills it and goes on from the store.
"""

import os
import shutil
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

from accelscope.spool.root import Spool

PAUSE_SECONDS = 0.2
WORTH_A_STEP_BYTES = 4 << 20
# The idle decoder may fall behind by this much, or by this share of the free space.
MOST_BACKLOG_BYTES = 256 << 20
MOST_BACKLOG_SHARE = 0.1
# Of the time, what may go to measuring the backlog of a program with many processes.
_MEASURING_SHARE = 0.02


class Background:
    def __init__(self, spool: Spool, helpers: set[int]) -> None:
        """Its pids go into `helpers`."""
        self._spool, self._helpers = spool, helpers
        self._decoders: list[subprocess.Popen[bytes]] = []
        self._due = 0.0

    def attend(self) -> None:
        if not self._decoders:
            if self._spool.process_folders():
                self._start(is_idle=True)
        elif len(self._decoders) == 1 and (began := time.monotonic()) > self._due:
            if self._is_behind():
                self.stop()
                self._start(is_idle=False)
            self._due = began + max((time.monotonic() - began) / _MEASURING_SHARE, PAUSE_SECONDS)

    def stop(self) -> None:
        if self._decoders:
            self._decoders[-1].kill()

    def _is_behind(self) -> bool:
        backlog = 0
        for segment in self._spool.path.glob("[0-9]*/*-*.*"):
            with suppress(FileNotFoundError):
                backlog += segment.stat().st_size
        free = shutil.disk_usage(self._spool.path).free
        return backlog > min(MOST_BACKLOG_BYTES, free * MOST_BACKLOG_SHARE)

    def _start(self, *, is_idle: bool) -> None:
        decoder = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__, self._spool.path, str(os.getpid())],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,  # whatever stops it, we meet again and report at the end
            env=os.environ | {"POLARS_MAX_THREADS": "1"},
        )
        self._decoders.append(decoder)
        self._helpers.add(decoder.pid)
        if is_idle:
            with suppress(OSError):
                os.setpriority(os.PRIO_PROCESS, decoder.pid, 19)
                os.sched_setscheduler(decoder.pid, os.SCHED_IDLE, os.sched_param(0))


def decode_until_orphaned(path: Path, launcher: int) -> None:
    from accelscope.recording.collected import Collected
    from accelscope.recording.harvest import Harvester
    from accelscope.recording.store import Store, locked

    harvester = Harvester(Spool(path))
    store = Store(harvester)
    with locked(harvester.spool):
        store.resume(Collected())
    while os.getppid() == launcher:
        began = time.monotonic()
        for batch in harvester.batches(WORTH_A_STEP_BYTES):
            with locked(harvester.spool):
                if os.getppid() != launcher:
                    return
                store.keep(batch)
        time.sleep(max(began + PAUSE_SECONDS - time.monotonic(), 0))


if __name__ == "__main__":
    decode_until_orphaned(Path(sys.argv[1]), int(sys.argv[2]))
