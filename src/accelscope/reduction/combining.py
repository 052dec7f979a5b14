"""One table from the same table of each rank."""

from collections.abc import Sequence

import polars as pl

from accelscope.analysis.totals import largest_first, share

# Their rows are each about one rank, and only follow each other.
BY_PLACE = ["device_time", "idle", "step_summary", "overlap", "queues", "memory", "memory_at_peak"]
# Their rows are by name, and add up. Each is sorted by this column.
BY_NAME = dict.fromkeys(["kernels", "kernel_types", "tasks", "layers", "copies"], "total_ns")
BY_NAME |= {"operators": "device_ns", "markers": "device_ns"}
BY_NAME |= {"calls": "self_ns", "host_operators": "self_ns"}


def combined(name: str, parts: Sequence[pl.DataFrame]) -> pl.DataFrame:
    """Medians and percentiles do not add up, and are left out."""
    table = pl.concat(parts, how="vertical_relaxed")
    if name in BY_PLACE:
        return table
    table = table.drop("median_ns", "p99_ns", strict=False)
    texts = [key for key, dtype in table.schema.items() if dtype == pl.String and key != "error"]
    others = [_merged(key).alias(key) for key in table.columns if key not in texts]
    merged = table.group_by(texts).agg(others).select(table.columns)
    if "share" in table.columns:
        merged = merged.with_columns(share=share(BY_NAME[name]))
    return largest_first(merged, BY_NAME[name])


def _merged(key: str) -> pl.Expr:
    column, total = pl.col(key), pl.col("total_ns")
    if key == "max_ns":
        return column.max()
    if key == "error":
        return column.sort_by("failures", key).last()
    if key == "mean_ns":
        return total.sum() // _timed_count().sum().replace(0, None)
    if key == "bytes_per_s":
        return ((column * total).sum() / total.filter(column.is_not_null()).sum()).fill_nan(None)
    return pl.when(column.count() > 0).then(column.sum())


def _timed_count() -> pl.Expr:
    """The events that a mean was taken over, which are fewer than `count` if some had no time."""
    total, mean, count = pl.col("total_ns"), pl.col("mean_ns"), pl.col("count")
    return pl.when(total // count == mean).then(count).otherwise(total // mean)
