"""Runs real MPI programs on this machine. Each MPI's environment is named by a setting."""

import os
import signal
import subprocess
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import polars as pl
import pytest

from accelscope.recording.harvest import Harvester
from accelscope.spool.root import Spool, is_running
from tests.support import ACCELSCOPE, run

NAMES = ["mpich", "openmpi"]
OPTIONS = {
    "mpich": "-launcher fork -hosts 127.0.0.1",
    "openmpi": "--allow-run-as-root --host localhost:64 --bind-to none --mca pml ob1"
    " --mca btl self,sm --mca mpi_yield_when_idle 1",
}


@dataclass(frozen=True)
class Mpi:
    name: str
    prefix: Path

    @property
    def python(self):
        """It has mpi4py and NumPy, and no accelscope."""
        return self.prefix / "bin/python"

    def mpiexec(self, ranks):
        return [self.prefix / "bin/mpiexec", *OPTIONS[self.name].split(), "-n", ranks]

    def compile(self, source, program, *options, library="mpi"):
        lib = self.prefix / "lib"
        linking = [f"-L{lib}", f"-Wl,-rpath,{lib}", f"-l{library}"]
        command = ["cc", f"-I{self.prefix}/include", source, "-o", program, *options, *linking]
        subprocess.run(command, check=True)
        return program

    def record(self, trace, ranks, *command, expect=0):
        """`trace` may have {rank} in its name."""
        return run("record", "-o", trace, "--", *self.mpiexec(ranks), *command, expect=expect)

    def record_hang(self, trace, ranks, *command, until, stop=signal.SIGINT):
        """Stops the job once `until` is true. See `inside`."""
        job = [ACCELSCOPE, "record", "-o", trace, "--", *self.mpiexec(ranks), *command]
        return interrupt(job, Path(trace).parent, until, stop)


def mpi(name):
    setting = f"ACCELSCOPE_{name.upper()}"
    if setting not in os.environ:
        pytest.skip(f"{setting} is not set")
    return Mpi(name, Path(os.environ[setting]))


def inside(*calls):
    """For `until`: true once there are open calls of these names, one for each time it is given."""

    def is_true(spools):
        names = [
            name.removesuffix("_c")
            for spool in spools
            for part in Harvester(Spool(spool)).unfinished().parts
            if "kind" in part.events.columns
            for name in part.events.filter(pl.col("kind") != "sync")["name"]
        ]
        return all(names.count(call) >= calls.count(call) for call in calls)

    return is_true


def interrupt(command, folder, until, stop=signal.SIGINT):
    """Signals the job's process group, as a terminal does. Returns what the job printed."""
    temporary = folder / "tmp"
    temporary.mkdir(exist_ok=True)
    job = subprocess.Popen(
        list(map(str, command)),
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        env=os.environ | {"TMPDIR": str(temporary)},
        start_new_session=True,
    )
    spools = []
    try:
        deadline = time.monotonic() + 90
        while not until(spools := [it.parent for it in temporary.glob("accelscope*/header")]):
            assert job.poll() is None, job.stdout.read()
            assert time.monotonic() < deadline
            time.sleep(0.1)
    finally:
        ranks = {pid for spool in spools for pid in Spool(spool).pids()}
        _stop(job, ranks, stop)
    return job.communicate(timeout=90)[0]


def _stop(job, ranks, stop):
    """Python takes no notice of Ctrl-C inside a call, so mpiexec needs a second one."""
    for _ in range(20):
        with suppress(ProcessLookupError):
            os.killpg(job.pid, stop)
        for _ in range(15):
            if not any(map(is_running, ranks)):
                return
            time.sleep(0.1)
    for pid in filter(is_running, ranks):
        os.kill(pid, signal.SIGKILL)
    pytest.fail("the job did not stop")
