import pytest

import accelscope
from accelscope.testing import kernel, marker
from tests.ranks.simulation import MS, US, Job, stragglers, training
from tests.support import sample

SKEWED = {0: (50 * MS, 40), 2: (-50 * MS, -25)}


@pytest.mark.parametrize("clocks", [{}, SKEWED, {1: (50 * MS, 40)}, {1: (-50 * MS, 0)}])
def test_a_slow_rank_is_named_with_its_cost_whatever_the_clocks(clocks):
    job = training(extra={1: 3 * MS}, jitter=0.01)
    job.clocks = clocks
    trace = job.trace()
    ((rank, finding),) = stragglers(trace).items()
    assert rank == trace.ranks()["rank"][0] == 1
    assert finding["at_stake_ns"] == pytest.approx(60 * MS, rel=0.05)


@pytest.mark.parametrize("on_device", [False, True])
@pytest.mark.parametrize(("ranks", "steps"), [(2, 30), (3, 10), (8, 10), (64, 6)])
@pytest.mark.parametrize("seed", range(2))
def test_balanced_ranks_get_no_finding(ranks, steps, on_device, seed):
    job = training(ranks, steps, on_device=on_device, jitter=0.08, seed=seed)
    job.clocks = SKEWED
    assert not stragglers(job.trace())


def test_a_late_start_is_no_straggler():
    job = Job(4, jitter=0.01)
    job.work(0, None, extra={2: 500 * MS})
    for _ in range(20):
        job.meet()
        job.work(10 * MS)
    assert not stragglers(job.trace())


def test_one_long_stall_counts():
    job = Job(4, jitter=0.01)
    for step in range(20):
        job.work(10 * MS)
        job.work(0, "collect", {3: 90 * MS * (step == 7)}, role="garbage_collection")
        job.meet()
    finding = stragglers(job.trace())[3]
    assert "90 ms in collect while its peers spent none" in finding["evidence"]
    assert "collection" in finding["advice"]
    assert finding["example_end_ns"] - finding["example_start_ns"] > 85 * MS


def test_it_says_what_the_host_did_instead_and_not_what_encloses_that():
    job = Job(4, on_device=True)
    for _ in range(11):
        began = list(job.now)
        job.work(MS, "next batch", {2: 4 * MS}, make=marker, role="data_loading")
        job.work(10 * MS, "gemm")
        for rank in job.ranks:
            job.add(marker, rank, began[rank], job.now[rank], "forward")
        job.meet()
    finding = stragglers(job.trace())[2]
    assert "50 ms in next batch against its peers' 10 ms" in finding["evidence"]
    assert "loader" in finding["advice"]


def test_slower_kernels_are_told_from_more_kernels():
    slower = stragglers(training(extra={3: 2 * MS}, on_device=True).trace())[3]
    assert "most extra in compute (228 ms against 190 ms)" in slower["evidence"]
    assert "clocks" in slower["advice"]
    job = Job(4, on_device=True)
    for _ in range(10):
        job.work(5 * MS)
        job.work(5 * MS, ranks=[0], make=kernel)
        job.meet()
    assert "same amount" in stragglers(job.trace())[0]["advice"]


def test_untraced_time_is_said_to_be_so():
    job = Job(3)
    for _ in range(11):
        job.work(10 * MS, None, {0: 5 * MS})
        job.meet("barrier")
    evidence = stragglers(job.trace())[0]["evidence"]
    assert "150 ms between operations against its peers' 100 ms" in evidence
    assert "before barrier" in evidence


def test_two_slow_ranks_are_both_named_and_many_share_a_finding():
    two = training(8, extra={1: 3 * MS, 6: 3 * MS}, jitter=0.01)
    assert set(stragglers(two.trace())) == {1, 6}
    node = training(32, 8, extra=dict.fromkeys(range(8, 16), 3 * MS) | {8: 4 * MS})
    assert "Ranks 9-15 are late too" in stragglers(node.trace())[8]["evidence"]


@pytest.mark.parametrize("clocks", [{}, SKEWED])
def test_a_delay_is_followed_back_through_groups(clocks):
    job = Job(4, jitter=0.005)
    job.clocks = clocks
    for _ in range(12):
        job.work(10 * MS, extra={3: 5 * MS})
        for pair in [(2, 3), (1, 2), (0, 1)]:
            job.meet(ranks=pair)
        job.meet("barrier")
    trace = job.trace()
    ((rank, finding),) = stragglers(trace).items()
    assert rank == 3
    assert "rank 2 waited for rank 3, 1 for 2, 0 for 1" in finding["evidence"]
    waits = {row["rank"]: row for row in trace.rank_waits().to_dicts()}
    assert waits[2]["passed_on_ns"] > 50 * MS > 10 * waits[2]["delay_ns"]


def test_the_partner_of_a_slow_rank_is_not_blamed():
    job = Job(8, on_device=True, jitter=0.005)
    for _ in range(12):
        job.work(10 * MS, extra={5: 4 * MS})
        for first in range(0, 8, 2):
            job.meet(ranks=[first, first + 1])
        job.work(2 * MS)
        for first in range(2):
            job.meet("reduce_scatter", ranks=range(first, 8, 2))
    assert list(stragglers(job.trace())) == [5]


@pytest.mark.parametrize("slow", [None, 0, 2, 3])
def test_a_pipeline_has_a_straggler_only_if_a_stage_is_slower(slow):
    job = Job(4)
    job.clocks = SKEWED
    for _ in range(12):
        for stages in ([0, 1, 2, 3], [3, 2, 1, 0]):
            for stage, following in zip(stages, [*stages[1:], None], strict=True):
                job.work(2 * MS, extra={slow: 6 * MS}, ranks=[stage])
                if following is not None:
                    job.send(stage, following)
    assert list(stragglers(job.trace())) == [slow] * (slow is not None)


@pytest.mark.parametrize("slow", [None, 4])
def test_non_blocking_neighbours_lead_back_to_the_slow_rank(slow):
    job = Job(8, jitter=0.01)
    job.clocks = SKEWED
    job.meet("barrier")
    for _ in range(25):
        job.work(10 * MS, extra={slow: 3 * MS})
        job.exchange_with_neighbours()
    job.meet("barrier")
    assert list(stragglers(job.trace())) == [slow] * (slow is not None)


def test_of_ranks_that_leave_a_reduce_at_once_the_late_one_is_blamed():
    job = Job(4)
    job.clocks = SKEWED
    for _ in range(10):
        job.meet("barrier")
        job.work(10 * MS, extra={1: 5 * MS})
        job.reduce(root=0)
    trace = job.trace()
    assert trace.collectives().filter(operation="reduce")["last_rank"].to_list() == [1] * 10
    assert list(stragglers(trace)) == [1]


def test_clocks_that_nothing_aligns_give_no_verdict():
    job = Job(4)
    job.clocks = {1: (50 * MS, 0)}
    for _ in range(5):
        job.work(100 * US)
        job.exchange_with_neighbours()
    result = job.trace().report().to_dict()
    assert result["findings"] == []
    assert "clocks disagree" in result["not_checked"]["straggler"]


def test_the_public_dlrm_run():
    trace = accelscope.load(sample("corpus/pytorch/multirank/param_dlrm"))
    assert "last to 5 of 8" in stragglers(trace)[7]["evidence"]
    first = trace.collectives().row(0, named=True)
    assert (first["operation"], first["last_rank"]) == ("all_to_all", 7)
    assert first["delay_ns"] == pytest.approx(7.6 * MS, rel=0.01)
