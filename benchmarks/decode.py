"""How fast each backend's records become events: `python -m benchmarks.decode [BACKEND...]`."""

import os
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

from accelscope.backends.registry import built_in
from accelscope.recording.harvest import Harvester
from accelscope.spool.root import VARIABLE, Spool
from benchmarks.measure import show

# A command that makes about a million records, and the variables that it needs.
Workload = tuple[list[str], dict[str, str]]


def python(code: str) -> list[str]:
    return [sys.executable, "-c", code]


def opencl(folder: Path) -> Workload:
    programs = Path(__file__).parents[1] / "tests/recording/programs"
    return python("import small; small.Device().run(300_000)"), {"PYTHONPATH": str(programs)}


def intel_npu(folder: Path) -> Workload:
    from tests.intel_npu.standin import building

    code = "from tests.intel_npu.standin.program import *; npu = Npu(); "
    code += "Request(npu, npu.graph()).run(85_000)"
    return python(code), building.environment(building.build(folder))


def sycl(folder: Path) -> Workload:
    from tests.sycl.runtime import ENVIRONMENT, PREFIX

    if not PREFIX.exists():
        raise SystemExit("sycl: set ACCELSCOPE_SYCL to the environment that has dpctl")
    return python("import queues; queues.announce_launches(500_000)"), ENVIRONMENT


def level_zero(folder: Path) -> Workload:
    from tests.level_zero.standin.building import build, environment

    return python("import gpu; gpu.run(500_000)"), environment(build(folder))


def ascend(folder: Path) -> Workload:
    from tests.ascend.standin.building import build

    return python("import npu; npu.call('standin_nodes', 500_000)"), build(folder)


def cambricon(folder: Path) -> Workload:
    from tests.cambricon.standin.building import build

    return python("import mlu; mlu.add(count=500_000)"), build(folder)


def hip(folder: Path) -> Workload:
    from tests.hip.standin.building import build

    if "ACCELSCOPE_HIP_HEADERS" not in os.environ:
        raise SystemExit("hip: set ACCELSCOPE_HIP_HEADERS, as .ci/install/hip.sh does")
    return python("import amd; amd.hip().standin_launches(500_000)"), build(folder)


def mpi(folder: Path) -> Workload:
    from benchmarks.mpi import build

    return [str(build("mpich", folder)), "100000"], {}


def nccl(folder: Path) -> Workload:
    from tests.nccl.building import build

    code = "from job import *; w = join(b'a'); [all_reduce(w, 5) for _ in range(500_000)]"
    return python(code), build(folder) | {"RANK": "0"}


# Each gets a folder in which to build its stand-in.
WORKLOADS: dict[str, Callable[[Path], Workload]] = {
    "opencl": opencl,
    "hip": hip,
    "ascend": ascend,
    "cambricon": cambricon,
    "level-zero": level_zero,
    "intel-npu": intel_npu,
    "sycl": sycl,
    "mpi": mpi,
    "nccl": nccl,
}


def decoding_rate(spool: Spool, backend: str) -> float:
    """By the CPU time of all threads, so other load on the machine matters little."""
    started = time.process_time()
    parts = (part for batch in Harvester(spool).batches() for part in batch.parts)
    events = sum(len(part.events) for part in parts if part.stream.startswith(backend))
    return events / (time.process_time() - started) / 1e6


def measure(backend: str) -> None:
    spool = Spool.create()
    try:
        with TemporaryDirectory() as folder:
            command, variables = WORKLOADS[backend](Path(folder))
            environment = os.environ | variables | {VARIABLE: str(spool.path)}
            environment |= built_in(backend).environment(environment)
            subprocess.run(command, env=environment, check=True, stdout=subprocess.DEVNULL)
        rate = max(decoding_rate(spool, backend) for _ in range(3))
        show(f"{backend}: spool to events", rate, "M/s", at_least=2)
    finally:
        spool.remove()


if __name__ == "__main__":
    for name in sys.argv[1:] or WORKLOADS:
        measure(name)
