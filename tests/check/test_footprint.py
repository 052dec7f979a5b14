"""Footprints and buffer checks, against sets of single bytes."""

import random
from itertools import combinations

import pytest

import accelscope
from accelscope import Buffer, footprint
from accelscope.testing import allocation, collective, release
from tests.check.support import blamed, operation, recorded

FORMS = ["all_reduce", "all_gather", "reduce_scatter", "all_to_all", "all_to_all_v"]


def bytes_of(ranges):
    return sorted(byte for start, length in ranges for byte in range(start, start + length))


def brute_force(buffer, blocks, repeat):
    """Each byte, once for each time that it is touched."""
    touched = []
    for block in range(blocks):
        count = buffer.count if buffer.offsets is None else buffer.count[block]
        first = buffer.offsets[block] if buffer.offsets else block * (buffer.stride or count)
        for copy in range(repeat):
            for element in range(count):
                index = first + copy * buffer.repeat_stride * count + element
                start = buffer.address + index * buffer.element_size
                touched += range(start, start + buffer.element_size)
    return sorted(touched)


def random_buffer(rng, form, ranks):
    address = rng.choice([1000, 2**63 - 50, 2**64 - 10**6]) + rng.randrange(100)
    size, step = rng.choice([1, 2, 4, 16]), rng.choice([1, 1, 0, 2, 3])
    if form != "all_to_all_v":
        return Buffer(address, rng.randrange(5), size, rng.randrange(9), repeat_stride=step)
    counts, offsets = ([rng.randrange(low, 9) for _ in range(ranks)] for low in (0, -8))
    return Buffer(address, counts, size, offsets=offsets, repeat_stride=step)


@pytest.mark.parametrize("form", FORMS)
def test_footprints_are_exact(form):
    rng = random.Random(form)
    for _ in range(60):
        ranks, repeat = rng.randint(1, 5), rng.randrange(4)
        send, receive = (random_buffer(rng, form, ranks) for _ in range(2))
        found = footprint(form, send, receive, ranks=ranks, repeat=repeat)
        spreads, collects = form not in FORMS[:2], form not in ("all_reduce", "reduce_scatter")
        assert bytes_of(found.reads) == brute_force(send, ranks if spreads else 1, repeat)
        assert bytes_of(found.writes) == brute_force(receive, ranks if collects else 1, repeat)


def test_a_vector_without_offsets_is_packed():
    found = footprint("gather_v", receive=Buffer(100, [1, 0, 2], 4), ranks=3)
    assert found == ([], [(100, 4), (104, 8)])


@pytest.mark.parametrize(
    ("name", "buffer", "options", "words"),
    [
        ("allreduce", Buffer(0, 1), {}, "none of"),
        ("all_reduce", Buffer(0, -1), {}, "`count` is a whole number"),
        ("all_reduce", Buffer(0, 1.5), {}, "`count` is a whole number"),
        ("all_reduce", Buffer(2**64 - 1, 2), {}, "address space"),
        ("all_to_all_v", Buffer(0, [1, 2], offsets=[0]), {"ranks": 2}, "2 counts and 1 offsets"),
        ("all_to_all", Buffer(0, 1, repeat_stride=2), {"ranks": 4096, "repeat": 4096}, "limit"),
    ],
)
def test_bad_arguments_are_named(name, buffer, options, words):
    with pytest.raises(accelscope.AccelscopeError, match=words):
        footprint(name, buffer, **options)


def message(number, start, end, address, length, writes, rank):
    side = "receive" if writes else "send"
    columns = {f"{side}_address": address, f"{side}_bytes": length, "tid": number}
    return operation(rank, start, end, "broadcast", (rank,), sequence=number, **columns)


def faulty_ranks(check, name):
    return {rank for problem, ranks in blamed(check) if problem == name for rank in ranks}


