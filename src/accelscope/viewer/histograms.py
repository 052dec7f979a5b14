"""How the durations behind each row of a table are spread."""

import numpy as np
import polars as pl

from accelscope.analysis.arrays import Array, distinct, extreme_by, sum_by
from accelscope.analysis.attribution import operator_of
from accelscope.analysis.places import alike
from accelscope.analysis.spans import Spans
from accelscope.analysis.timeline import Timeline

_BINS = 20


def of_events(line: Timeline, spans: Spans, chosen: pl.Expr, keys: list[str]) -> pl.DataFrame:
    rows = np.flatnonzero(line.flags(chosen & ~pl.col("unfinished"))[spans.site])
    return _histograms(line, spans.site[rows], spans.durations(rows), keys)


def of_operators(line: Timeline, keys: list[str]) -> pl.DataFrame:
    """Of the device time of each call of an operator."""
    operator = operator_of(line, line.origin)
    spans = distinct(operator[operator >= 0])
    device_ns = sum_by(operator, line.work.durations(), len(line.host))[spans]
    return _histograms(line, line.host.site[spans], device_ns, keys)


def _histograms(line: Timeline, site: Array, durations: Array, keys: list[str]) -> pl.DataFrame:
    """The keys, and a `histogram` on a logarithmic scale from the shortest to the longest."""
    group_of = line.numbers(alike(*keys))
    groups = distinct(group_of[sum_by(site, 1, len(group_of)) > 0])
    group = np.searchsorted(groups, group_of).astype(np.int32)[site]
    low, high = (
        extreme_by(pick, group, durations, len(groups)) for pick in (np.minimum, np.maximum)
    )
    floor = np.log1p(low)
    scale = _BINS / np.maximum(np.log1p(high) - floor, 1e-9)
    bins = np.minimum(((np.log1p(durations) - floor[group]) * scale[group]).astype(int), _BINS - 1)
    counts = np.bincount(group * _BINS + bins, minlength=len(groups) * _BINS).reshape(-1, _BINS)
    parts = pl.DataFrame({"low": low, "high": high, "counts": counts})
    return line.describe(groups, *keys).with_columns(histogram=parts.to_struct())
