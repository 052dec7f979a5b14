"""Hangs and mismatches in made-up jobs, and none in correct traces."""

import random
from collections import Counter

import pytest

import accelscope
from accelscope.testing import build, call, collective
from accelscope.trace.metadata import Window
from tests.check.support import blamed, operation, recorded
from tests.support import run, sample


def simulated(rng, ranks, stopped):
    """A correct program of blocking calls, in which some ranks stop for good."""
    groups = [tuple(range(ranks))]
    groups += [tuple(sorted(rng.sample(range(ranks), rng.randint(2, ranks)))) for _ in range(4)]
    events, numbers, held, causes = [], Counter(), set(), set()
    for step in range(40):
        index = rng.randrange(len(groups))
        if rng.random() < 0.5:
            members = groups[index]
            calls = {rank: {"name": "barrier", "sequence": numbers[index]} for rank in members}
            numbers[index] += 1
        else:
            members = source, target = rng.sample(groups[index], 2)
            calls = {
                source: {"name": "send", "peer_rank": groups[index].index(target), "tag": 0},
                target: {"name": "recv", "peer_rank": groups[index].index(source), "tag": 0},
            }
        gone = {rank for rank in members if stopped.get(rank, 99) <= step and rank not in held}
        present = set(members) - gone - held
        end = 10 * step + 15 if len(present) == len(members) else None
        place = {"members": groups[index], "group": str(index)}
        events += [operation(it, 10 * step + 10, end, **place, **calls[it]) for it in present]
        if end is None and present:
            held |= present
            causes |= gone
    return events, causes


@pytest.mark.parametrize("seed", range(40))
def test_only_the_ranks_that_stopped_are_blamed(seed):
    rng = random.Random(seed)
    ranks = rng.randint(3, 9)
    stopped = {rank: rng.randrange(35) for rank in rng.sample(range(ranks), rng.randrange(3))}
    events, causes = simulated(rng, ranks, stopped)
    problems = blamed(recorded(events, ranks=ranks).check())
    assert {name for name, _ in problems} <= {"hang"}
    assert {rank for _, its_ranks in problems for rank in its_ranks} == causes


def loop(rank, first, last, members=(0, 1, 2, 3), numbered=True, odd=None):
    return [
        operation(
            *(rank, 10 * turn + 10, 10 * turn + 15, "all_reduce", members),
            sequence=turn if numbered else None,
            bytes=1 if turn == odd else 4 << turn % 3,
        )
        for turn in range(first, last)
    ]


@pytest.mark.parametrize("numbered", [True, False])
@pytest.mark.parametrize("longer", [0, 1])
def test_windows_that_differ_are_no_problem(numbered, longer):
    events = [loop(rank, rank, 9 + rank * (1 + longer), numbered=numbered) for rank in range(4)]
    check = build(*events, operation(0, 500, None, sequence=None)).check()
    assert not check.problems
    assert any("cannot show a hang" in note for note in check.notes)


@pytest.mark.parametrize("numbered", [True, False])
def test_a_count_that_differs_in_an_imported_trace(numbered):
    events = [
        loop(rank, 0, 9, numbered=numbered, odd=4 if rank == 2 else None) for rank in range(4)
    ]
    assert blamed(build(*events).check()) == [("count_mismatch", [2])]


def test_a_window_that_closed_is_no_absence():
    events = [loop(rank, 0, 5 if rank else 4) for rank in range(4)]
    events += [[call(900, 901, "leave", role="leave", rank=rank) for rank in range(4)]]
    assert blamed(recorded(*events).check()) == [("missing_call", [0])]
    assert not recorded(*events, windows=[Window(0, 50), Window(800, 999)]).check().problems


