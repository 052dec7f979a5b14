"""How near operators come to the device's peak, where their shapes say what they must do."""

import numpy as np
import polars as pl

from accelscope.analysis.arrays import at, distinct, sum_by
from accelscope.analysis.caching import once_per_trace
from accelscope.analysis.loops.nesting import nearest
from accelscope.analysis.selectors import IS_COMPUTE, IS_OPERATOR
from accelscope.analysis.timeline import Timeline, timeline
from accelscope.analysis.totals import largest_first
from accelscope.backends.meanings.operator_costs import cost, cost_precedence
from accelscope.backends.meanings.peaks import peaks_of
from accelscope.backends.meanings.tensor_cores import is_plain_fp32_product
from accelscope.trace.data import TraceData

_NAME = pl.col("name").cast(pl.String)
_INPUT = ["name", "shapes", "dtypes", "scalars"]
_SCHEMA = {
    **dict.fromkeys(["name", "shapes", "dtypes", "device_name"], pl.String()),
    "count": pl.Int64(),
    "device_ns": pl.Int64(),
    **dict.fromkeys(["flops_per_s", "bytes_per_s", "peak_share"], pl.Float64()),
}


@once_per_trace
def efficiency(trace: TraceData) -> pl.DataFrame:
    """FLOP/s of products, convolutions and attention, and bytes/s of element-wise operators."""
    rows = []
    for row in _measured(timeline(trace)).iter_rows(named=True):
        work = cost(*(row[column] for column in _INPUT))
        if work is None or not row["device_ns"]:
            continue
        rate = (work.flops or work.bytes) * row["count"] / row["device_ns"] * 1e9
        peaks = peaks_of(row["device_name"])
        if work.flops:
            on_tensor_cores = work.precision == "fp32" and 2 * row["plain_ns"] < row["device_ns"]
            peak = peaks.flops("tf32" if on_tensor_cores else work.precision)
            row["flops_per_s"] = rate
        else:
            peak = peaks.memory_bytes_per_s
            row["bytes_per_s"] = rate
        rows.append(row | {"peak_share": rate / peak if peak else None})
    return largest_first(pl.DataFrame(rows, _SCHEMA), "device_ns")


def _measured(line: Timeline) -> pl.DataFrame:
    """The calls and kernel time of each operator whose cost may be known, by model of device."""
    known = IS_OPERATOR & pl.col("shapes").is_not_null()
    precedence = line.numbers(pl.when(known).then(cost_precedence(_NAME)).otherwise(0))
    if not precedence.any():
        return pl.DataFrame()
    operator = at(nearest(line.parent, line.host.site, precedence.astype(np.uint8)), line.origin)
    operator[~line.flags(IS_COMPUTE)[line.work.site]] = -1
    is_plain = line.flags(is_plain_fp32_product(_NAME))
    tables = [pl.DataFrame()]
    for device, rows in line.busy_devices():
        spans, durations = operator[rows], line.work.durations(rows)
        site, sites = at(line.host.site, spans), len(line.sites)
        table = line.sites.select(_INPUT).with_columns(
            device_name=pl.lit(line.devices[device].name, pl.String),
            count=sum_by(line.host.site[distinct(spans[spans >= 0])], 1, sites),
            device_ns=sum_by(site, durations, sites),
            plain_ns=sum_by(site, durations * is_plain[line.work.site[rows]], sites),
        )
        tables.append(table.filter(pl.col("count") > 0))
    return pl.concat(tables[1:]).group_by(*_INPUT, "device_name").sum() if tables[1:] else tables[0]
