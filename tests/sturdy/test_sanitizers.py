"""The probes, built with the address and thread sanitizers. `make sanitize` runs all of these."""

import os
import subprocess
import sys
import textwrap
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path

import pytest

import accelscope
from accelscope.testing import BackendConformance
from tests.mpi import launching as mpis
from tests.sturdy.support import ended, only_in_full, size

ROOT = Path(__file__).parents[2]
RUNTIMES = {"address": "libasan.so", "thread": "libtsan.so"}


@dataclass
class Sanitizer:
    name: str
    folder: Path
    runtime: str

    def record(self, place, backends, command, env=None):
        """Records a command that has the sanitizer's runtime before all else."""
        targets = [f"accelscope_{name.replace('-', '_')}" for name in backends]
        cmake("--build", self.folder, "--target", *targets)
        logs = place.temporary / "sanitizer"
        settings = {
            "ACCELSCOPE_PROBES": str(self.folder),
            "ASAN_OPTIONS": f"log_path={logs}:detect_leaks=0:use_sigaltstack=0",
            "TSAN_OPTIONS": f"log_path={logs}:exitcode=0:die_after_fork=0:report_thread_leaks=0",
        }
        command = [self.folder / "preloading", self.runtime, *command]
        options = "--backends", ",".join(backends)
        with place.record(command, *options, env=settings | (env or {})) as process:
            status, _, said = ended(process)
        text = "".join(log.read_text() for log in place.temporary.glob("sanitizer.*"))
        reports = [report for report in text.split("=" * 18) if is_ours(report)]
        assert not reports, f"{len(reports)} reports. The first:{reports[0][:4000]}"
        assert status == 0, said + text[:3000]
        return accelscope.load(place.trace)


def is_ours(report):
    """Vendors' libraries are not instrumented, so their own atomics look like races."""
    if "ThreadSanitizer" not in report:
        return "ERROR" in report
    if "global 'context_lines'" in report:  # the sampler shares single words, and takes no lock
        return False
    if "#0 made " in report:  # SYCL gives an old handle out again, through an allocator of its own
        return False
    stacks = [each.strip().splitlines()[1:] for each in report.split("\n\n") if " of size " in each]
    frames = [
        [line for line in lines if " #" in line and "libtsan" not in line] for lines in stacks
    ]
    if "data race" in report:
        return all("libaccelscope_" in lines[0] for lines in frames[:2] if lines)
    return "libaccelscope_" in report


def cmake(*arguments):
    tools = Path(sys.executable).parent
    env = os.environ | {"PATH": f"{tools}:{os.environ['PATH']}"}
    done = subprocess.run(["cmake", *arguments], env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.fixture(scope="module", params=RUNTIMES)
def sanitizer(request, tmp_path_factory):
    asked = ["cc", f"-print-file-name={RUNTIMES[request.param]}"]
    runtime = subprocess.check_output(asked, text=True).strip()
    if not Path(runtime).is_absolute():
        pytest.skip(f"needs the compiler's {runtime}")
    folder = tmp_path_factory.mktemp(request.param)
    settings = f"-DACCELSCOPE_SANITIZE={request.param}", f"-DPython_EXECUTABLE={sys.executable}"
    cmake("-S", ROOT, "-B", folder, "-GNinja", *settings)
    source = Path(__file__).with_name("preloading.c")
    subprocess.run(["cc", "-static", source, "-o", folder / "preloading"], check=True)
    return Sanitizer(request.param, folder, runtime)


def test_the_spool_and_nvtx(sanitizer, marking, place, ledger):
    command = ledger.command(marking, size(4, 64), size(3000, 5000), size(3, 30), pause_us=100)
    ledger.check(sanitizer.record(place, ["nvtx"], command))


@only_in_full
def test_opencl(sanitizer, launching, place, ledger):
    trace = sanitizer.record(place, ["nvtx", "opencl"], ledger.command(launching, 8, 2000))
    assert len(trace.events.filter(kind="kernel")) == ledger.done


@only_in_full
@pytest.mark.parametrize("name", mpis.NAMES)
def test_mpi(sanitizer, place, tmp_path, name):
    mpi = mpis.mpi(name)
    program = mpi.compile(ROOT / "tests/mpi/programs/everything.c", tmp_path / "program")
    # The sanitizers take a read of another process's memory for a write to this one's.
    env = {"UCX_TLS": "self,posix", "OMPI_MCA_smsc": "^cma"}
    # Both libraries also patch mmap and madvise, as the sanitizers do.
    env |= {"UCX_MEM_EVENTS": "no", "OMPI_MCA_memory": "^patcher"}
    trace = sanitizer.record(place, ["mpi"], [*mpi.mpiexec(3), program], env)
    assert trace.events.drop_nulls("collective")["rank"].n_unique() == 3


def environment_of(backend, folder):
    building = import_module(f"tests.{backend.replace('-', '_')}.standin.building")
    if not hasattr(building, "environment"):
        return building.build(folder)
    paths = f"{ROOT}:{Path(building.__file__).parent}"
    return building.environment(building.build(folder)) | {"PYTHONPATH": paths}


CONFORMANCE = {
    "cuda": "cuda.test_library",
    "hip": "hip.test_hip",
    "ascend": "ascend.test_ascend_session",
    "cambricon": "cambricon.test_cambricon",
    "level-zero": "level_zero.test_conformance",
    "intel-npu": "intel_npu.test_conformance",
}
SCENARIO = """
import threading
run(1), fail()
threads = [threading.Thread(target=run, args=[1000]) for _ in range(8)]
for thread in threads: thread.start()
for thread in threads: thread.join()
"""


def conformance_of(module):
    found = vars(import_module(f"tests.{module}")).values()
    return next(each for each in found if BackendConformance in getattr(each, "__bases__", ()))


@only_in_full
@pytest.mark.parametrize("backend", CONFORMANCE)
def test_over_a_standin(sanitizer, place, tmp_path, backend):
    suite = conformance_of(CONFORMANCE[backend])
    command = [sys.executable, "-c", textwrap.dedent(suite.workload) + SCENARIO]
    env = environment_of(backend, tmp_path)
    if backend == "cambricon":  # the build that publishes its launches
        env["LD_LIBRARY_PATH"] = str(tmp_path / "events")
    if backend == "ascend":  # a sanitizer's dlopen does not know its caller's run path
        env["LD_LIBRARY_PATH"] = str(tmp_path / "lib64")
    trace = sanitizer.record(place, [backend, "context"], command, env)
    assert len(trace.events.filter(kind=suite.work_kind)) == 8001


@only_in_full
def test_nccl(sanitizer, place, tmp_path):
    from tests.nccl.building import HERE, build

    command, env = [sys.executable, HERE / "job.py"], build(tmp_path) | {"RANK": "0"}
    trace = sanitizer.record(place, ["nccl", "cuda"], command, env)
    assert len(trace.events.filter(backend="nccl"))


@only_in_full
def test_sycl(sanitizer, place):
    from tests.sycl.runtime import ENVIRONMENT, PREFIX

    if not PREFIX.exists():
        pytest.skip("ACCELSCOPE_SYCL is not set")
    workload = textwrap.dedent(conformance_of("sycl.test_conformance").workload)
    command = [sys.executable, "-c", workload + SCENARIO.replace("1000", "50")]
    env = ENVIRONMENT | {"LD_PRELOAD": "libstdc++.so.6"}  # or the sanitizer cannot follow a throw
    trace = sanitizer.record(place, ["sycl", "opencl", "level-zero"], command, env)
    assert len(trace.events.filter(kind="kernel")) == 401
