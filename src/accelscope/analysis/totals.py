"""Counts and times by name: of kernels, tasks, layers, calls and copies."""

import numpy as np
import polars as pl

from accelscope.analysis.arrays import at, quantiles_by, sum_by
from accelscope.analysis.caching import once_per_trace
from accelscope.analysis.places import alike
from accelscope.analysis.selectors import IS_CALL, IS_KERNEL, IS_OPERATOR, of_kind
from accelscope.analysis.timeline import timeline
from accelscope.trace.data import TraceData
from accelscope.trace.kinds import Kind
from accelscope.trace.schema import as_text

_COUNT = pl.col("count")
_TOTAL = pl.col("total_ns")
_TIMED = (_COUNT * pl.col("timed")).sum()
# The tables that have quantiles: which work is in each, and by what.
WORK_TABLES = {
    "kernels": (IS_KERNEL, ["name"]),
    "kernel_types": (IS_KERNEL & pl.col("layer_type").is_not_null(), ["layer_type", "engine"]),
    "tasks": (of_kind(Kind.TASK), ["name", "engine"]),
}


def share(column: str) -> pl.Expr:
    """Each row's part of the column's sum."""
    return (pl.col(column) / pl.col(column).sum()).fill_nan(None)


def largest_first(table: pl.DataFrame | pl.LazyFrame, column: str = "total_ns") -> pl.DataFrame:
    """The table as users get it: plain text, and ties in a fixed order."""
    plain = as_text(table.lazy())
    texts = [name for name, dtype in plain.collect_schema().items() if dtype == pl.String]
    descending = [True] + [False] * len(texts)
    return plain.sort(column, *texts, descending=descending, nulls_last=True).collect()


def work_durations(trace: TraceData, table: str) -> pl.DataFrame:
    """The keys of a table in `WORK_TABLES`, each with the list of its `durations`."""
    line, (chosen, keys) = timeline(trace), WORK_TABLES[table]
    rows = np.flatnonzero(line.flags(chosen)[line.work.site])
    pieces = pl.DataFrame({"site": line.work.site[rows], "durations": line.work.durations(rows)})
    sites = pieces.group_by("site").agg("durations")
    return line.describe(sites["site"], *keys).with_columns(sites["durations"])


def _work_totals(trace: TraceData, name: str) -> pl.DataFrame:
    line, (chosen, keys) = timeline(trace), WORK_TABLES[name]
    # Most traces lack two of the three kinds, and numbering their names would be for nothing.
    group = line.numbers(alike(chosen, *keys) if line.flags(chosen).any() else "site")
    table = (
        line.totals.with_columns(group=group)
        .filter(chosen)
        .group_by(*keys, "group")
        .agg(_COUNT.sum(), _TOTAL.sum(), mean_ns=_TOTAL.sum() // _TIMED)
    )
    groups = group[line.work.site] if len(table) else line.work.site[:0]
    spread = quantiles_by(groups, line.work.durations(slice(len(groups))), len(line.sites))
    table = table.join(spread, on="group", how="left").with_columns(share=share("total_ns"))
    return table.select(*keys, "count", "total_ns", "share", "mean_ns", *spread.columns[1:])


@once_per_trace
def _unordered(trace: TraceData) -> dict[str, pl.DataFrame]:
    return {}


def work_totals(trace: TraceData, name: str, top: int | None = None) -> pl.DataFrame:
    """A table in `WORK_TABLES`. With `top`, the rows after so many are in no order.

    Ordering a vast number of long names would be much of a report's time.
    """
    known = _unordered(trace)
    if name not in known:
        known[name] = _work_totals(trace, name)
    table = known[name]
    if top is None or top >= len(table):
        return largest_first(table)
    leads = _TOTAL.ge(_TOTAL.top_k(top).min())
    return largest_first(table.filter(leads)).vstack(as_text(table.lazy().filter(~leads)).collect())


@once_per_trace
def kernels(trace: TraceData) -> pl.DataFrame:
    """Device time by name of kernel or collective, largest first."""
    return work_totals(trace, "kernels")


@once_per_trace
def kernel_types(trace: TraceData) -> pl.DataFrame:
    """Device time by type of layer and engine, where kernels are named after their layers."""
    return work_totals(trace, "kernel_types")


@once_per_trace
def tasks(trace: TraceData) -> pl.DataFrame:
    """Device time by name and engine of an NPU's tasks, largest first."""
    return work_totals(trace, "tasks")


@once_per_trace
def layers(trace: TraceData) -> pl.DataFrame:
    """The time that a runtime gives for each layer of a model, largest first."""
    line = timeline(trace)
    rows = line.side["layers"]
    named = rows.hstack(line.describe(rows["site"], "name"))
    table = named.group_by("name").agg(
        count=pl.len().cast(pl.Int64), total_ns=pl.col("duration_ns").sum()
    )
    return largest_first(table.with_columns(share=share("total_ns")))


@once_per_trace
def calls(trace: TraceData) -> pl.DataFrame:
    """Host time by runtime call, with and without the calls that it made, largest first."""
    return _host_totals(trace, IS_CALL)


@once_per_trace
def host_operators(trace: TraceData) -> pl.DataFrame:
    """Host time by operator, with and without the operators that it called, largest first."""
    return _host_totals(trace, IS_OPERATOR).drop("failures", "error")


def _host_totals(trace: TraceData, chosen: pl.Expr) -> pl.DataFrame:
    line = timeline(trace)
    host = line.host
    is_chosen = line.flags(chosen)[host.site]
    inner = np.flatnonzero(is_chosen & at(is_chosen, line.parent, False))
    outer = line.parent[inner]
    nested = np.minimum(host.end[inner], host.end[outer]) - host.start[inner]
    failed = pl.col("error").is_not_null()
    table = (
        line.totals.with_columns(nested=sum_by(host.site[outer], nested, len(line.sites)))
        .filter(chosen)
        .group_by("name")
        .agg(
            _COUNT.sum(),
            _TOTAL.sum(),
            self_ns=(_TOTAL - pl.col("nested")).sum(),
            mean_ns=_TOTAL.sum() // _TIMED,
            failures=(_COUNT * failed).sum(),
            error=pl.col("error").sort_by(failed, "count", "site").last(),
        )
    )
    return largest_first(table, "self_ns")


@once_per_trace
def copies(trace: TraceData) -> pl.DataFrame:
    """Copies and fills by name and kinds of memory, with their bandwidth, largest first."""
    size = pl.col("bytes") * _COUNT
    measured = pl.col("bytes").is_not_null() & pl.col("timed")
    measured_ns = (_TOTAL * measured).sum()
    table = (
        timeline(trace)
        .totals.filter(of_kind(Kind.MEMCPY, Kind.MEMSET))
        .group_by("kind", "name", "source_memory", "destination_memory")
        .agg(
            _COUNT.sum(),
            _TOTAL.sum(),
            bytes=pl.when(size.count() > 0).then(size.sum()),
            bytes_per_s=pl.when(measured_ns > 0).then((size * measured).sum() / measured_ns * 1e9),
        )
    )
    return largest_first(table)
