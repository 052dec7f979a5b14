"""Small operations on arrays with a value for each event. An index of -1 means none."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

Array = NDArray[Any]

EARLIEST = -(2**63)
LATEST = 2**63 - 1
# Working through this many values at a time keeps temporary arrays small.
_CHUNK = 1 << 16


def sum_by(group: Array, values: Array | int, groups: int) -> Array:
    """Exact sums. Values in no group are left out."""
    sums = np.zeros(groups + 1, np.int64)
    np.add.at(sums, group, values)
    return sums[:groups]


def extreme_by(pick: np.ufunc, group: Array, values: Array, groups: int) -> Array:
    """Each group's `np.minimum` or `np.maximum`; LATEST or EARLIEST for an empty group."""
    extremes = np.full(groups + 1, LATEST if pick is np.minimum else EARLIEST, np.int64)
    pick.at(extremes, group, values)
    return extremes[:groups]


def at(values: Array, index: Array, missing: int = -1) -> Array:
    if not len(values):
        return np.full(len(index), missing, values.dtype)
    picked: Array = values[index]
    picked[index < 0] = missing
    return picked


def distinct(values: Array) -> Array:
    return pl.Series(values).unique().sort().to_numpy()


def rows_by(key_of: Array, site: Array) -> Iterator[tuple[int, slice | Array]]:
    """Each key that these events' sites have, and the rows that have it, in their order."""
    keys = distinct(key_of[sum_by(site, 1, len(key_of)) > 0])
    if len(keys) == 1:
        yield int(keys[0]), slice(None)
    elif len(keys):
        number = np.searchsorted(keys, key_of).astype(np.min_scalar_type(len(keys)))[site]
        order = np.argsort(number, kind="stable").astype(np.int32)
        parts = np.split(order, np.cumsum(sum_by(number, 1, len(keys)))[:-1])
        yield from zip(keys.tolist(), parts, strict=True)


def lower_median(values: Array) -> int:
    middle = (len(values) - 1) // 2
    return int(np.partition(values, middle)[middle])


def quantiles(ordered: Array, first: Any, count: Any) -> dict[str, Any]:
    """The median, 99th percentile (by nearest rank) and maximum of stretches of sorted values."""
    lower, upper = ordered[first + (count - 1) // 2], ordered[first + count // 2]
    return {
        "median_ns": lower + (upper - lower) // 2,
        "p99_ns": ordered[first + (99 * count + 99) // 100 - 1],
        "max_ns": ordered[first + count - 1],
    }


def quantiles_by(group: Array, values: Array, groups: int) -> pl.DataFrame:
    """The quantiles of each `group` that has values. Uses up `values`."""
    counts = sum_by(group, 1, groups)
    present = np.flatnonzero(counts).astype(np.int32)
    firsts = np.cumsum(counts) - counts
    ordered = sorted_within(group, values, groups)
    return pl.DataFrame({"group": present, **quantiles(ordered, firsts[present], counts[present])})


def sorted_within(group: Array, values: Array, groups: int) -> Array:
    lowest = int(values.min(initial=0))
    bits = (int(values.max(initial=0)) - lowest).bit_length()
    if bits + groups.bit_length() > 63:
        return values[np.lexsort((values, group))]
    # One sort in place, of both numbers packed together, is several times faster than lexsort.
    offsets = (np.arange(groups) << bits) - lowest
    for first in range(0, len(values), _CHUNK):
        values[first : first + _CHUNK] += offsets[group[first : first + _CHUNK]]
    values.sort()
    values &= (1 << bits) - 1
    values += lowest
    return values


def range_extremes(pick: np.ufunc, values: Array, first: Array, stop: Array) -> Array:
    """`np.minimum` or `np.maximum` of each values[first:stop], as `extreme_by` gives them."""
    result = np.full(len(first), LATEST if pick is np.minimum else EARLIEST, np.int64)
    rows = np.arange(len(first))
    while (unfinished := first < stop).any():
        rows, first, stop = rows[unfinished], first[unfinished], stop[unfinished]
        # The edges of each range are taken at this level, and its middle from the level of pairs.
        result[rows] = pick(result[rows], pick(values[first], values[stop - 1]))
        first, stop = (first + 1) // 2, stop // 2
        values = pick(values[:-1:2], values[1::2])
    return result