def test_overlaps_in_flight_are_those_of_the_bytes():
    rng, events, expected = random.Random(1), [], set()
    for rank in range(300):
        calls = [
            (
                start,
                start + rng.randint(1, 9),
                rng.randrange(40),
                rng.randrange(9),
                rng.random() < 0.4,
            )
            for start in rng.choices(range(2, 30), k=6)
        ]
        events += [message(number, *it, rank) for number, it in enumerate(calls)]
        for one, other in combinations(calls, 2):
            times, places = (
                [set(range(it[0], it[1])) for it in (one, other)],
                [set(range(it[2], it[2] + it[3])) for it in (one, other)],
            )
            if set.intersection(*times) and set.intersection(*places) and (one[4] or other[4]):
                expected.add(rank)
    assert 50 < len(expected) < 250
    assert faulty_ranks(recorded(events, ranks=300).check(), "overlap") == expected


def test_bounds_and_lifetimes_are_those_of_the_bytes():
    rng, events, outside, freed = random.Random(2), [], set(), set()
    for rank in range(300):
        owners, live = {}, []
        for time in range(2, 12):
            base, size = 100 + rng.randrange(40), rng.randint(1, 16)
            if live and rng.random() < 0.4:
                events.append(release(time, live.pop(rng.randrange(len(live))).start, rank=rank))
            elif not any(byte in block for block in live for byte in range(base, base + size)):
                events.append(allocation(time, base, size, rank=rank))
                live.append(range(base, base + size))
                owners |= dict.fromkeys(live[-1], live[-1])
        start = rng.choice(list(owners))
        touched = range(start, start + rng.randint(1, 5))
        events.append(message(0, 20, 21, start, len(touched), True, rank))
        held = [it for it in live if touched[0] in it or touched[-1] in it]
        if not held:
            freed.add(rank)
        elif not any(set(touched) <= set(block) for block in held):
            outside.add(rank)
    check = recorded(events, ranks=300).check()
    assert len(outside) > 20 and len(freed) > 20
    assert faulty_ranks(check, "out_of_bounds") == outside
    assert faulty_ranks(check, "use_after_free") == freed


def on_device(name, send, receive, sent, received, start=10, **columns):
    buffers = {"send_address": send, "receive_address": receive}
    buffers |= {"send_bytes": sent, "receive_bytes": received}
    return collective(start, start + 10, name, collective=name, group_rank=2, **buffers | columns)


@pytest.mark.parametrize(
    ("event", "is_legal"),
    [
        (on_device("all_reduce", 1000, 1000, 64, 64), True),
        (on_device("all_reduce", 1000, 1004, 64, 64), False),
        (on_device("all_reduce", 1000, 1000, 64, 64, in_place=False), False),
        (on_device("all_gather", 1032, 1000, 16, 64), True),
        (on_device("all_gather", 1000, 1000, 16, 64), False),
        (on_device("reduce_scatter", 1000, 1032, 64, 16), True),
        (on_device("reduce_scatter", 1000, 1016, 64, 16), False),
        (on_device("all_to_all", 1000, 1000, 64, 64), False),
    ],
)
def test_in_place_by_address(event, is_legal):
    assert blamed(recorded(event, ranks=0).check()) == ([] if is_legal else [("overlap", [0])])


@pytest.mark.parametrize(("stream", "expected"), [(0, []), (1, [("overlap", [0])])])
def test_a_stream_orders_its_operations(stream, expected):
    first = on_device("all_reduce", 1000, 1000, 64, 64)
    second = on_device("all_reduce", 1000, 1000, 64, 64, start=19, stream=stream)
    assert blamed(recorded(first, second, ranks=0).check()) == expected


def test_memory_freed_in_flight():
    events = [allocation(2, 100, 8, rank=0), release(15, 100, rank=0)]
    check = recorded(events, message(0, 10, 20, 100, 8, False, 0), ranks=1).check()
    assert blamed(check) == [("use_after_free", [0])]
    assert "in flight" in check.problems[0].summary
