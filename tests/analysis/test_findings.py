import json
from collections import Counter

import pytest

from accelscope.testing import build, call, collective, frame, kernel, memcpy
from tests.analysis.programs import MS, US, Program, heavy, loop
from tests.support import run


def rules(program, **device):
    return program.trace(multiprocessors=100, **device).findings()["rule"].to_list()


def stalled_by(role, builder=frame):
    def body(program, index):
        program.spend(4 * MS, "stall", builder, role=role)
        heavy(program)

    return body


def syncing(program, index):
    for _ in range(30):
        program.run(60 * US)
        program.wait()
        program.spend(20 * US)


def tiny(host):
    def body(program, index):
        program.run(MS if host < 5 * US else US, "first")
        for _ in range(200):
            program.run(2 * US, host=host)

    return body


def with_work(*arguments, **columns):
    def body(program, index):
        heavy(program)
        program.run(*arguments, **columns)

    return body


UPLOAD = {"work": memcpy, "bytes": 40_000_000, "destination_memory": "device"}
FAULTS = {
    "data-loading": stalled_by("data_loading"),
    "garbage-collection": stalled_by("garbage_collection"),
    "compilation": stalled_by("compile", call),
    "allocation-churn": stalled_by("allocate", call),
    "host-sync": syncing,
    "launch-bound": tiny(host=20 * US),
    "fusion": tiny(host=2 * US),
    "pageable-copy": with_work(5 * MS, source_memory="pageable", **UPLOAD),
    "fp32-matmul": with_work(5 * MS, "ampere_sgemm_128x64_nn"),
    "exposed-communication": with_work(5 * MS, work=collective),
    "small-grid": with_work(5 * MS, grid_x=4),
}
HEALTHY = {
    "one wait a step": heavy,
    "a pinned copy": with_work(5 * MS, source_memory="pinned", **UPLOAD),
    "a pageable copy at the link's rate": with_work(800 * US, source_memory="pageable", **UPLOAD),
    "tensor cores": with_work(5 * MS, "sm90_xmma_gemm_f32f32_tf32f32_f32_nn"),
    "a grid that nearly fills the device": with_work(5 * MS, grid_x=96),
    "under 2% at stake": with_work(100 * US, work=collective),
}


@pytest.mark.parametrize("marked", [True, False])
@pytest.mark.parametrize("rule", FAULTS)
def test_each_fault_gets_its_finding_and_no_other(rule, marked):
    assert rules(loop(FAULTS[rule], marked=marked)) == [rule]


@pytest.mark.parametrize("case", HEALTHY)
def test_a_healthy_program_gets_none(case):
    assert rules(loop(HEALTHY[case])) == []


def test_faults_together_claim_no_more_than_the_run():
    def body(program, index):
        for fault in FAULTS.values():
            fault(program, index)
            program.wait()

    trace = loop(body, 4).trace(multiprocessors=100)
    found = trace.findings()
    assert set(found["rule"]) >= set(FAULTS) - {"fusion", "host-sync"}
    assert found["at_stake_ns"].is_sorted(descending=True)
    assert found["at_stake_ns"].sum() < trace.device_time()["span_ns"].item()


@pytest.mark.parametrize(("slow_step", "expected"), [(0, []), (3, ["compilation"])])
def test_warm_up_is_left_out_and_a_later_slow_step_counts(slow_step, expected):
    def body(program, index):
        program.run(MS)
        program.spend(500 * MS if index == slow_step else 0, "build", call, role="compile")
        heavy(program)

    assert rules(loop(body)) == expected


def test_faster_kernels_save_nothing_while_the_device_waits_for_the_host():
    program = Program()
    for _ in program.steps(30):
        program.run(MS, "ampere_sgemm_128x64_nn")
        program.spend(5 * MS, "load", role="data_loading")
    assert rules(program) == ["data-loading"]


def test_the_straggler_is_judged_and_not_the_ranks_that_wait_for_it():
    def rank(number):
        def body(program, index):
            program.spend(4 * MS * number, "load", role="data_loading")
            heavy(program)
            program.run(100 * US + 4 * MS * (1 - number), work=collective)

        return loop(body, rank=number).events

    assert set(build(rank(0), rank(1)).findings()["rule"]) == {"data-loading", "straggler"}


def test_a_finding_names_the_users_line_and_speaks_the_runtimes_language():
    program = loop(syncing, backend="opencl")
    program.add(frame, 0, program.now, "solver.py(12): iterate")
    program.add(frame, 1, program.now, "site-packages/pyopencl/cl.py(3): wait")
    (finding,) = program.trace().findings().to_dicts()
    assert finding["where"] == "solver.py:12 in iterate"
    assert "clFinish" in finding["advice"]


def test_a_rule_without_evidence_stays_silent_and_says_why():
    report = build(kernel(0, 10), kernel(500, 510)).report().to_dict()
    assert report["findings"] == []
    assert report["not_checked"]["host-sync"] == "no device work has a known launch"
    lossy = loop(syncing).trace()
    lossy.metadata.health = Counter(dropped=100)
    assert "dropped" in lossy.report().to_dict()["not_checked"]["host-sync"]


PLUGIN = """
from accelscope import Finding

class Longest:
    name = "longest"

    def find(self, trace):
        top = trace.kernels().row(0, named=True)
        yield Finding(self.name, top["total_ns"] * 1000, "Drop it", top["name"], "Go")

class Broken:
    name = "broken"

    def find(self, trace):
        raise RuntimeError("oops")

longest, broken = Longest(), Broken()
"""


def test_rules_come_from_plugins_and_a_broken_one_is_named_and_skipped(tmp_path):
    (tmp_path / "my_rules.py").write_text(PLUGIN)
    info = tmp_path / "my_rules-1.dist-info"
    info.mkdir()
    (info / "METADATA").write_text("Name: my-rules\nVersion: 1\n")
    entries = "[accelscope.rules]\nlongest = my_rules:longest\nbroken = my_rules:broken\n"
    (info / "entry_points.txt").write_text(entries)
    build(kernel(0, 10, "only")).save(tmp_path / "run.parquet")
    done = run(
        "report", tmp_path / "run.parquet", "--format", "json", env={"PYTHONPATH": str(tmp_path)}
    )
    (finding,) = json.loads(done.stdout)["findings"]
    assert (finding["rule"], finding["evidence"], finding["at_stake_ns"]) == ("longest", "only", 10)
    assert "broken" in done.stderr
    assert "oops" in done.stderr


def test_a_little_faster_work_is_no_finding_on_a_device_that_is_mostly_idle():
    def body(program, index):
        program.spend(20 * MS, "tokenize")
        program.run(MS, "ampere_sgemm_128x64_nn")

    assert rules(loop(body)) == []
