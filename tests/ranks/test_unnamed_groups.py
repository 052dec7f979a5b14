"""Sources that do not say which ranks a collective was among."""

import json

import polars as pl
import pytest

import accelscope
from tests.ranks.simulation import MS, Job, stragglers

UNNAMED = dict.fromkeys(["group", "group_size", "group_ranks", "sequence"])
CLOCKS = [{}, {1: (50 * MS, 40), 2: (-7 * MS, 0)}]
HALVES = [[0, 1], [2, 3]]


def job_of(groups, clocks, slow=4 * MS, then=None, transfer=MS // 10):
    job = Job(4, on_device=True, jitter=0.01)
    job.clocks = clocks
    for _ in range(20):
        job.work(10 * MS, extra={1: slow})
        for group in groups:
            job.meet(ranks=group, transfer=transfer, **UNNAMED)
        if then:
            job.meet(then, **UNNAMED)
    return job.trace()


@pytest.mark.parametrize("clocks", CLOCKS)
def test_ranks_that_all_wait_for_one_are_one_group(clocks):
    trace = job_of([range(4)], clocks)
    assert list(stragglers(trace)) == [1]
    assert trace.bandwidths()["group_size"].to_list() == [4]
    assert len(trace.traffic()) == 12


@pytest.mark.parametrize("clocks", CLOCKS)
@pytest.mark.parametrize("then", [None, "all_reduce", "barrier"])
def test_subgroups_are_not_taken_for_one(clocks, then):
    trace = job_of(HALVES, clocks, then=then)
    assert trace.collectives().filter(operation="all_reduce")["ranks"].max() == 1
    assert not trace.bandwidths().filter(operation="all_reduce")["algorithm_bytes_per_s"].count()
    assert trace.traffic().is_empty()
    assert "name no group" in trace.report().to_dict()["notes"][0]
    # Rank 0 comes as late to the barrier, but only because it waited.
    assert list(stragglers(trace)) == ([1] if then == "barrier" and not clocks else [])


def test_subgroups_in_step_are_not_one_though_their_operations_overlap():
    trace = job_of(HALVES, {}, slow=0, then="barrier", transfer=5 * MS)
    assert trace.collectives().filter(operation="all_reduce")["ranks"].max() == 1
    assert "which ranks shared" in trace.report().to_dict()["not_checked"]["straggler"]


@pytest.mark.parametrize(("groups", "ranks"), [(1, 3), (2, 1)])
def test_pytorch_may_say_that_there_is_only_one_group(tmp_path, groups, ranks):
    for rank in range(3):
        header = {"distributedInfo": {"rank": rank, "world_size": 3, "pg_count": groups}}
        event = {"ph": "X", "pid": 10 + rank, "tid": 1, "cat": "user_annotation"}
        event |= {"name": "gloo:all_reduce", "ts": 1 + 9000 * rank, "dur": 100}
        (tmp_path / f"{rank}.json").write_text(json.dumps(header | {"traceEvents": [event]}))
    assert accelscope.load(tmp_path).collectives().select(pl.max("ranks")).item() == ranks
