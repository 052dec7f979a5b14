"""Programs with a planted cause get the finding that torch.profiler's trace gives, at its line."""

import re
import sys
from pathlib import Path

import polars as pl
import pytest

import accelscope

PLANTED = Path(__file__).with_name("planted.py")
WORKLOADS = Path(__file__).with_name("workloads.py")
CAUSES = {
    "pageable_copy": "pageable-copy",
    "sync_in_loop": "host-sync",
    "tiny_kernels": "launch-bound",
    "slow_loader": "data-loading",
    "alloc_churn": "allocation-churn",
    "fp32_matmul": "fp32-matmul",
    "recompile": "compilation",
}


def marked_lines(name):
    lines = enumerate(PLANTED.read_text().splitlines(), 1)
    return {number for number, line in lines if line.endswith(f"# cause: {name}")}


@pytest.fixture
def both(recorded, execute, tmp_path):
    def findings(name):
        execute(sys.executable, PLANTED, name, tmp_path / "torch.json")
        # A launch has its own line only in detail, and this program is never seen launching.
        options = ["--detail", "operators"] if name == "fp32_matmul" else []
        trace, _ = recorded(sys.executable, PLANTED, name, options=options)
        return trace.findings(), accelscope.load(tmp_path / "torch.json").findings()

    return findings


@pytest.mark.parametrize("name", CAUSES)
def test_the_top_finding_and_its_line(both, name):
    ours, theirs = both(name)
    assert ours["rule"][0] == theirs["rule"][0] == CAUSES[name]
    assert int(re.search(r"planted\.py:(\d+)", ours["where"][0])[1]) in marked_lines(name)


def test_a_busy_device_has_no_finding(both):
    assert [findings.is_empty() for findings in both("compute_bound")] == [True, True]


def test_mended_programs_are_not_told_again(both):
    assert not any("pageable-copy" in findings["rule"] for findings in both("pinned_copy"))
    for findings in both("tiny_kernels_graphed"):
        assert not findings["advice"].str.contains("CUDAGraph").any()


def test_replays_belong_to_the_marker_that_captured_them(recorded):
    trace, _ = recorded(sys.executable, PLANTED, "tiny_kernels_graphed")
    replayed = trace.attribution().filter(launch="cudaGraphLaunch")
    assert len(replayed) == 23 * 800
    assert set(replayed["marker"]) == {"captured"}


@pytest.mark.parametrize("detail", ["phases", "operators"])
def test_each_phase_owns_its_kernels(recorded, detail):
    trace, _ = recorded(sys.executable, WORKLOADS, "eager", options=["--detail", detail])
    markers = trace.markers().filter(pl.col("launched") > 0)
    assert {"forward", "backward", "optimizer"} <= set(markers["role"])
    assert len(trace.steps()) == 60
    if detail == "operators":
        assert "aten::addmm" in trace.attribution()["forward_operator"]
        assert "aten::addmm" in trace.efficiency()["name"]
    assert trace.health == {}
