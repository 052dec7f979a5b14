"""How fast traces are written for other viewers. ACCELSCOPE_BIG_TRACE may name a large real one."""

import os
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl

from benchmarks.measure import ACCELSCOPE, best, run, show

LAUNCHES = [sys.executable, Path(__file__).with_name("programs") / "launches.py"]


def measure(title: str, trace: Path) -> None:
    millions = pl.scan_parquet(trace).select(pl.len()).collect().item() / 1e6
    for ending in (".pftrace", ".json", ".json.gz"):
        output = trace.with_name(f"out{ending}")
        took = best([ACCELSCOPE, "convert", trace, "--force", "-o", output], 2)
        what = f"{title}, {millions:.1f} M events, to {ending}"
        show(what, millions / took.seconds, "M/s", at_least=1)
        output.unlink()


def main() -> None:
    with TemporaryDirectory() as folder:
        trace = Path(folder, "trace.parquet")
        run([ACCELSCOPE, "record", "-o", trace, "--", *LAUNCHES, 15_000])
        measure("OpenCL launches", trace)
        if source := os.environ.get("ACCELSCOPE_BIG_TRACE"):
            run([ACCELSCOPE, "convert", source, "--force", "-o", trace])
            measure("a real trace", trace)
        else:
            print("No real trace is measured: ACCELSCOPE_BIG_TRACE is not set.")


if __name__ == "__main__":
    main()
