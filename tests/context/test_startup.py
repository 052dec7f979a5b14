"""What a Python finds when it starts under `accelscope record`."""

import os
import subprocess
import sys
import sysconfig
import venv
from importlib.util import find_spec
from pathlib import Path

import pytest

from tests.context.support import OTHER_PYTHONS, needs_linux, recorded, written
from tests.support import run

pytestmark = needs_linux

COUNTING = "import sys; sys.customized = getattr(sys, 'customized', 0) + 1"
LOOK_AROUND = """
    import subprocess, sys
    own = sys.modules.get("sitecustomize")
    print(sys.path, getattr(own, "__file__", None), getattr(sys, "customized", 0))
    print([name for name in ("torch", "numpy", "accelscope") if name in sys.modules], flush=True)
    if len(sys.argv) == 1:
        subprocess.run([sys.executable, __file__, "child"])
"""


@pytest.mark.parametrize(
    ("python", "own"),
    [(sys.executable, own) for own in (None, COUNTING, "1 / 0")]
    + [(python, COUNTING) for python in OTHER_PYTHONS],
)
def test_the_path_and_sitecustomize_are_the_programs_own(python, own, tmp_path):
    folder = tmp_path / "own"
    folder.mkdir()
    if own:
        written(folder, own, "sitecustomize.py")
    program, env = written(tmp_path, LOOK_AROUND), {"PYTHONPATH": str(folder) if own else ""}
    bare = subprocess.run([python, program], capture_output=True, text=True, env=os.environ | env)
    trace = recorded(tmp_path, python, program, env=env)
    assert trace.done.stdout == bare.stdout
    assert trace.done.stderr.startswith(bare.stderr)
    assert trace.events.is_empty()


@pytest.mark.skipif(not find_spec("torch"), reason="needs PyTorch")
def test_an_environment_that_has_only_pytorch(tmp_path):
    venv.create(tmp_path / "other", symlinks=True)
    (packages,) = (tmp_path / "other").glob("lib/*/site-packages")
    for name in ["torch", "torchgen", "typing_extensions.py"]:
        (packages / name).symlink_to(Path(sysconfig.get_path("platlib"), name))
    code = """
        import importlib.util, torch
        assert not any(map(importlib.util.find_spec, ["accelscope", "numpy", "polars"]))
        torch.nn.Linear(2, 3)(torch.ones(5, 2)).sum().backward()
    """
    command = [tmp_path / "other/bin/python", written(tmp_path, code)]
    events = recorded(tmp_path, *command, options=["--detail", "operators"]).events
    assert {"step", "forward", "backward", "module"} <= set(events["role"])
    assert events.filter(name="aten::linear")["shapes"].item() == "[[5,2],[3,2],[3]]"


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
