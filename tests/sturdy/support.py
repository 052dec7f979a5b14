"""How hard to try, and what must hold after any abuse.

ACCELSCOPE_TORTURE=full asks for the full size, and ACCELSCOPE_SEED for other random choices.
"""

import os
import random
import signal
import subprocess
import time
from contextlib import contextmanager, suppress

import pytest

from tests.support import ACCELSCOPE

IS_FULL = os.environ.get("ACCELSCOPE_TORTURE") == "full"
SEED = os.environ.get("ACCELSCOPE_SEED", "0")
PATIENCE_SECONDS = 300 if IS_FULL else 120

only_in_full = pytest.mark.skipif(not IS_FULL, reason="ACCELSCOPE_TORTURE is not full")


def size(quick, full):
    return full if IS_FULL else quick


def seeded(*case):
    return random.Random(repr((SEED, *case)))


def wait_until(is_true):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not is_true():
        assert time.monotonic() < deadline, "it hangs"
        time.sleep(0.002)


class Place:
    """A folder for output and one for temporary files, in which leftovers show."""

    def __init__(self, folder):
        self.out, self.temporary = folder / "out", folder / "temporary"
        self.out.mkdir()
        self.temporary.mkdir()
        self.trace = self.out / "run.parquet"

    @contextmanager
    def start(self, *arguments, env=None, before=()):
        """accelscope, in a process group of its own, which does not outlast the block."""
        with subprocess.Popen(
            [*before, ACCELSCOPE, *map(str, arguments)],
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            env=os.environ | {"TMPDIR": str(self.temporary)} | (env or {}),
            cwd=self.out,
            process_group=0,
        ) as process:
            try:
                yield process
            finally:
                with suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)

    def record(self, command, *options, **more):
        return self.start("record", "-o", self.trace, *options, "--", *command, **more)

    def spools(self):
        return list(self.temporary.glob("accelscope-spool-*"))

    def leftovers(self):
        ours = [*self.out.iterdir(), *self.temporary.glob("accelscope*")]
        return sorted(path.name for path in ours)


def ended(process):
    """Its status and streams, once all that share them have gone."""
    printed, said = process.communicate(timeout=PATIENCE_SECONDS)
    assert "Traceback" not in said and "panicked" not in said, said
    return process.returncode, printed, said
