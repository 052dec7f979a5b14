"""What recording adds to an MPI call: `python -m benchmarks.mpi [ROUNDS]`.

ACCELSCOPE_MPICH and ACCELSCOPE_OPENMPI name the environments that hold each MPI.
"""

import os
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.measure import ACCELSCOPE, show
from tests.mpi.launching import NAMES, Mpi

SOURCE = Path(__file__).parent / "programs/mpi_calls.c"
REPEATS = 3


def build(name: str, folder: Path) -> Path:
    setting = f"ACCELSCOPE_{name.upper()}"
    if setting not in os.environ:
        raise SystemExit(f"{name}: set {setting} to the environment that has it")
    program: Path = Mpi(name, Path(os.environ[setting])).compile(SOURCE, folder / name, "-O2")
    return program


def nanoseconds(*command: object) -> dict[str, float]:
    """The least of a few runs, for each kind of call."""
    least: dict[str, float] = {}
    for _ in range(REPEATS):
        printed = subprocess.check_output(
            list(map(str, command)), stderr=subprocess.DEVNULL, text=True
        )
        for calls, _, figure in (line.rpartition(" ") for line in printed.splitlines()):
            least[calls] = min(float(figure), least.get(calls, float("inf")))
    return least


def measure(name: str, rounds: str, folder: Path) -> None:
    program = build(name, folder)
    job = [*Mpi(name, Path(os.environ[f"ACCELSCOPE_{name.upper()}"])).mpiexec(1), program, rounds]
    plain = nanoseconds(*job)
    recorded = nanoseconds(
        ACCELSCOPE, "record", "--force", "-o", folder / "run.parquet", "--", *job
    )
    for calls, before in plain.items():
        added = (recorded[calls] - before) / 1000
        show(f"{name}: {calls}, {before:.0f} ns a call without", added, "us more", at_most=0.3)


if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        for name in NAMES:
            measure(name, sys.argv[1] if sys.argv[1:] else "200000", Path(folder))
