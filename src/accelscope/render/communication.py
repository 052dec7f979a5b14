"""The report's sections on communication: waiting, clocks, bandwidth and traffic."""

import polars as pl

from accelscope.analysis.job.digest import communicates
from accelscope.analysis.job.traffic import traffic_in_blocks
from accelscope.findings.summary import Summary, summary_of
from accelscope.render.parts import COUNT, listing
from accelscope.render.text import Column, grid, label, paragraph
from accelscope.trace.data import TraceData
from accelscope.wording.names import short_name
from accelscope.wording.units import bandwidth, duration, size

_NARROWEST_MATRIX, _WIDEST_MATRIX = 4, 7


def waiting_section(summary: Summary, top: int) -> list[str]:
    table = summary.table("rank_waits")
    if not table["matched"].sum():
        return []
    columns = [
        Column("rank", "rank", str),
        Column("kept others waiting", "delay_ns", duration),
        Column("passed on", "passed_on_ns", duration),
        Column("came last", "came_last"),
        Column("waited", "waiting_ns", duration),
        Column("transfer", "transfer_ns", duration),
    ]
    return listing("Waiting", columns, table, top) + paragraph(_clocks(summary.table("clocks")))


def _clocks(table: pl.DataFrame) -> str:
    aligned = table.drop_nulls("offset_ns")
    if aligned.is_empty():
        return "Clocks are taken as stated: no collective ends on all its ranks together."
    far = aligned.sort(pl.col("offset_ns").abs(), maintain_order=True).row(-1, named=True)
    drift, uncertainty = aligned.select(pl.col("drift_ppm").abs(), "uncertainty_ns").max().row(0)
    if far["offset_ns"] or drift or uncertainty:
        text = f"Clocks: up to {duration(abs(far['offset_ns']))} off (rank {far['rank']})"
        text += f", drift {drift:,.3g} ppm" if drift else ""
        text += f"; aligned to within {duration(uncertainty)}."
    else:
        text = "Clocks: the ranks' agree."
    if (references := aligned["reference"].n_unique()) > 1:
        text += f" That holds within each of {references:,} sets of ranks that never meet."
    if unaligned := len(table) - len(aligned):
        text += f" {unaligned:,} could not be aligned."
    return text


def bandwidth_section(summary: Summary, top: int) -> list[str]:
    table = summary.table("bandwidths")
    columns = [
        label("operation", "operation", short_name),
        label("group", "group"),
        Column("ranks", "group_size"),
        Column("size", "bytes", size),
        COUNT,
        Column("transfer", "transfer_ns", duration),
        Column("algorithm", "algorithm_bytes_per_s", bandwidth),
        Column("bus", "bus_bytes_per_s", bandwidth),
    ]
    title = "Collectives and their bandwidth"
    if table["waiting_ns"].is_null().all():
        title += "; seen on one rank, so the time includes waiting"
    known = [column for column in columns if table[column.key].count()]
    return listing(title, known, table, top)


def one_rank_section(trace: TraceData, top: int) -> list[str]:
    return bandwidth_section(summary_of(trace), top) if communicates(trace) else []


def traffic_section(summary: Summary, top: int) -> list[str]:
    """Ranks are taken in blocks, if there are more than rows."""
    job = summary.job
    count = max(job.world_size or 0, 1 + max(job.ranks))
    width = -(-count // min(max(top, _NARROWEST_MATRIX), _WIDEST_MATRIX))
    table = traffic_in_blocks(job, width).filter(pl.col("destination") * width < count)
    if table.is_empty():
        return []
    firsts = range(0, count, width)
    names = [
        f"{n}-{min(n + width, count) - 1}" if n + 1 < min(n + width, count) else str(n)
        for n in firsts
    ]
    rows = [{"from": name} | dict.fromkeys(names) for name in names]
    for source, destination, sent, _ in table.iter_rows():
        rows[source][names[destination]] = sent
    columns = [label("from \\ to", "from"), *(Column(name, name, size) for name in names)]
    return [f"Traffic between ranks: {size(int(table['bytes'].sum()))}", *grid(columns, rows)]
