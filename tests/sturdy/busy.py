"""Builds busy.c, and holds a trace against the ledger of what it did."""

import subprocess
import time
from importlib.metadata import files
from pathlib import Path

import numpy as np
import polars as pl

from accelscope.trace.kinds import Kind

FOREVER = 10**15
_PID, _STOP, _FINISHED = range(3)


def build(program, *flags, opencl=False):
    header = next(path for path in files("nvidia-nvtx") if path.name == "nvToolsExt.h")
    source, include = Path(__file__).with_suffix(".c"), f"-I{header.locate().parents[1]}"
    libraries = ["-pthread", "-ldl", *["-DOPENCL", "-lOpenCL"] * opencl]
    subprocess.run(["cc", "-O1", source, include, "-o", program, *flags, *libraries], check=True)
    return program


class Ledger:
    def __init__(self, folder):
        self.path = folder / "ledger"
        self.path.write_bytes(bytes(1024 * 64))
        self._rows = np.memmap(self.path, np.int64).reshape(1024, 8)

    def command(self, program, threads=1, rounds=FOREVER, children=0, pause_us=0):
        return list(map(str, [program, self.path, threads, rounds, children, pause_us]))

    @property
    def pid(self):
        return int(self._rows[0, _PID])

    @property
    def has_finished(self):
        return bool(self._rows[0, _FINISHED])

    @property
    def begun(self):
        return int(self._rows[1:, 0].sum())

    @property
    def done(self):
        return int(self._rows[1:, 1].sum())

    def stop(self):
        self._rows[0, _STOP] = 1

    def check(self, trace, is_whole=True):
        """Each range is there once, and none is made up. Unless `is_whole`, the first are gone."""
        value = pl.col("value")
        workers = trace.of_kind(Kind.MARKER).group_by("name")
        found = workers.agg(
            count=pl.len(),
            distinct=value.n_unique(),
            first=value.min(),
            last=value.max(),
            ended=value.filter(pl.col("duration_ns") >= 0).max(),
            start=pl.col("start_ns").min(),
        ).collect()
        names = found["name"].to_list()
        assert None not in names, found
        if is_whole:
            assert set(map(str, np.flatnonzero(self._rows[1:, 1]))) <= set(names)
        for name, count, distinct, first, last, ended, start in found.rows():
            begun, done = self._rows[1 + int(name), :2]
            assert count == distinct == last - first + 1, found
            assert first == 0 or not is_whole
            assert done <= (-1 if ended is None else ended) + 1 <= last + 1 <= begun
            assert start > time.time_ns() - 24 * 3600 * 10**9
