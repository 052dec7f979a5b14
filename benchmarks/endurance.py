"""Records an OpenCL program that launches as fast as it can, and watches memory and the spool.

python -m benchmarks.endurance [SECONDS]. It stops early if the disk runs low.
"""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import polars as pl
import psutil

import accelscope
from accelscope.trace.kinds import Kind
from benchmarks.measure import ACCELSCOPE, show
from tests.sturdy import busy

MB = 1e6
LEAST_FREE_BYTES = 10e9
MOST_GROWTH_MB = 20


def resident_mb(processes: list[psutil.Process]) -> float:
    total = 0
    for process in processes:
        with suppress(psutil.Error):
            total += process.memory_info().rss
    return total / MB


def size_mb(folder: Path, pattern: str) -> float:
    total = 0
    for path in folder.glob(pattern):
        with suppress(FileNotFoundError):
            total += path.stat().st_size
    return total / MB


def sample(launcher: psutil.Popen, ledger: busy.Ledger, folder: Path) -> dict[str, float]:
    family = [launcher, *launcher.children(recursive=True)]
    return {
        "launches": ledger.done,
        "program_mb": resident_mb([each for each in family if each.pid == ledger.pid]),
        "accelscope_mb": resident_mb([each for each in family if each.pid != ledger.pid]),
        "undecoded_mb": size_mb(folder, "accelscope-spool-*/[0-9]*/*"),
        "decoded_mb": size_mb(folder, "accelscope-spool-*/parts/*"),
    }


def watch(
    launcher: psutil.Popen, ledger: busy.Ledger, folder: Path, seconds: float
) -> pl.DataFrame:
    while not ledger.done and launcher.poll() is None:
        time.sleep(0.01)
    samples, began = [], time.monotonic()
    while (elapsed := time.monotonic() - began) < seconds:
        if shutil.disk_usage(folder).free < LEAST_FREE_BYTES:
            print(f"The disk is running low: stopped after {elapsed:.0f} s.")
            break
        time.sleep(1)
        samples.append({"second": elapsed + 1, **sample(launcher, ledger, folder)})
    return pl.DataFrame(samples)


def peak_until(launcher: psutil.Popen, is_over) -> tuple[float, float]:
    """The seconds that it takes, and the launcher's most memory in them."""
    began, peak = time.monotonic(), 0.0
    while launcher.poll() is None and not is_over():
        peak = max(peak, resident_mb([launcher]))
        time.sleep(0.05)
    return time.monotonic() - began, peak


def main(seconds: float, folder: Path) -> None:
    ledger, path = busy.Ledger(folder), folder / "run.parquet"
    command = ledger.command(busy.build(folder / "busy", opencl=True))
    launcher = psutil.Popen(
        [ACCELSCOPE, "record", "-o", path, "--", *command],
        env=os.environ | {"TMPDIR": str(folder)},
        stdout=subprocess.DEVNULL,
    )
    try:
        samples = watch(launcher, ledger, folder, seconds)
    finally:
        ledger.stop()
    phases = {"saving": peak_until(launcher, path.exists)}
    phases["the short report"] = peak_until(launcher, lambda: False)

    with pl.Config(tbl_rows=20, float_precision=0, tbl_hide_column_data_types=True):
        print(samples.gather_every(max(len(samples) // 10, 1)))
    show("launches a second", samples["launches"][-1] / samples["second"][-1], "")
    # The first quarter is left out: the decoder starts in it.
    _, early, _, late = samples.iter_slices(-(-len(samples) // 4))
    for who in ("program", "accelscope"):
        before, after = early[f"{who}_mb"].median(), late[f"{who}_mb"].median()
        show(f"memory of {who}: growth from {before:.0f} MB", after - before, "MB", MOST_GROWTH_MB)
    show("most that was undecoded", samples["undecoded_mb"].max(), "MB")
    for phase, (took, peak) in phases.items():
        show(f"{phase} took {took:.1f} s; most memory", peak, "MB")
    show("the trace", path.stat().st_size / MB, "MB")
    trace = accelscope.load(path)
    for kind in (Kind.KERNEL, Kind.MARKER):
        timed = trace.of_kind(kind).select(pl.col("duration_ns").count())
        saved = timed.collect(engine="streaming").item()
        show(f"{kind}s missing or extra, of {ledger.done:,}", abs(saved - ledger.done), "", 0)
    show("counts in the trace's health", sum(trace.health.values()), "", 0)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(float(sys.argv[1]) if sys.argv[1:] else 600, Path(scratch))
