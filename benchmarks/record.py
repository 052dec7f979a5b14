"""What recording costs: the program's time and memory, and accelscope's own.

ACCELSCOPE_INTERCEPT_LAYER may name Intel's `cliloader`, to run it side by side.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import polars as pl

from accelscope.backends.registry import BUILT_IN, built_in
from benchmarks.measure import ACCELSCOPE, best, run, show

LAUNCHES = [sys.executable, Path(__file__).with_name("programs") / "launches.py"]
# A batch is 100 launches, 100 releases of their events, 100 kernels and a wait.
EVENTS_A_BATCH = 301
ROUNDS = 15

# Prints accelscope's own peak memory up to the saved trace, which is before any report.
UNTIL_SAVED = """
import os, resource, sys
from accelscope.cli import main, record
def stop(*_):
    print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024, flush=True)
    os._exit(0)
record.print_report = stop
main()
"""

SET_UP = """
import os, sys, time
from accelscope.recording import launcher
from accelscope.backends.registry import built_in
started = time.perf_counter()
built_in(sys.argv[1]).environment(os.environ)
print(time.perf_counter() - started)
"""


def output_of(*command):
    return subprocess.check_output(list(map(str, command)), stderr=subprocess.DEVNULL, text=True)


def launch_cost(record, folder):
    tools = {"bare": [], "accelscope": record}
    if cliloader := os.environ.get("ACCELSCOPE_INTERCEPT_LAYER"):
        tools["Intercept Layer"] = [cliloader, "-q", "-ccl", "-ckt", "--dump-dir", folder]
    else:
        print("Intel's Intercept Layer is not measured: ACCELSCOPE_INTERCEPT_LAYER is not set.")
    runs = {name: [] for name in tools}
    for _ in range(ROUNDS):
        for name, tool in tools.items():
            runs[name].append(json.loads(output_of(*tool, *LAUNCHES, 4000)))
    fastest = {name: min(it["launch_us"] for it in each) for name, each in runs.items()}
    for name, launch_us in fastest.items():
        show(f"a launch, {name}", launch_us, "us")
    show("a launch, accelscope over bare", fastest["accelscope"] / fastest["bare"], "x", 1.5)
    peaks = {name: min(it["peak_mb"] for it in each) for name, each in runs.items()}
    show("memory that the program gains", peaks["accelscope"] - peaks["bare"], "MB", 64)


def between_windows(record):
    ways = {
        "bare": [*LAUNCHES, 4000],
        "the floor (a profiling queue)": [*LAUNCHES, 4000, "profiling"],
        "between windows": [*record[:-1], "--delay", "1h", "--", *LAUNCHES, 4000],
    }
    runs = [
        [json.loads(output_of(*way))["launch_us"] for way in ways.values()] for _ in range(ROUNDS)
    ]
    fastest = list(map(min, zip(*runs, strict=True)))
    for name, launch_us in zip(ways, fastest, strict=True):
        show(f"a launch, {name}", launch_us, "us")
    show("between windows, over the floor", fastest[2] / fastest[1], "x", 1.02)


def unused_backends():
    """Each in both processes: ours, which sets it up, and the program's, which may load it.

    These are timed apart, since whole runs scatter by more than the target.
    """
    bare = best(["true"], 20).seconds
    for name in BUILT_IN:
        set_up = min(float(output_of(sys.executable, "-c", SET_UP, name)) for _ in range(3))
        environment = built_in(name).environment(os.environ)
        loading = min(run(["true"], environment).seconds for _ in range(20)) - bare
        show(f"start-up that an unused {name} adds", (set_up + loading) * 1e3, "ms", 10)


def time_to_report(record):
    delays = []
    for _ in range(5):
        ended = json.loads(output_of(*record, *LAUNCHES, 10**6 // EVENTS_A_BATCH + 1))["ended"]
        delays.append(time.time() - ended)
    show("from the program's last line to the report, 1 M events", min(delays), "s", 1)


def memory(record, trace):
    saving, reporting = {}, {}
    for millions in (1, 20):
        batches = millions * 10**6 // EVENTS_A_BATCH + 1
        lines = output_of(sys.executable, "-c", UNTIL_SAVED, *record[1:], *LAUNCHES, batches)
        assert pl.scan_parquet(trace).select(pl.len()).collect().item() >= millions * 10**6
        saving[millions] = float(lines.split()[-1])
        reporting[millions] = run([ACCELSCOPE, "report", trace]).peak_mb
        show(f"peak memory to record and save {millions} M events", saving[millions], "MB")
    show("growth in recording and saving", (saving[20] - saving[1]) / 19, "B/event")
    show("growth in the report", (reporting[20] - reporting[1]) / 19, "B/event", 60)


def main():
    with tempfile.TemporaryDirectory() as folder:
        trace = Path(folder, "run.parquet")
        record = [ACCELSCOPE, "record", "--force", "-o", trace, "--"]
        parts = {
            "start": lambda: show("record -- true", best([*record, "true"], 9).seconds, "s", 0.5),
            "launch": lambda: launch_cost(record, folder),
            "windows": lambda: between_windows(record),
            "unused": unused_backends,
            "report": lambda: time_to_report(record),
            "memory": lambda: memory(record, trace),
        }
        for name in sys.argv[1:] or parts:
            parts[name]()


if __name__ == "__main__":
    main()
