"""An unmodified PyTorch program on the CPU."""

import json
import re
import subprocess
import sys
from collections import Counter
from importlib.util import find_spec

import polars as pl
import pytest

import accelscope
from tests.context.support import PROGRAMS, QUIET, frame, needs_linux, place, recorded
from tests.manual.test_examples import run_example

pytestmark = [needs_linux, pytest.mark.skipif(not find_spec("torch"), reason="needs PyTorch")]
TRAIN = PROGRAMS / "train.py"
EXAMPLE = PROGRAMS.parents[2] / "examples/pytorch_training/train.py"


@pytest.fixture(scope="module")
def default(tmp_path_factory):
    trace = recorded(tmp_path_factory.mktemp("loops"), sys.executable, "loops.py")
    assert trace.health == {}
    return trace


@pytest.fixture(scope="module")
def loops(default):
    pids = dict(line.split() for line in default.done.stdout.splitlines())
    del pids["weights"]
    return {name: default.events.filter(pid=int(pid)) for name, pid in pids.items()}


@pytest.fixture(scope="module")
def detailed(tmp_path_factory):
    """Its second epoch also runs under PyTorch's own profiler, whose trace is `own`."""
    folder = tmp_path_factory.mktemp("detailed")
    own = folder / "own.json"
    trace = recorded(folder, sys.executable, TRAIN, own, options=["--detail", "operators"])
    trace.own = accelscope.load(own)
    return trace


def test_phases_are_marked_at_their_lines(loops):
    events = loops["training"]
    marked = Counter(events.filter(kind="marker").select("role", "frame").rows())
    assert marked["data_loading", frame(TRAIN, "DataLoader(", "train")] == 10
    assert marked["forward", frame(TRAIN, "model(images)", "train")] == 8
    assert marked["backward", frame(TRAIN, "loss.backward", "train")] == 8
    assert marked["optimizer", frame(TRAIN, "optimizer.step", "train")] == 8
    assert marked[None, frame(TRAIN, "scoring", "train")] == 8
    assert marked["garbage_collection", frame(TRAIN, "gc.collect")] == 1
    assert sorted(events.filter(role="step")["step"]) == list(range(8))
    assert events.filter(kind="operator").is_empty()


def test_the_example_finds_why_training_is_slow(tmp_path, monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    done = run_example("pytorch_training", tmp_path)
    result = accelscope.load(tmp_path / "before.parquet").report().to_dict()
    phases = {row["phase"]: row for row in result["phases"]}
    assert {"data loading", "forward", "backward", "optimizer", "other"} <= set(phases)
    assert sum(row["share"] for row in phases.values()) == pytest.approx(1)
    finding = result["findings"][0]
    assert finding["rule"] == "data-loading" and "num_workers" in finding["advice"]
    assert finding["where"].endswith(place(EXAMPLE, "in loader", "main"))
    assert finding["evidence"].endswith(place(EXAMPLE, "if self.mean is None", "__getitem__"))
    assert "Host time by phase: 40 steps" in done.stderr
    assert re.search(r"faster(.|\n)*Host time by phase\n.*\n.*data loading", done.stdout)
    assert len(set(re.findall("The last loss.*", done.stdout))) == 1


def test_operators_are_those_that_pytorchs_profiler_sees(detailed):
    def in_last_epoch(events):
        loads = events.filter(role="data_loading")["start_ns"].sort()
        chosen = events.filter(pl.col("start_ns").is_between(loads[-5], loads[-1]), kind="operator")
        return Counter(chosen.select("name", "shapes", "dtypes", "role").rows())

    ours = in_last_epoch(detailed.events)
    assert ours.total() > 300
    assert ours == in_last_epoch(detailed.own.events)


def test_gradients_and_modules_can_be_told(detailed):
    events = detailed.events
    forward = events.filter(name="aten::addmm")
    backward = events.filter(name="AddmmBackward0")
    assert sorted(forward["sequence"]) == sorted(backward["sequence"])
    assert set(backward["forward_thread"]) == {1}
    assert set(forward["frame"]) == {frame(TRAIN, "self.last(self", "forward")}
    assert Counter(events.filter(role="module")["name"]) == {
        f"nn.Module: {name}": 8 for name in ["Net_0", "Conv2d_0", "Linear_0", "Linear_1"]
    }
    scalars = json.loads(events.filter(name="aten::convolution")["scalars"][0])
    assert scalars[3:7] == ["[2, 2]", "[0, 0]", "[1, 1]", "False"]
    assert "Operators on the host" in detailed.done.stderr


def test_the_results_are_the_same_at_each_detail(default, detailed):
    assert detailed.done.stdout.startswith("weights")
    assert detailed.done.stdout in default.done.stdout


def test_the_program_sees_no_difference(tmp_path):
    program = PROGRAMS / "observant.py"
    bare = subprocess.run(
        [sys.executable, program, "fork"], capture_output=True, text=True, env=QUIET, check=True
    )
    trace = recorded(tmp_path, sys.executable, program, "spawn", options=["--detail", "operators"])
    assert json.loads(trace.done.stdout) == json.loads(bare.stdout)
    assert "Warning" not in trace.done.stderr or "Warning" in bare.stderr
    events = trace.events.filter(kind="marker")
    compiled_at = set(events.filter(role="compile")["frame"])
    assert frame(program, "fullgraph=True", "compiling") in compiled_at
    assert frame(program, "torch.compile(step", "compiling") in compiled_at
    assert frame(program, "model(values + 1)", "main") in events.filter(role="forward")["frame"]
    assert events["pid"].n_unique() == 1
    assert trace.health == {}


def test_steps_are_told_in_loops_of_every_shape(loops):
    steps = {name: len(events.filter(role="step")) for name, events in loops.items()}
    assert steps == {
        **{"inference": 5, "epochs_of_inference": 6, "by_hand": 4},
        **{"accumulating": 3, "on_a_thread": 4, "helped": 1},
        **{"with_closures": 3, "siamese": 4, "thread_for_each": 3, "trained_elsewhere": 3},
        "training": 8,
    }


def test_an_optimizers_closure_has_its_phases(loops):
    roles = Counter(loops["with_closures"]["role"])
    assert roles["forward"] == roles["backward"] == roles["optimizer"] == 3


def test_a_thread_that_helps_a_backward_pass_says_so(loops):
    assert loops["helped"].filter(role="backward")["tid"].n_unique() == 2
    assert loops["by_hand"].filter(role="backward")["tid"].n_unique() == 1
