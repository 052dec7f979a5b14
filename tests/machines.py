"""Running programs on a machine that has a vendor's stand-in libraries."""

import json
import os
import subprocess
import sys
import textwrap
from dataclasses import dataclass
from importlib import import_module
from itertools import count
from pathlib import Path

import pytest

import accelscope
from tests.support import run

_numbers = count()


def compile_with(compiler, source, output, *flags):
    if sys.platform != "linux":
        pytest.skip("recording needs Linux")
    done = subprocess.run([compiler, source, "-o", output, *flags], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr[:4000]


def build_library(source, output, *flags):
    """It finds the libraries that it needs beside itself."""
    output.parent.mkdir(exist_ok=True)
    shared = ["-O1", "-shared", "-fPIC", f"-Wl,-soname,{output.name}", "-Wl,-rpath,$ORIGIN"]
    compiler = "c++" if source.suffix == ".cpp" else "cc"
    compile_with(compiler, source, output, *shared, f"-L{output.parent}", *flags, "-pthread")


def args_of(rows):
    return [json.loads(each) for each in rows["args"]]


@dataclass
class Machine:
    backend: str
    folder: Path
    environment: dict

    def record(self, program, *options, expect=0, **env):
        """Records Python source, or a command. The trace has its `path`, and the run as `done`."""
        path = self.folder / f"run{next(_numbers)}.parquet"
        command = self._python(program) if isinstance(program, str) else program
        arguments = ["record", "--backends", self.backend, "-o", path, *options, "--", *command]
        done = run(*arguments, expect=expect, env=self.environment | env)
        trace = accelscope.load(path)
        trace.path, trace.done = path, done
        return trace

    def inside(self, code, **env):
        """Runs code that uses accelscope from within, and makes its own assertions."""
        variables = os.environ | self.environment | env
        done = subprocess.run(
            self._python(code), env=variables, capture_output=True, text=True, timeout=180
        )
        assert done.returncode == 0, done.stderr
        return done

    def status(self, **env):
        """What `doctor` shows of the backend."""
        with pytest.MonkeyPatch.context() as monkeypatch:
            self.apply(monkeypatch, **env)
            found = accelscope.backend(self.backend)
            return {"reason": found.reason, "version": found.version, "devices": found.devices}

    def apply(self, monkeypatch, **env):
        for name, value in (self.environment | env).items():
            monkeypatch.setenv(name, value)

    def self_test(self):
        module = import_module(f"accelscope.backends.{self.backend}.selftest")
        events = self.record([sys.executable, module.__file__]).events
        for kind, least in module.EXPECTED.items():
            assert len(events.filter(kind=kind, backend=self.backend)) >= least

    def _python(self, code):
        return [sys.executable, "-c", textwrap.dedent(code)]
