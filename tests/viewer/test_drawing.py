"""Tracks, lanes and density, against slow and plain versions of each."""

import random
from itertools import combinations

import numpy as np
import pytest

from accelscope.drawing.density import Intervals, peaks, pixel_edges
from accelscope.drawing.placing import place
from accelscope.testing.builders import build, event, frame, kernel, marker, operator
from accelscope.trace.metadata import Device, Metadata, Track


def random_spans(seed, count=120):
    chance = random.Random(seed)
    longest = chance.choice([3, 40, 400])
    starts = [chance.randrange(500) for _ in range(count)]
    return [(start, start + chance.randrange(longest)) for start in starts]


def by_lane(placed):
    events = placed.events
    rows = (events.rows(lane) for lane in range(len(placed.lanes)))
    return [list(zip(events.start[each], events.end[each], strict=True)) for each in rows]


@pytest.mark.parametrize("seed", range(12))
def test_every_event_shows_and_stacks_nest(seed):
    spans = random_spans(seed)
    placed = place(build([kernel(*span) for span in spans]), with_rows=True)
    lanes = by_lane(placed)
    assert [span for lane in lanes for span in lane] == [spans[row] for row in placed.rows]
    assert sorted(placed.rows) == list(range(len(spans)))
    for lane in lanes:
        assert all(a[1] <= b[0] and a[0] < b[0] for a, b in combinations(lane, 2))
    for stack in placed.lanes["stack"].unique():
        chosen = np.flatnonzero(placed.lanes["stack"] == stack)
        members = sorted((s for n in chosen for s in lanes[n]), key=lambda s: (s[0], -s[1]))
        assert all(b[0] >= a[1] or b[1] <= a[1] for a, b in combinations(members, 2))


def test_a_child_is_under_its_parent():
    placed = place(build(operator(2, 4), operator(0, 10), operator(5, 10), operator(10, 12)))
    assert by_lane(placed) == [[(0, 10), (10, 12)], [(2, 4), (5, 10)]]


def test_many_staggered_events_reuse_their_lanes():
    placed = place(build([marker(start, start + 100) for start in range(5000)]))
    assert len(placed.lanes) == 100


def test_untimed_events_are_counted_and_open_ones_last_to_the_end():
    placed = place(build(kernel(None, None), marker(5, None), kernel(0, 50)))
    assert (placed.untimed, by_lane(placed)) == (1, [[(0, 50)], [(5, 50)]])


def test_tracks_are_named_and_ordered():
    metadata = Metadata(
        devices=[Device(0, "H100")], tracks=[Track("tid", 1, "main"), Track("pid", 1, "python")]
    )
    events = [
        [
            frame(0, 9, rank=rank),
            operator(0, 5, rank=rank),
            marker(0, 5, rank=rank, device=0, stream=7),
            kernel(0, 5, rank=rank, stream=7),
            event("counter", 0, 0, "power", rank=rank, device=0, value=1.0),
        ]
        for rank in (10, 2)
    ]
    tracks = place(build(*events, metadata=metadata)).tracks
    assert [(track.section, track.group, track.title) for track in tracks[:5]] == [
        ("Rank 2", "Device 0 · H100", "Stream 7"),
        ("Rank 2", "Device 0 · H100", "Stream 7 ranges"),
        ("Rank 2", "Device 0 · H100", "power"),
        ("Rank 2", "Process 1 (python)", "Thread 1 (main)"),
        ("Rank 2", "Process 1 (python)", "Thread 1 (main) Python"),
    ]


@pytest.mark.parametrize("seed", range(12))
def test_density_is_exact_and_misses_nothing(seed):
    spans = random_spans(seed, 30)
    busy = {time for start, end in spans for time in range(start, end)}
    union = Intervals.union(*np.array(spans).T)
    edges = pixel_edges(-20, 700, 37)
    columns = union.columns(edges)
    for pixel, covered in enumerate(union.covered(edges)):
        times = range(edges[pixel], edges[pixel + 1])
        assert covered == len(busy.intersection(times)) == round(columns.filled[pixel] * len(times))
        shows = covered > 0 or any(start in times for start, _ in spans)
        assert (columns.typical[pixel] >= 0) == shows


def test_a_short_peak_survives():
    times, values = np.array([10, 25, 26, 90]), np.array([1.0, 9.0, 2.0, 7.0])
    found = peaks(times, values, np.array([0, 10, 20, 30, 40]))
    assert np.array_equal(found, [np.nan, 1, 9, 2], equal_nan=True)
