"""Rows numbered by what they agree in, and each one's group's extremes.

A job may have millions of groups of two, where Polars' window functions take ten times as long.
"""

import numpy as np
import polars as pl

from accelscope.analysis.arrays import Array, extreme_by, sorted_within, sum_by
from accelscope.analysis.gathering import fingerprints
from accelscope.analysis.loops.interning import Interner


def numbered(rows: pl.DataFrame, *columns: str | pl.Expr) -> pl.Series:
    """Equal for rows that agree in these columns, from 0 in order of first appearance."""
    keys = rows.select(**{str(place): column for place, column in enumerate(columns)}).rechunk()
    keys = keys.with_columns(pl.selectors.by_dtype(pl.Int32, pl.Boolean).cast(pl.Int64))
    return pl.Series(Interner().numbers(fingerprints(keys))[0])


class Groups:
    """Each method takes a value for each row, and gives each row the result for its group."""

    def __init__(self, numbers: Array | pl.Series) -> None:
        self.number = np.asarray(numbers)
        self.count = int(self.number.max(initial=0)) + 1

    def least(self, values: Array) -> Array:
        return np.take(extreme_by(np.minimum, self.number, values, self.count), self.number)

    def most(self, values: Array) -> Array:
        return np.take(extreme_by(np.maximum, self.number, values, self.count), self.number)

    def total(self, values: Array | int) -> Array:
        values = values.astype(np.int64) if isinstance(values, np.ndarray) else values
        return np.take(sum_by(self.number, values, self.count), self.number)

    def all(self, flags: Array) -> Array:
        fails = np.zeros(self.count, bool)
        fails[self.number[~flags]] = True
        return ~fails.take(self.number)

    def row_of_least(self, values: Array) -> Array:
        """The first row that has it."""
        rows = np.flatnonzero(values == self.least(values))
        return np.take(extreme_by(np.minimum, self.number[rows], rows, self.count), self.number)

    def is_least(self, values: Array) -> Array:
        """True for one row of each group."""
        return np.equal(self.row_of_least(values), np.arange(len(values)))

    def upper_median(self, values: Array) -> Array:
        sizes = sum_by(self.number, 1, self.count)
        if sizes.max(initial=0) <= 2:
            return self.most(values)
        ordered = sorted_within(self.number, values.copy(), self.count)
        return np.asarray(ordered[(np.cumsum(sizes) - sizes + sizes // 2)[self.number]])
