"""Runs a Python program, and says for each kernel which line launched it and what it took.

python monitor.py PROGRAM.py [ARGUMENT...]
"""

import contextlib
import runpy
import sys
import traceback

import polars as pl

import accelscope

program = sys.argv[1]
lines = {}  # by the launch's correlation
finished = []


def on_launch(call):
    """Runs on the launching thread, so the stack is the program's."""
    if call.site == "enter":
        stack = traceback.walk_stack(None)
        own = (line for frame, line in stack if frame.f_code.co_filename == program)
        lines[call.correlation] = next(own, None)


# Leaving the block delivers all work that has finished.
with (
    accelscope.subscribe(on_launch, domains=["launch"]),
    accelscope.on_activity(finished.append, kinds=["kernel"]),
    contextlib.suppress(SystemExit),
):
    sys.argv = sys.argv[1:]
    runpy.run_path(program, run_name="__main__")

if not finished:
    sys.exit("No kernel ran.")
print(
    pl.concat(finished)
    .group_by("name", line=pl.col("correlation").replace_strict(lines, default=None))
    .agg(launches=pl.len(), total_ms=pl.col("duration_ns").sum() / 1e6)
    .sort("total_ms", descending=True)
)
