import json
import random

import polars as pl
import pytest

import accelscope
from accelscope.testing import build, call, collective, kernel, launch, operator
from tests.ranks.simulation import EPOCH, MS, US, Job, training
from tests.support import run, sample


def test_time_splits_into_the_shortest_and_the_rest():
    job = Job(3)
    job.work(MS, extra={1: 5 * MS, 2: 2 * MS})
    job.meet(transfer=MS)
    trace = job.trace()
    split = trace.arrivals().select("transfer_ns", "waiting_ns", "waited_for").rows()
    assert split == [(MS, 5 * MS, 1), (MS, 0, None), (MS, 3 * MS, 1)]
    assert trace.collectives().select("waiting_ns", "delay_ns").rows() == [(8 * MS, 5 * MS)]
    assert trace.ranks().rows() == [(1, 5 * MS), (0, 0), (2, 0)]


@pytest.mark.parametrize("numbered", [True, False])
@pytest.mark.parametrize("seed", range(4))
def test_ranks_that_saw_different_stretches_still_match(numbered, seed):
    job = training(3, 30, on_device=True, jitter=0.05, seed=seed)
    job.clocks = {1: (50 * MS, 0)}
    whole = job.trace().collectives()["transfer_ns"]
    chance = random.Random(seed)
    first, stop = chance.randrange(1, 8), chance.randrange(22, 30)
    job.events[1] = job.events[1][2 * first : 2 * stop]
    for event in (event for events in job.events for event in events if not numbered):
        event.update(group=None, sequence=None, group_ranks=None)
    table = job.trace().collectives()
    assert table["ranks"].to_list() == [2] * first + [3] * (stop - first) + [2] * (30 - stop)
    assert table["transfer_ns"][first:stop].equals(whole[first:stop])


def test_offset_and_drift_are_found_through_groups_that_overlap():
    job = Job(4, jitter=0.1)
    job.clocks = {1: (50 * MS, 40), 2: (-3 * 10**17, 0), 3: (7 * MS, -100)}
    for _ in range(40):
        job.work(50 * MS)
        for pair in [(0, 1), (1, 2), (2, 3)]:
            job.meet(ranks=pair)
    trace = job.trace()
    for row in trace.clocks().to_dicts():
        offset, ppm = job.clocks.get(row["rank"], (0, 0))
        drifted = (row["since_ns"] - EPOCH - offset) * ppm / 1e6
        assert abs(row["offset_ns"] - offset - round(drifted)) <= row["uncertainty_ns"] < 10 * US
        assert row["drift_ppm"] == pytest.approx(ppm, abs=2)
    ends = trace.aligned().events.drop_nulls("collective").group_by("group", "sequence")
    end = pl.col("start_ns") + pl.col("duration_ns")
    assert ends.agg(apart=end.max() - end.min())["apart"].max() < 10 * US


def test_processes_of_one_host_keep_their_clock_however_late_they_wake():
    described = {"collective": "barrier", "role": "communicate", "host": "h", "group": "all"}
    ops = [
        call(step * 10 * MS, step * 10 * MS + MS + rank * 4 * MS, rank=rank, **described)
        for step in range(12)
        for rank in range(2)
    ]
    # One with no data, which the first rank leaves before the second comes.
    empty = [call(at * MS, at * MS + US, rank=at - 200, **described) for at in (200, 201)]
    assert build(ops, empty).clocks()["offset_ns"].to_list() == [0, 0]


@pytest.mark.parametrize(
    ("log", "operation"), [("allreduce", "all_reduce"), ("alltoall", "all_to_all")]
)
def test_bandwidths_are_those_of_nccl_tests(log, operation):
    text = sample(f"corpus/nccl-tests/nccl_{log}.log").read_text()
    lines = [line.split() for line in text.splitlines() if line.strip()[:1].isdigit()]
    job = Job(text.count("Rank "), on_device=True)
    for line in lines[-8:]:
        job.meet(operation, size=int(line[0]), transfer=round(float(line[-8]) * US))
    table = job.trace().bandwidths().sort("bytes")
    for column, place in [("algorithm_bytes_per_s", -7), ("bus_bytes_per_s", -6)]:
        stated = [float(line[place]) * 1e9 for line in lines[-8:]]
        assert table[column].to_list() == pytest.approx(stated, rel=1e-3)


