"""HTML through the command line, and how an output's name chooses the format."""

import json
import pickle
import subprocess

import pytest

import accelscope
from accelscope.render.html.report import closer_look
from accelscope.testing import build, kernel, step
from tests.ranks.simulation import MS, Job
from tests.support import ACCELSCOPE, run
from tests.viewer.support import training


def stepping(ns, name="gemm"):
    return build(
        *([step(n * ns, (n + 1) * ns, n), kernel(n * ns, (n + 1) * ns, name)] for n in range(5))
    )


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("runs")
    stepping(1000, "卷积").save(folder / "fast.parquet")
    stepping(2000, "卷积").save(folder / "slow.parquet")
    return folder / "fast.parquet", folder / "slow.parquet"


def test_an_ending_chooses_the_format_unless_one_is_given(runs, tmp_path):
    def written(name, *options):
        run("report", runs[0], "-o", tmp_path / name, *options)
        return (tmp_path / name).read_text(encoding="utf-8")

    assert written("a.HTML") == accelscope.load(runs[0]).report().to_html() + "\n"
    assert json.loads(written("a.json"))["kernels"][0]["count"] == 5
    assert written("a.csv").startswith("table,name,")
    assert written("b.json", "--format", "text").startswith("Findings")


def test_a_page_is_utf8_whatever_the_terminal(runs):
    command = [ACCELSCOPE, "report", runs[0], "--format", "html"]
    printed = subprocess.check_output(command, env={"PYTHONIOENCODING": "ascii"})
    assert "卷积" in printed.decode()


def test_the_gate_fails_and_the_page_is_still_written(runs, tmp_path):
    output = tmp_path / "change.html"
    assert "slower" in run("diff", *runs, "--fail-above", "5%", "-o", output, expect=1).stderr
    assert "A step is 100.0% slower" in output.read_text(encoding="utf-8")
    passed = run("diff", *reversed(runs), "--fail-above", "5%", "--format", "html")
    assert "A step is 50.0% faster" in passed.stdout


def test_what_has_no_page_is_never_written_to_a_file_named_as_one(runs, tmp_path):
    output = tmp_path / "a.html"
    assert (
        "only report and diff"
        in run("query", runs[0], "FROM events", "-o", output, expect=2).stderr
    )
    assert "--table" in run("report", runs[0], "--table", "steps", "-o", output, expect=2).stderr
    assert not output.exists()


def test_a_worker_can_send_back_its_part_of_the_page():
    made = closer_look(None, training(), 0)
    assert made["Timeline"]
    assert pickle.loads(pickle.dumps(made)) == made


def test_ranks_in_files_of_their_own_give_the_page_of_the_whole_trace(tmp_path):
    job = Job(4, on_device=True)
    for _ in range(6):
        job.work(2 * MS, extra={2: 3 * MS})
        job.meet()
    for rank in job.ranks:
        build(job.events[rank]).save(tmp_path / f"rank{rank}.parquet")
    reduced = run("report", tmp_path, "--format", "html").stdout
    assert reduced == accelscope.load(tmp_path).report().to_html() + "\n"
    assert "Waiting for rank 2" in reduced
    assert "rank 2</span> Timeline of" in reduced
