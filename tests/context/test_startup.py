"""What a Python finds when it starts under `accelscope record`."""

import os
import subprocess
import sys
import sysconfig
import venv
from importlib.util import find_spec
from pathlib import Path

import pytest

from tests.context.support import OTHER_PYTHONS, PROGRAMS, needs_linux, recorded, written
from tests.support import run

pytestmark = needs_linux

COUNTING = "import sys; sys.customized = getattr(sys, 'customized', 0) + 1"
LOOK_AROUND = """
    import os, subprocess, sys
    own = sys.modules.get("sitecustomize")
    print(sys.path, getattr(own, "__file__", None), getattr(sys, "customized", 0))
    print([name for name in ("torch", "accelscope", "ctypes") if name in sys.modules])
    print(os.listdir("/proc/self/fd"), os.listdir("/proc/self/task")[1:], flush=True)
    if len(sys.argv) == 1:
        subprocess.run([sys.executable, __file__, "child"])
"""


def beside_bare(folder, script, env=None):
    """Runs a shell script on every Python, as "$@", and holds its output against a bare run's."""
    command = ["sh", "-ec", script, "sh", sys.executable, *OTHER_PYTHONS]
    settings = {"capture_output": True, "text": True, "check": True, "cwd": folder}
    bare = subprocess.run(command, env=os.environ | (env or {}), **settings)
    trace = recorded(folder, *command, env=env, cwd=folder)
    assert trace.done.stdout == bare.stdout
    assert trace.done.stderr.startswith(bare.stderr)
    return trace


def test_the_path_and_sitecustomize_are_the_programs_own(tmp_path):
    written(tmp_path, LOOK_AROUND)
    for name, code in {"counting": COUNTING, "failing": "1 / 0"}.items():
        (tmp_path / name).mkdir()
        written(tmp_path / name, code, "sitecustomize.py")
    script = """
        "$1" program.py
        PYTHONPATH=$PYTHONPATH:failing "$1" program.py
        for python; do PYTHONPATH=$PYTHONPATH:counting "$python" program.py; done
    """
    assert beside_bare(tmp_path, script, {"PYTHONPATH": "absent"}).events.is_empty()


def test_forks_interpreters_and_exits_go_as_they_would(tmp_path):
    script = f'for python; do "$python" "{PROGRAMS}/living.py"; done'
    trace = beside_bare(tmp_path, script)
    marked = trace.events.filter(name="after")["frame"]
    assert marked.str.contains("living.py").sum() == 2 * (1 + len(OTHER_PYTHONS))


@pytest.mark.skipif(not find_spec("torch"), reason="needs PyTorch")
def test_a_window_of_steps_in_an_environment_that_has_only_pytorch(tmp_path):
    venv.create(tmp_path / "other", symlinks=True)
    (packages,) = (tmp_path / "other").glob("lib/*/site-packages")
    for name in ["torch", "torchgen", "typing_extensions.py"]:
        (packages / name).symlink_to(Path(sysconfig.get_path("platlib"), name))
    code = """
        import importlib.util, torch
        assert not any(map(importlib.util.find_spec, ["accelscope", "numpy", "polars"]))
        model = torch.nn.Linear(2, 3)
        for rows in range(6):
            model(torch.ones(rows, 2)).sum().backward()
    """
    command = [tmp_path / "other/bin/python", written(tmp_path, code)]
    options = ["--detail", "operators", "--steps", "2:4"]
    events = recorded(tmp_path, *command, options=options).events.sort("start_ns")
    assert list(events.filter(role="step")["step"]) == [2, 3]
    assert {"step", "forward", "backward", "module"} <= set(events["role"])
    shapes = events.filter(name="aten::linear")["shapes"]
    assert list(shapes) == ["[[2,2],[3,2],[3]]", "[[3,2],[3,2],[3]]"]


def test_another_package_of_that_name_is_left_alone(tmp_path):
    written(tmp_path, "name = 'not PyTorch'", "torch.py")
    program = written(tmp_path, "import torch; print(torch.name)")
    trace = recorded(tmp_path, sys.executable, program)
    assert trace.done.stdout == "not PyTorch\n"
    assert any("Context was not recorded from torch" in note for note in trace.metadata.notes)


def test_without_the_backend_nothing_runs_inside(tmp_path):
    code = "import sys; print('_accelscope' in sys.modules)"
    trace = recorded(tmp_path, sys.executable, "-c", code, options=["--backends", "opencl"])
    assert trace.done.stdout == "False\n"


def test_an_unknown_detail_is_refused():
    assert "operators" in run("record", "--detail", "all", "--", "true", expect=2).stderr
