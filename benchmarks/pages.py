"""What a page costs beside the text report. ACCELSCOPE_BIG_TRACE may name a large trace."""

import os
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.measure import ACCELSCOPE, best, run, show

LAUNCHES = [sys.executable, Path(__file__).with_name("programs") / "launches.py"]


def measure(title: str, trace: Path, page: Path) -> None:
    text = best([ACCELSCOPE, "report", trace], 2)
    html = best([ACCELSCOPE, "report", trace, "--force", "-o", page], 2)
    show(f"{title}: text", text.seconds, "s")
    show(f"{title}: HTML", html.seconds, "s")
    show(f"{title}: the page", page.stat().st_size / 1e6, "MB", at_most=2)


def main() -> None:
    with TemporaryDirectory() as folder:
        trace, page = Path(folder, "trace.parquet"), Path(folder, "report.html")
        run([ACCELSCOPE, "record", "-o", trace, "--", *LAUNCHES, 50])
        measure("OpenCL launches", trace, page)
        if source := os.environ.get("ACCELSCOPE_BIG_TRACE"):
            measure("a large trace", Path(source), page)
        else:
            print("No large trace is measured: ACCELSCOPE_BIG_TRACE is not set.")


if __name__ == "__main__":
    main()