def test_with_no_majority_both_sides_are_named():
    events = [operation(rank, 5, 9, sequence=0, bytes=4 + rank // 2) for rank in range(4)]
    assert blamed(recorded(events).check()) == [("count_mismatch", [0, 1, 2, 3])]


def test_a_rank_with_no_trace_is_blamed_only_if_no_other_is():
    waiting = [operation(rank, 5, None, sequence=0) for rank in range(3)]
    assert blamed(recorded(waiting, ranks=3).check()) == [("hang", [3])]
    check = recorded(waiting[:2], ranks=3).check()
    assert blamed(check) == [("hang", [2])]
    assert "There is no trace of rank 3." in check.notes


def test_a_collective_that_all_entered_blames_nobody():
    waiting = [operation(rank, 5, None, sequence=0) for rank in range(4)]
    assert blamed(recorded(waiting).check()) == [("hang", [])]


def test_the_text_stays_one_screen_at_1024_ranks(tmp_path):
    members = tuple(range(1024))
    events = [operation(it, 5, None, members=members, sequence=0) for it in members if it % 100]
    recorded(events, ranks=1024).save(tmp_path / "job.parquet")
    text = run("check", tmp_path / "job.parquet", expect=1).stdout
    assert "Hang: ranks 0,100,200" in text
    assert len(text.splitlines()) < 24


def test_names_stay_text():
    events = [operation(rank, 5, None, group="\x1b[2J{0}", sequence=0) for rank in range(3)]
    text = str(recorded(events).check())
    assert "\x1b" not in text and "{0}" in text


def test_bad_input_exits_2(tmp_path):
    assert "does not exist" in run("check", tmp_path / "none", expect=2).stderr


@pytest.mark.parametrize(
    "name",
    [
        "pytorch/multirank/param_dlrm",
        "pytorch/multirank/hta_sampled",
        "ascend/msinsight-text-level1",
        "ascend/msinsight-db-level1",
    ],
)
def test_correct_public_traces(name):
    result = accelscope.load(sample(f"corpus/{name}")).check().to_dict()
    assert result["problems"] == []
    assert result["checked"]["ranks"] > 1 and result["checked"]["operations"]


def test_a_cut_is_not_a_whole_run(tmp_path):
    events = [operation(it, 10 + it, 20, sequence=0) for it in range(4)]
    recorded(events, operation(0, 30, None, sequence=1)).save(tmp_path / "job.parquet")
    assert accelscope.load(tmp_path / "job.parquet").check().problems
    assert not accelscope.load(tmp_path / "job.parquet", time=(0, 12)).check().problems


def test_kernels_that_never_ended_are_known_by_their_calls():
    """Rank 0 is gone. Rank 2 has run ahead of rank 1 only because rank 1 is held up."""

    def queued(rank, time, members, number, has_run=False):
        columns = {"sequence": number, "bytes": 8, "group_ranks": None, "correlation": time}
        launch = operation(rank, time, time + 1, members=members, group=str(members), **columns)
        kernel = collective(time + 2, time + 3, rank=rank, correlation=time)
        return [launch, kernel] if has_run else [launch]

    pairs = [(0, 1), (1, 2), (2, 3)]
    events = [
        queued(it, 10 + 10 * at, pair, 0, True) for at, pair in enumerate(pairs) for it in pair
    ]
    events += [queued(1, 50, (0, 1), 1), queued(1, 60, (1, 2), 1), queued(2, 60, (1, 2), 1)]
    events += [queued(3, 70, (2, 3), 1)]
    assert blamed(recorded(*events, ranks=0, health=Counter(ended_early=4)).check()) == [
        ("hang", [0])
    ]


def test_a_queue_beside_a_library_that_blocks():
    """Rank 1 waits for rank 0 in the first operation of a group whose members are not listed."""
    queued = operation(1, 5, 6, members=(0, 1), group="pair", group_ranks=None, backend="device")
    held = operation(2, 7, None, members=(1, 2), sequence=0)
    job = recorded(queued | {"sequence": 0}, held, ranks=3, health=Counter(ended_early=3))
    assert blamed(job.check()) == [("hang", [0])]
