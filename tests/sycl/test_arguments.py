"""The compiled writer of `args`, against `struct` and `json`."""

import json

import numpy as np

from accelscope.backends.sycl.arguments import described
from accelscope.backends.sycl.table import FUNCTIONS, ROOM
from accelscope.spool.texts import Texts


def expected(entry, words):
    members = {}
    for name, value in entry.arguments(words.tobytes()).items():
        if isinstance(value, tuple):
            members |= {f"{name}.{axis}": each for axis, each in zip("xyz", value, strict=True)}
        elif entry.parameters[name] != "str":
            members[name] = value
    return members


def test_every_function_with_numbers_of_every_length_repeated_or_not():
    random = np.random.default_rng(0)
    edges = [0, 2**31, 2**63, 2**64 - 1, *(10**power - it for power in range(20) for it in (0, 1))]
    function = np.tile(np.arange(len(FUNCTIONS), dtype=np.uint16), 10)
    given = random.choice(np.array(edges, np.uint64), (len(function), 3 + ROOM // 8))
    given[:, :3] = 0
    pairs = zip(function, given[:, 3:], strict=True)
    wanted = [expected(FUNCTIONS[number], words) for number, words in pairs]
    order = random.integers(len(function), size=20_000)
    written = described(function[order], given[order], Texts())["args"]
    assert list(map(json.loads, written)) == [wanted[each] for each in order]
