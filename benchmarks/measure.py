"""Timing whole processes, and stating a figure against its target."""

import os
import subprocess
import sys
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

ACCELSCOPE = str(Path(sys.executable).with_name("accelscope"))
HIT, MISS = "hit", "MISS"


@dataclass(frozen=True)
class Run:
    seconds: float
    cpu_seconds: float
    peak_mb: float


def run(command: Sequence[object], env: Mapping[str, str] | None = None) -> Run:
    """Runs a command with its output thrown away."""
    started = time.perf_counter()
    child = subprocess.Popen(
        [str(word) for word in command],
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        env=os.environ | dict(env or {}),
    )
    _, status, usage = os.wait4(child.pid, 0)
    seconds = time.perf_counter() - started
    child.returncode = os.waitstatus_to_exitcode(status)
    if child.returncode:
        raise subprocess.CalledProcessError(child.returncode, child.args)
    return Run(seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)


def best(command: Sequence[object], repeats: int = 3) -> Run:
    return min((run(command) for _ in range(repeats)), key=lambda result: result.seconds)


def show(
    what: str, figure: float, unit: str, at_most: float | None = None, at_least: float | None = None
) -> None:
    verdict = ""
    if at_most is not None:
        verdict = f"{HIT if figure <= at_most else MISS} (at most {at_most:g})"
    if at_least is not None:
        verdict = f"{HIT if figure >= at_least else MISS} (at least {at_least:g})"
    print(f"{what:<58} {figure:>9.4g} {unit:<10} {verdict}", flush=True)
