"""Each format is cut and corrupted. It opens or is refused, within caps on memory and time."""

import gzip
import json
import subprocess
import sys
from pathlib import Path

import pytest

import accelscope
from accelscope.recording.harvest import Harvester
from accelscope.recording.store import Store
from accelscope.spool.root import Spool
from tests.check import ascendc_files
from tests.sturdy.support import SEED, ended, size, wait_until
from tests.sturdy.traces import varied
from tests.support import sample

# Without a checksum, a changed digit is another trace, and a cut between rows a shorter one.
# A cut must never change an event.
OUTCOMES = {"refused", "told", "same", "other", "fewer"}
SAMPLES = [
    "captures/pytorch/slow-loader.json.gz",
    "captures/jax/h100.xplane.pb",
    "corpus/rocprof/rpd_matmul.rpd",
    "corpus/rocprof/sdk_docs_2024",
    "corpus/flight-recorder/lock_gil_1st/_dump_0",
    "corpus/intel-npu/npu40-2026.json",
    "corpus/intel-npu/npu40-2024.txt",
    "captures/cpu/openvino-benchmark_detailed_counters_report.csv",
    "captures/cpu/openvino-benchmark_detailed_counters_report.json",
    "captures/jax/h100.trace.json.gz",
    "captures/cpu/onnxruntime-minilm.json.gz",
    "corpus/cambricon/mlu370_kineto_trace.json",
    "corpus/ascend/msprof-analyze/kernel_details.csv",
    "corpus/ascend/msinsight-text-level1/rank0",
    "corpus/ascend/msinsight-db-level1/rank1",
    "corpus/ascend/mindinsight-msprof/msprof_0_2_1.json",
    "corpus/nsys/pipit_cloverleaf.sqlite",
]


def assert_outcomes(tmp_path, sources, rounds, allowed=OUTCOMES):
    (folder := tmp_path / "damaged").mkdir()
    command = [sys.executable, "-m", "tests.sturdy.damaging", folder, str(rounds), SEED, *sources]
    done = subprocess.run(command, capture_output=True, text=True, cwd=Path(__file__).parents[2])
    results = list(map(json.loads, done.stdout.splitlines()))
    assert done.returncode == 0, (results[-1:], done.stderr[-3000:])
    faults = {outcome: how for how, outcome in results if outcome not in allowed}
    faults |= {it: how for how, it in results if it == "other" and " cut at " in how}
    assert not faults, "\n".join(f"{how}: {outcome}" for outcome, how in faults.items())
    assert "panicked" not in done.stderr, done.stderr[-3000:]
    assert len(results) == rounds * len(sources)


def unpacked(path, folder):
    """Damage to a compressed file seldom reaches the reader."""
    if path.suffix != ".gz":
        return path
    (folder / path.stem).write_bytes(gzip.decompress(path.read_bytes()))
    return folder / path.stem


@pytest.mark.parametrize("names", size([SAMPLES[:8]], [[name] for name in SAMPLES]), ids=min)
def test_other_profilers_files(tmp_path, names):
    assert_outcomes(tmp_path, [unpacked(sample(name), tmp_path) for name in names], size(2, 40))


@pytest.mark.parametrize("form", size([], [ascendc_files.output, ascendc_files.workspace]))
def test_ascendc_timestamps(tmp_path, form):
    stamps = [(0x1020 + place % 2, 100 + 7 * place) for place in range(40)]
    assert_outcomes(tmp_path, [form(tmp_path, [stamps, stamps])], 40)


def test_our_own_file_is_the_same_or_refused(tmp_path):
    trace = varied(tmp_path / "trace.parquet", 300)
    assert_outcomes(tmp_path, [trace], size(100, 3000), {"refused", "same"})


@pytest.mark.parametrize("name", size(["x.json"], ["x.json", "x.json.gz"]))
def test_our_own_json(tmp_path, name):
    accelscope.load(varied(tmp_path / "trace.parquet", 10)).save(tmp_path / name)
    assert_outcomes(tmp_path, [tmp_path / name], size(8, 150))


def test_the_spool(launching, place, ledger, tmp_path):
    """It has stored parts, records that are not yet decoded, and windows."""
    command = ledger.command(launching, 2, pause_us=5000)
    with place.record(command, "--duration", "1h") as process:
        wait_until(lambda: ledger.done > 10)
        process.kill()
        process.wait()
        harvester = Harvester(Spool(*place.spools()))
        Store(harvester).keep(next(harvester.batches()))
        ledger.stop()
        ended(process)
    assert_outcomes(tmp_path, place.spools(), size(12, 400))
