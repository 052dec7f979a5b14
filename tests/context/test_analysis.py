"""What the analyses make of context, in the shapes that a GPU's run gives it."""

import random

import polars as pl

import accelscope

MS = 1_000_000


def event(kind, name, start, end, **more):
    times = {"start_ns": int(start * MS), "duration_ns": int(end * MS) - int(start * MS)}
    return {"kind": kind, "name": name, "pid": 1, "tid": 1, **times, **more}


def step(number, start, end):
    return event("marker", "step", start, end, role="step", domain="inferred", step=number)


def launch(at, name="kernel", **more):
    correlation = int(at * MS)
    return [
        event("api", "launch", at, at + 0.01, role="launch", correlation=correlation, **more),
        event("kernel", name, at + 0.01, at + 0.5, device=0, stream=0, correlation=correlation),
    ]


def sample(line, start, end, **more):
    return event("python", f"a.py({line}): f", start, end, role="sample", **more)


def trace_of(*events):
    return accelscope.Trace.from_events(pl.DataFrame(events, infer_schema_length=None))


def test_steps_and_samples_that_cut_across_a_range_leave_it_whole():
    trace = trace_of(
        event("marker", "scoring", 0, 5), step(0, 1, 10), sample(7, 1.5, 8), *launch(2), *launch(6)
    )
    assert trace.attribution()["marker"].to_list() == ["scoring", None]


def test_the_backward_pass_owns_what_its_thread_launches():
    trace = trace_of(
        step(0, 0, 10),
        event("marker", "backward", 2, 8, role="backward", frame="a.py(3): f"),
        event("marker", "autograd thread", 2.1, 2.1, role="backward", tid=2),
        *launch(3, tid=2),
    )
    assert trace.attribution().select("marker", "frame").rows() == [("backward", "a.py(3): f")]
    assert trace.markers().filter(name="backward")["launched"].item() == 1


def test_the_programs_own_steps_come_first():
    ours = [step(number, number, number + 1) for number in range(8)]
    own = [event("marker", "epoch", 4 * n, 4 * n + 4, role="step", step=10 + n) for n in range(2)]
    work = [row for at in range(8) for row in launch(at + 0.1)]
    assert trace_of(*ours, *own, *work).steps()["step"].to_list() == [10, 11]


def test_steps_that_only_warmed_up_give_way_to_repetition():
    work = [row for at in range(40) for row in launch(at + 0.1, "ab"[at % 2])]
    assert len(trace_of(step(0, 0, 2), step(1, 2, 4), *work).steps()) > 10


def test_a_gap_gets_the_line_that_its_own_thread_spent_most_of_it_at():
    chance = random.Random(1)
    for _ in range(5):
        edges = [1, *sorted(chance.sample(range(2, 60), 8)), 60]
        lines = [chance.randrange(1, 4) for _ in edges[1:]]
        runs = list(zip(lines, edges, edges[1:], strict=False))
        spent = {line: sum(b - a for own, a, b in runs if own == line) for line in lines}
        samples = [sample(line, start, end - 0.001) for line, start, end in runs]
        trace = trace_of(*launch(0), *samples, sample(9, 0, 61, tid=2), *launch(60))
        chief = {f"a.py({line}): f" for line in spent if spent[line] == max(spent.values())}
        assert trace.gaps()["frame"].item() in chief
        assert trace.lines()["idle_ns"].sum() == trace.device_time()["idle_ns"].item()


def test_a_short_gap_between_two_looks_has_no_line():
    trace = trace_of(sample(5, 0.2, 2.2), *launch(0), *launch(1.9))
    assert trace.gaps()["frame"].to_list() == [None]


def test_a_phase_inside_another_counts_once():
    trace = trace_of(
        step(0, 0, 10),
        event("marker", "forward", 0, 6, role="forward"),
        event("marker", "torch.compile", 1, 5, role="compile"),
        event("marker", "Python GC", 2, 3, role="garbage_collection"),
    )
    assert dict(trace.phases().select("phase", pl.col("step_ns") / MS).rows()) == {
        "other": 4,
        "compilation": 3,
        "forward": 2,
        "garbage collection": 1,
    }
