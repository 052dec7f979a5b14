"""One table from the same table of each rank."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from accelscope.analysis.arrays import quantiles_by, sum_by
from accelscope.analysis.job.groups import numbered
from accelscope.analysis.loops.interning import paths
from accelscope.analysis.totals import largest_first, share
from accelscope.analysis.tree import laid_out

# Their rows are each about one rank, and only follow each other.
BY_PLACE = ["device_time", "idle", "step_summary", "overlap", "queues", "memory", "memory_at_peak"]
BY_PLACE += ["phases"]
# Their rows are by name, and add up. Each is sorted by this column.
BY_NAME = dict.fromkeys(["kernels", "kernel_types", "tasks", "layers", "copies"], "total_ns")
BY_NAME |= dict.fromkeys(["small_grids", "fusible_runs", "tree"], "total_ns")
BY_NAME |= dict.fromkeys(["operators", "markers", "efficiency"], "device_ns")
BY_NAME |= {"calls": "self_ns", "host_operators": "self_ns", "lines": "idle_ns"}
_NUMBERS_IN_KEYS = ["blocks", "multiprocessors", "kernels"]
# Texts that describe a row, and are taken from the rank that has most of this.
_CHIEF_BY = {"error": "failures", "cause": "idle_ns"}
_QUANTILES = ["median_ns", "p99_ns"]


def combined(name: str, parts: Sequence[pl.DataFrame]) -> pl.DataFrame:
    """Medians and percentiles do not add up, and are null. `with_quantiles` fills them in."""
    table = pl.concat(parts, how="vertical_relaxed")
    if name == "queues":
        return table.sort("launched", descending=True, maintain_order=True)
    if name in BY_PLACE:
        return table
    if name == "tree":
        return _tree(table, [len(part) for part in parts])
    texts = [key for key, dtype in table.schema.items() if dtype == pl.String]
    keys = [key for key in table.columns if key in texts + _NUMBERS_IN_KEYS]
    keys = [key for key in keys if key not in _CHIEF_BY]
    others = [_merged(key, BY_NAME[name]).alias(key) for key in table.columns if key not in keys]
    merged = table.group_by(keys).agg(others).select(table.columns)
    if "share" in table.columns:
        merged = merged.with_columns(share=share(BY_NAME[name]))
    return largest_first(merged, BY_NAME[name])


def with_quantiles(table: pl.DataFrame, durations: Sequence[pl.DataFrame]) -> pl.DataFrame:
    """`durations` are each rank's `work_durations`."""
    lists = pl.concat(durations, how="vertical_relaxed")
    keys, table = lists.columns[:-1], table.with_row_index("group").cast({"group": pl.Int32})
    lists = lists.cast(dict.fromkeys(keys, pl.String)).join(table, on=keys, nulls_equal=True)
    group, values = lists.select("group", "durations").explode("durations").drop_nulls()
    spread = quantiles_by(group.to_numpy(), values.to_numpy(writable=True), len(table))
    return table.update(spread.select("group", *_QUANTILES), on="group").drop("group")


def _tree(nodes: pl.DataFrame, lengths: list[int]) -> pl.DataFrame:
    """Nodes that have the same names all the way up become one."""
    firsts = np.repeat(np.cumsum(lengths) - lengths, lengths)
    above = (nodes["parent"] + pl.Series(firsts)).fill_null(-1).cast(pl.Int32)
    labels = numbered(nodes, pl.struct("name", "kind").hash().reinterpret(signed=True))
    rows = np.arange(len(nodes), dtype=np.int32)
    wanted = np.ones(len(nodes), bool)
    node, keys = paths(above.to_numpy(writable=True), rows, labels.to_numpy(writable=True), wanted)
    names = nodes.select("name", "kind").filter(pl.Series(node).is_first_distinct())
    summed = ["launched", "self_ns", "total_ns"]
    sums = (sum_by(node, nodes[name].to_numpy(), len(keys)) for name in summed)
    return laid_out(names, ((keys >> 32) - 1).astype(np.int32), *sums)


def _merged(key: str, weight: str) -> pl.Expr:
    column, total = pl.col(key), pl.col(weight)
    if key in _QUANTILES:
        return pl.lit(None, pl.Int64)
    if key == "max_ns":
        return column.max()
    if key in _CHIEF_BY:
        return column.sort_by(_CHIEF_BY[key], key).last()
    if key == "mean_ns":
        return pl.col("total_ns").sum() // _timed_count().sum().replace(0, None)
    if key in ("bytes_per_s", "flops_per_s", "peak_share"):
        return ((column * total).sum() / total.filter(column.is_not_null()).sum()).fill_nan(None)
    return pl.when(column.count() > 0).then(column.sum())


def _timed_count() -> pl.Expr:
    """The events that a mean was taken over, which are fewer than `count` if some had no time."""
    total, mean, count = pl.col("total_ns"), pl.col("mean_ns"), pl.col("count")
    return pl.when(total // count == mean).then(count).otherwise(total // mean)
