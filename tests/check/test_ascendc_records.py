"""The records that AscendC reports to a sanitizer."""

import ctypes
import random
from dataclasses import asdict

import pytest

import accelscope
from accelscope import ascendc

U64 = ctypes.c_uint64
TAIL = [
    *[("src_repeat_stride", U64), ("dst_repeat_stride", U64)],
    *[("src_element_size", ctypes.c_size_t), ("dst_element_size", ctypes.c_size_t)],
    *[("repeat", ctypes.c_uint32), ("rank_dim", ctypes.c_int32), ("flag_id", ctypes.c_int32)],
]


def structure(*pairs):
    """The C compiler's layout, with a source and a destination field for each of `pairs`."""
    fields = [(f"{side}{name}", U64) for name in ("", *pairs) for side in ("src", "dst")]
    return type("Record", (ctypes.Structure,), {"_fields_": fields + TAIL})


FIXED = structure("_count", "_stride")
VECTOR = structure("_counts_address", "_offsets_address")
ALL_REDUCE, ALL_GATHER, REDUCE_SCATTER, ALL_TO_ALL = range(4)


def fixed(flag, src=1000, dst=5000, count=4, strides=(4, 4), repeat=1, ranks=3):
    payload = FIXED(src, dst, count, count, *strides, 1, 1, 2, 2, repeat, ranks, flag)
    return ascendc.decode([(2, bytes(payload))])[0]


def vector(counts, offsets):
    arrays = {10: counts, 20: counts, 30: [0, 8], 40: offsets}
    payload = VECTOR(1000, 5000, 10, 20, 30, 40, 1, 1, 2, 4, 1, 2, 0)
    return ascendc.decode([(3, bytes(payload))], lambda at, size: bytes((U64 * 2)(*arrays[at])))[0]


@pytest.mark.parametrize(("report_type", "layout"), [(2, FIXED), (3, VECTOR)])
def test_every_field(report_type, layout):
    values = [2**63 + it for it in range(10)] + [2**31 + 5, -6, -7]
    (record,) = ascendc.decode([(report_type, bytes(layout(*values)))])
    names = [name for name, _ in layout._fields_]
    assert list(asdict(record).items())[:13] == list(zip(names, values, strict=True))


def test_element_sizes():
    assert dict(enumerate(ascendc.ELEMENT_SIZES)) == {
        **dict.fromkeys([0, 7], 1),
        **dict.fromkeys([1, 3, 8, 11], 2),
        **dict.fromkeys([2, 4, 9], 4),
        **dict.fromkeys([5, 6, 10], 8),
        12: 16,
    }


@pytest.mark.parametrize(
    ("flag", "reads", "writes"),
    [
        (ALL_REDUCE, [1000], [5000]),
        (ALL_GATHER, [1000], [5000, 5040, 5080]),
        (REDUCE_SCATTER, [1000, 1020, 1040], [5000]),
        (ALL_TO_ALL, [1000, 1020, 1040], [5000, 5040, 5080]),
        (4, [], []),
    ],
)
def test_footprints(flag, reads, writes):
    found = fixed(flag, strides=(10, 20), repeat=2).footprint()
    assert found == ([(it, 16) for it in reads], [(it, 16) for it in writes])


@pytest.mark.parametrize("ranks", [-1, 33])
def test_the_rank_count_is_bounded(ranks):
    assert len(fixed(ALL_GATHER, ranks=ranks).footprint().writes) == 32


def test_the_vector_form_needs_the_devices_memory():
    assert vector([1, 3], [5, 0]).footprint() == ([(1000, 2), (1016, 6)], [(5020, 4), (5000, 12)])
    with pytest.raises(accelscope.TraceError, match="memory"):
        ascendc.decode([(3, bytes(VECTOR()))])[0].footprint()


def test_scopes_drop_what_is_inside():
    decoder, payload = ascendc.Decoder(), bytes(FIXED())
    types = [1001, 2, 1000, 2, 1000, 1001, 3, 1001, 7, 3]
    kept = [at for at, it in enumerate(types) if decoder.feed(it, payload)]
    assert (kept, decoder.dropped, decoder.depth) == ([1, 9], 2, 0)


def test_a_wrong_length_is_an_error():
    with pytest.raises(accelscope.TraceError, match="96 bytes, not 92"):
        ascendc.decode([(2, bytes(92))])


@pytest.mark.parametrize(
    ("record", "expected"),
    [
        (fixed(ALL_GATHER, repeat=2), []),
        (fixed(ALL_TO_ALL, repeat=3), []),
        (fixed(ALL_GATHER, strides=(4, 6), repeat=2), ["overlap"]),
        (fixed(ALL_REDUCE, src=5000), []),
        (fixed(ALL_REDUCE, src=5002), ["overlap"]),
        (fixed(ALL_GATHER, src=5008), []),
        (fixed(ALL_GATHER, src=5016, repeat=2), []),
        (fixed(ALL_GATHER, src=5002), ["overlap"]),
        (fixed(REDUCE_SCATTER, dst=1016), []),
        (fixed(ALL_GATHER, strides=(4, 50)), ["out_of_bounds"]),
        (fixed(ALL_REDUCE, dst=9000), ["use_after_free"]),
        (vector([2, 2], [0, 1]), ["overlap"]),
        (vector([2, 2], [2, 0]), []),
    ],
)
def test_buffer_checks(record, expected):
    problems = ascendc.check([record], allocations=[(1000, 100), (5000, 100)], freed=[(9000, 64)])
    assert [it.problem for it in problems] == expected


def test_overlaps_within_a_call_are_those_of_the_bytes():
    rng = random.Random(6)
    for _ in range(60):
        strides = rng.randint(1, 12), rng.choice([1, 3, 5, 8, 9, 12])
        record = fixed(ALL_TO_ALL, 1000, 1000 + rng.randint(-70, 70), 4, strides, rng.randint(1, 2))
        reads, writes = (
            [byte for start, length in side for byte in range(start, start + length)]
            for side in record.footprint()
        )
        expected = (len(set(writes)) < len(writes)) + bool(set(reads) & set(writes))
        assert len(ascendc.check([record])) == expected
