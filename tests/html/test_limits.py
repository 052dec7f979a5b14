"""Any trace has a page, and it stays under 2 MB."""

import re
from collections import Counter

import numpy as np
import polars as pl
import pytest

from accelscope import Trace
from accelscope import testing as events
from accelscope.testing import build, kernel
from accelscope.trace.metadata import Metadata, Track, Window
from tests.ranks.simulation import MS, Job
from tests.viewer.support import training

LIMIT = 2_000_000


def small(result):
    html = result.to_html()
    assert len(html.encode()) < LIMIT
    return html


def kernels(start, duration, **columns):
    frame = pl.DataFrame({"start_ns": start, "duration_ns": duration})
    columns = {"kind": pl.lit("kernel"), "name": pl.lit("k"), "device": 0, "stream": 0} | columns
    return frame.with_columns(pid=1, **columns)


def test_a_million_events_in_a_step_are_shaded_and_a_lone_short_one_stays():
    random = np.random.default_rng(0)
    start = np.append(np.arange(1_000_000) * 100, 150_000_000)
    work = kernels(start, np.append(random.integers(1, 100, 1_000_000), 1))
    steps = pl.DataFrame([events.step(0, 200_000_000, 0)])
    html = small(Trace.from_events(pl.concat([work, steps], how="diagonal_relaxed")).report())
    assert "Timeline of typical step 0: 200 ms" in html
    assert "shade shows" in html
    shaded = re.search(r'class="lane shaded">(.*?)</svg>', html)[1]
    assert "M750000 0h" in shaded


def test_a_hundred_thousand_names():
    numbers = np.arange(100_000)
    name = pl.format("kernel_{}", "start_ns")
    html = small(Trace.from_events(kernels(numbers * 10, numbers % 9 + 1, name=name)).report(10**6))
    assert "and 99,950 more" in html


def test_1024_ranks_keep_their_one_straggler():
    job = Job(1024, on_device=True)
    for _ in range(4):
        job.work(2 * MS, extra={777: 3 * MS})
        job.meet()
    html = small(build(*job.events).report(10**6))
    assert "50 of 1,024 devices" in html
    assert 'title="Rank 777: 12 ms"' in html


def crowded(stretch):
    """Every table, track and label is full, of long names that grow when they are escaped."""

    def long(*words):
        return "void " + "_".join(map(str, words)) + "<" + "A&\"'<\u2028é, " * 300 + ">(int)"

    rows, random = [], np.random.default_rng(1)
    for n in range(3000):
        at, own = n * 1000 * stretch, {"tid": n % 30, "correlation": n + 1}
        rows += [
            events.marker(at, at + 900, long("m", n % 60), tid=n % 30),
            events.operator(
                at + 1, at + 800, long("o", n % 60), tid=n % 30, shapes=str([[9] * 300])
            ),
            events.call(at + 2, at + 9, long("c", n % 60), role="launch", error=long("e"), **own),
            kernel(at + 10, at + 400 * stretch, long(n % 60), stream=n % 7, device=n % 60, **own),
            events.memcpy(at + 500, at + 600, long("copy", n % 60)),
            events.event("task", at, at + 5, long("t", n % 60), device=0, engine=long(n % 60)),
            events.event("layer", at, at + 5, long("l", n % 60), device=0),
            events.allocation(at + 3, n, int(random.integers(1, 1 << 30)), device=n % 60),
        ]
    metadata = Metadata(
        program=long("program"),
        notes=[long("note", n) for n in range(2000)],
        tracks=[Track("tid", n, long("thread", n)) for n in range(30)],
    )
    return build(rows, metadata=metadata)


def test_everything_full_at_once():
    before, after = crowded(1), crowded(2)
    assert "Not drawn" in small(before.report(10**6))
    assert "slower" in small(before.diff(after, 10**6))


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        ([], "The trace has no device work."),
        ([kernel(None, None)], "1</b> kernel"),
        ([kernel(5, 5)], "Kernels: 0 ns"),
        (
            [kernel(0, 10), kernel(20, 25, "other")],
            "Timeline of the run: 25 ns",
        ),
        (
            [events.call(0, 50), events.call(60, None, "MPI_Wait"), events.call(0, 90, tid=2)],
            "MPI_Wait: unfinished",
        ),
        ([events.event("layer", 0, 70, "conv", device=0)], "conv: 70 ns"),
        ([events.allocation(0, 1, 2048), events.release(10, 1)], "In use: device 0"),
        (
            [*(events.step(n * 10, n * 10 + 10, n) for n in range(4)), events.operator(11, 15)],
            "typical step 1",
        ),
    ],
)
def test_traces_with_little_in_them(rows, expected):
    trace = build(rows)
    assert expected in small(trace.report())
    assert "Before and after" in small(trace.diff(training()))


@pytest.mark.parametrize("make", [kernel, events.operator])
def test_the_time_between_windows_is_not_drawn(make):
    windows = [Window(0, 100), Window(10**9, 10**9 + 300)]
    trace = build(
        make(0, 100, "a"), make(10**9, 10**9 + 300, "b"), metadata=Metadata(windows=windows)
    )
    assert "the longest window: 300 ns" in small(trace.report())


def test_health_and_notes_are_shown():
    metadata = Metadata(health=Counter(dropped=7), notes=["The disk was full."])
    trace = build(kernel(0, 10), metadata=metadata)
    for html in (small(trace.report()), small(training().diff(trace))):
        assert "dropped: 7" in html
        assert "The disk was full." in html
