"""Opening trace-event JSON, beside Perfetto's shell.

    python -m benchmarks.read_json [report] [others] [huge]

ACCELSCOPE_SAMPLES names the folder that holds captures/, and PERFETTO_SHELL the path of
trace_processor_shell. The inputs are made in TMPDIR; `huge` needs 6 GB there.
"""

import gzip
import os
import shutil
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.json_inputs import begins_and_ends, repeated
from benchmarks.measure import ACCELSCOPE, Run, best, run, show

SIZE = 500 * 10**6
KERNEL_TOTALS = "select name, count(*), sum(dur) from slice where category = 'kernel' group by name"


def against_perfetto(label: str, trace: Path) -> None:
    ours = best([ACCELSCOPE, "report", trace])
    show(f"report, {label}", ours.seconds, "s")
    show("  its peak memory", ours.peak_mb, "MB")
    if not (shell := os.environ.get("PERFETTO_SHELL")):
        print("  PERFETTO_SHELL is not set, so there is no peer to compare with.")
        return
    query = trace.with_name("totals.sql")
    query.write_text(KERNEL_TOTALS)
    peer = best([shell, "-q", query, trace], repeats=2)
    show(
        f"  faster than Perfetto ({peer.seconds:.2f} s)",
        peer.seconds / ours.seconds,
        "x",
        at_least=3,
    )
    show(
        f"  share of its memory ({peer.peak_mb:.0f} MB)",
        ours.peak_mb / peer.peak_mb,
        "",
        at_most=0.5,
    )


def converted(trace: Path) -> Run:
    return run([ACCELSCOPE, "convert", trace, "-o", trace.with_suffix(".parquet"), "--force"])


def gzipped(trace: Path) -> Path:
    packed = trace.with_suffix(".json.gz")
    with trace.open("rb") as plain, gzip.open(packed, "wb", compresslevel=6) as out:
        shutil.copyfileobj(plain, out)
    return packed


def file_size(trace: Path, packed: Path) -> None:
    show("  convert", converted(trace).seconds, "s")
    share = trace.with_suffix(".parquet").stat().st_size / packed.stat().st_size
    show("  our file over the gzipped JSON", share, "", at_most=0.5)


def report(samples: Path, folder: Path) -> None:
    sample = samples / "gpt-train.json.gz"
    small = best([ACCELSCOPE, "report", samples / "pinned-copy.json.gz"], repeats=5)
    show("report, a small trace", small.seconds, "s", at_most=0.6)
    against_perfetto("500 MB on one line", repeated(sample, SIZE, folder / "a.json", one_line=True))
    trace = repeated(sample, SIZE, folder / "a.json")
    against_perfetto("500 MB on many lines", trace)
    packed = gzipped(trace)
    against_perfetto("the same, gzipped", packed)
    file_size(trace, packed)
    ours = best([ACCELSCOPE, "report", trace.with_suffix(".parquet")])
    show("report, our file of it", ours.seconds, "s", at_most=0.8)


def others(samples: Path, folder: Path) -> None:
    for name, label in [("resnet18-train", "shapes and memory"), ("gpt-stacks", "Python frames")]:
        trace = repeated(samples / f"{name}.json.gz", SIZE, folder / "a.json")
        against_perfetto(f"500 MB with {label}", trace)
        file_size(trace, gzipped(trace))
    events = 4_000_000
    result = converted(begins_and_ends(events, 100_000, folder / "a.json"))
    show(
        "convert, begins and ends with 100,000 names",
        events / result.seconds,
        "events/s",
        at_least=3e5,
    )


def huge(samples: Path, folder: Path) -> None:
    small, large = (
        converted(repeated(samples / "gpt-train.json.gz", size, folder / "a.json"))
        for size in (SIZE, 10 * SIZE)
    )
    show("convert, 5 GB", large.seconds, "s")
    show("  its peak memory", large.peak_mb, "MB", at_most=1000)
    show("  its time over that for 500 MB", large.seconds / small.seconds, "x", at_most=12)


def main() -> None:
    if "ACCELSCOPE_SAMPLES" not in os.environ:
        sys.exit("ACCELSCOPE_SAMPLES is not set")
    samples = Path(os.environ["ACCELSCOPE_SAMPLES"], "captures", "pytorch")
    for part in (report, others, huge):
        if part.__name__ in sys.argv[1:] or not sys.argv[1:]:
            with TemporaryDirectory() as folder:
                part(samples, Path(folder))


if __name__ == "__main__":
    main()