@pytest.mark.parametrize(
    ("operation", "more", "sent", "factor"),
    [
        ("all_reduce", {}, {(1, 3): 200, (3, 1): 200, (1, 0): 200}, 1.5),
        ("all_gather", {}, {(1, 3): 100, (0, 2): 100}, 0.75),
        ("reduce_scatter", {}, {(1, 3): 100}, 0.75),
        ("all_to_all_v", {"send_sizes": "[1,2,3,0]"}, {(1, 3): 1, (1, 2): 2, (1, 0): None}, 0.75),
        ("broadcast", {"root": 0}, {(3, 1): 400, (1, 3): None, (0, 1): None}, 1),
        ("reduce", {"root": 0}, {(1, 3): 400, (3, 1): None}, 1),
        ("gather", {"root": 1}, {(0, 2): 100, (2, 0): None}, 0.75),
        ("scatter", {"root": 1}, {(2, 0): 100, (0, 2): None}, 0.75),
    ],
)
def test_traffic_and_bus_factor_go_by_places_in_the_group(operation, more, sent, factor):
    job = Job(5)
    job.meet(operation, ranks=[3, 2, 1, 0], size=400, transfer=US, **more)
    trace = job.trace()
    matrix = {(source, target): size for source, target, size, _ in trace.traffic().rows()}
    assert {pair: matrix.get(pair) for pair in sent} == sent
    assert trace.bandwidths()["bus_bytes_per_s"].item() == pytest.approx(4e8 * factor)


def test_messages_pair_in_order_and_count_once():
    job = Job(3)
    job.work(MS, extra={0: MS})
    job.send(0, 2, size=100)
    job.send(0, 2, size=30)
    job.send(2, 1, size=7)
    trace = job.trace()
    assert trace.traffic().rows() == [(0, 2, 130, 2), (2, 1, 7, 1)]
    assert trace.collectives().sort("bytes").select("bytes", "ranks").rows() == [
        (7, 2),
        (30, 2),
        (100, 2),
    ]


def test_operator_calls_and_kernel_of_one_collective_count_once():
    described = {"collective": "all_reduce", "role": "communicate"}
    trace = build(
        operator(0, 60, collective="all_reduce", bytes=800),
        call(1, 50, backend="framework", group="default", sequence=9, **described),
        call(5, 20, backend="library", group="ring", sequence=1, **described),
        launch(6, 7, 1),
        collective(70, 90, "kernel", correlation=1),
        operator(100, 110, collective="wait"),
    )
    table = trace.collectives().select("operation", "group", "sequence", "bytes", "transfer_ns")
    assert table.rows() == [("all_reduce", "ring", 1, 800, 20)]


def test_unfinished_and_failed_operations_add_no_time():
    job = training(2, 3)
    trace = build(
        job.trace().events.to_dicts(),
        call(EPOCH + 99 * MS, None, rank=0, collective="barrier", group="world", sequence=4),
        call(0, 5, rank=1, collective="barrier", group="world", sequence=4, error="bad"),
    )
    assert trace.collectives()["operation"].to_list() == ["all_reduce"] * 3


@pytest.mark.parametrize("events", [[], [kernel(0, 5)], [kernel(0, 5, rank=n) for n in (0, 1)]])
def test_without_communication_the_tables_are_empty(events):
    trace = build(events)
    for name in ["collectives", "arrivals", "bandwidths", "traffic"]:
        assert trace.table(name).is_empty()
    assert len(trace.clocks()) == len(trace.rank_waits()) == len(trace.ranks())
    assert str(trace.aligned().report())


def test_query_has_the_tables_and_a_pattern_adds_kernels(tmp_path):
    path = tmp_path / "run.parquet"
    build(kernel(10 * rank, 50, "swap_experts<8>", rank=rank) for rank in (0, 1)).save(path)
    assert accelscope.load(path).collectives().is_empty()
    assert accelscope.load(path, communication="^swap_").ranks().row(0) == (1, 10)
    setting = {"ACCELSCOPE_COMMUNICATION": "experts"}
    sql = "SELECT last_rank, (SELECT min(kind) FROM events) AS kind FROM collectives"
    rows = json.loads(run("query", path, sql, "--format", "json", env=setting).stdout)
    assert rows == [{"last_rank": 1, "kind": "collective"}]
    said = run("report", path, "--communication", "(", expect=2).stderr
    assert "no regular expression" in said and said.count("\n") == 1


def test_collectives_that_share_a_kernel_wait_once():
    trace = build(
        collective(start, 100, rank=rank, collective="all_reduce", group="g", sequence=number)
        for rank, start in enumerate([10, 90])
        for number in range(3)
    )
    table = trace.rank_waits().select("rank", "delay_ns", "waiting_ns", "transfer_ns")
    assert table.rows() == [(1, 80, 0, 10), (0, 0, 80, 10)]
