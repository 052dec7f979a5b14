"""Records a little real work with a backend, and checks the trace.

A built-in backend's folder has a script, selftest.py. Its EXPECTED is the least number of events of
each kind that the trace must hold.
"""

import subprocess
import sys
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path

import polars as pl

from accelscope.api import Trace
from accelscope.backends.registry import BUILT_IN, package_of
from accelscope.loading import load
from accelscope.render.checkup import SelfTest
from accelscope.trace.kinds import WORK
from accelscope.trace.scratch import ScratchFolder
from accelscope.wording.units import counted

TIMEOUT_SECONDS = 120
_START = pl.col("start_ns")


def self_test(backend: str) -> SelfTest | None:
    """None if the backend has none."""
    script = f"{package_of(backend)}.selftest"
    if backend not in BUILT_IN or not find_spec(script):
        return None
    with ScratchFolder("self-test") as folder:
        path = Path(folder, "self-test.parquet")
        if failure := _record(script, path):
            return SelfTest(passed=False, summary=failure)
        return _judge(load(path), backend, import_module(script).EXPECTED)


def _record(script: str, path: Path) -> str | None:
    python = [sys.executable, "-P", "-m"]
    # The program's own messages come on stdout, apart from the report.
    program = ["sh", "-c", 'exec "$@" 2>&1', "sh", *python, script]
    with subprocess.Popen(
        [*python, "accelscope", "record", "-o", str(path), "--", *program],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
    ) as child:
        try:
            own, ours = child.communicate(timeout=TIMEOUT_SECONDS)
        except subprocess.TimeoutExpired:
            child.terminate()
            return f"its program did not end within {TIMEOUT_SECONDS} s"
    if not child.returncode:
        return None
    words = (own if path.exists() else ours).decode(errors="replace").strip().rpartition("\n")[2]
    return f"its program ended with status {child.returncode}" + (f": {words}" if words else "")


def _judge(trace: Trace, backend: str, expected: dict[str, int]) -> SelfTest:
    events = trace.events.filter(backend=backend)
    counts = {kind: len(events.filter(kind=kind)) for kind in expected}
    faults = [f"{count} {name}" for name, count in trace.health.items()]
    faults += [
        f"{counted(counts[kind], f'{kind} event')}, where {least} should be"
        for kind, least in expected.items()
        if counts[kind] < least
    ]
    work = events.filter(pl.col("kind").is_in(list(map(str, WORK))))
    linked = work.join(events.filter(kind="api"), on=["pid", "correlation"], suffix="_call")
    if early := len(linked.filter(pl.col("start_ns_call") > _START)):
        faults.append(f"{counted(early, 'piece')} of work before its launch")
    if faults:
        summary = " ".join([f"the trace has {'; '.join(faults)}.", *trace.metadata.notes])
        return SelfTest(passed=False, summary=summary)
    found = ", ".join(f"{count} {kind}" for kind, count in counts.items())
    return SelfTest(passed=True, summary=f"recorded {found}")
