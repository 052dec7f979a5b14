"""The examples' scripts, run as a user would."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.manual.pages import ROOT
from tests.support import report


def run_example(name, folder):
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    script = ROOT / "examples" / name / "run.sh"
    done = subprocess.run(
        [script], cwd=folder, env=os.environ | {"PATH": path}, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return done


def line_of(code):
    lines = (ROOT / "examples/opencl_speedup/brighten.py").read_text().splitlines()
    return next(number for number, line in enumerate(lines, 1) if code in line)


def test_the_opencl_programs_fault_is_found_and_its_mending_shows(tmp_path):
    pytest.importorskip("pyopencl")
    done = run_example("opencl_speedup", tmp_path)
    first = report(tmp_path / "before.parquet")["findings"][0]
    place = f"brighten.py:{line_of('.build()')} in build"
    assert first["rule"] == "compilation" and first["where"].endswith(place)
    # The table cuts the path, and keeps the line.
    assert re.search(rf"{place} +compilation", done.stderr)
    assert re.search(r"\(gone\) +compilation", done.stdout)
    assert len(set(re.findall("The mean brightness.*", done.stdout))) == 1


def test_the_slow_layer_is_named_and_the_gate_keeps_it_out(tmp_path):
    pytest.importorskip("onnx")
    done = run_example("onnx_gate", tmp_path)
    assert re.search(r"Slowest layers\n.*\n.* blur\w*\n", done.stdout)
    assert "Exit status 1" in done.stdout and "blur" in (tmp_path / "change.md").read_text()


def test_the_monitor_joins_launches_to_their_kernels(tmp_path):
    pytest.importorskip("pyopencl")
    done = run_example("launch_monitor", tmp_path)
    assert re.search(rf"brighten\W+{line_of('kernel(queue')}\W+12\W", done.stdout)
