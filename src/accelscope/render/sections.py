"""The report's sections on what ran: the device's time, kernels, calls, copies and memory."""

import polars as pl

from accelscope.analysis.device_markers import device_markers
from accelscope.analysis.device_time import device_time
from accelscope.analysis.markers import markers
from accelscope.analysis.memory import memory, memory_at_peak
from accelscope.analysis.timeline import timeline
from accelscope.analysis.totals import (
    calls,
    copies,
    host_operators,
    kernel_types,
    layers,
    work_totals,
)
from accelscope.render.parts import COUNT, SHARE, TOTAL, listing, split, with_places
from accelscope.render.text import INDENT, Column, Row, bar, grid, label, paragraph
from accelscope.trace.data import TraceData
from accelscope.trace.kinds import Role
from accelscope.wording.names import short_name, short_span, told_apart
from accelscope.wording.units import bandwidth, counted, duration, percent, size

_MEAN = Column("mean", "mean_ns", duration)
_SPREAD = [Column("median", "median_ns", duration), Column("p99", "p99_ns", duration)]
_KERNEL = label("name", "name", short_name)
_KERNEL_FIGURES = [COUNT, TOTAL, *SHARE, _MEAN, *_SPREAD]
_HOST_TIMES = [COUNT, TOTAL, Column("self", "self_ns", duration), _MEAN, label("name", "name")]
_NAME_BESIDE_FIGURES = 14
DEVICE_PARTS = {
    "compute_ns": "compute",
    "exposed_communication_ns": "exposed communication",
    "exposed_copy_ns": "exposed copies and fills",
    "idle_ns": "idle",
}


def device_section(trace: TraceData, top: int) -> list[str]:
    table = with_places(device_time(trace))
    if len(table) == 1:
        return _one_device(table.row(0, named=True))
    shares = table.with_columns((pl.col(*DEVICE_PARTS) / pl.col("span_ns")).fill_nan(None))
    titles = ["compute", "comm.", "copies", "idle"]
    columns = [
        label("", "place"),
        Column("span", "span_ns", duration),
        *(Column(title, part, percent) for title, part in zip(titles, DEVICE_PARTS, strict=True)),
        Column("", "compute_ns", bar),
    ]
    names = ", ".join(table["name"].drop_nulls().unique(maintain_order=True))
    where = f" on {names}" if names else ""
    title = paragraph(f"Device time{where}; communication and copies where exposed", "", INDENT)
    lines = listing("", columns, shares, max(top, 16))
    return title + lines[1:] if lines else []


def _one_device(device: Row) -> list[str]:
    span = device["span_ns"]
    rows = [
        {"part": words, "total_ns": device[part], "share": device[part] / span if span else None}
        for part, words in DEVICE_PARTS.items()
        if device[part] or part in ("compute_ns", "idle_ns")
    ]
    name = device["name"] or device["place"] or "the device"
    title = f"Device time: {duration(span)} from first work to last, on {name}"
    lines = paragraph(title, "", INDENT) + split(rows, "part")
    return lines + [line for text in hidden_communication(device) for line in paragraph(text)]


def hidden_communication(device: Row) -> list[str]:
    if not (communication := device["communication_ns"]):
        return []
    hidden = percent(1 - device["exposed_communication_ns"] / communication, 0)
    return [f"Compute hides {hidden} of {duration(communication)} of communication."]


def kernel_listing(trace: TraceData, top: int) -> list[str]:
    table = work_totals(trace, "kernels", top)
    return listing(_kernel_title(table), [*_KERNEL_FIGURES, _KERNEL], table, top)


def kernel_section(trace: TraceData, top: int) -> list[str]:
    table = work_totals(trace, "kernels", top)
    names = told_apart(table["name"].head(top))
    if all(len(name) <= _NAME_BESIDE_FIGURES for name in names):
        return kernel_listing(trace, top)
    # Each name gets a line of its own, above its figures.
    title, header, *rest = listing(_kernel_title(table), _KERNEL_FIGURES, table, top)
    name_lines = grid([label("", "name")], [{"name": name} for name in names])
    pairs = [
        line for name, row in zip(name_lines, rest, strict=False) for line in (name, INDENT + row)
    ]
    return [title, INDENT + header, *pairs, *rest[len(names) :]]


def brief_kernel_section(trace: TraceData, top: int) -> list[str]:
    table = work_totals(trace, "kernels", top)
    return listing(_kernel_title(table), [COUNT, TOTAL, *SHARE, _KERNEL], table, top)


def _kernel_title(table: pl.DataFrame) -> str:
    count, total = table.select("count", "total_ns").sum().row(0)
    return f"Kernels: {duration(total)} in {counted(count, 'launch', 'launches')}"


def kernel_type_section(trace: TraceData, top: int) -> list[str]:
    columns = [COUNT, TOTAL, *SHARE, label("engine", "engine"), label("type", "layer_type")]
    return listing("Kernels by type", columns, kernel_types(trace), top)


def task_section(trace: TraceData, top: int) -> list[str]:
    columns = [COUNT, TOTAL, *SHARE, label("engine", "engine"), label("name", "name")]
    return listing("Tasks", columns, work_totals(trace, "tasks", top), top)


def layer_section(trace: TraceData, top: int) -> list[str]:
    table = layers(trace).with_columns(mean_ns=pl.col("total_ns") // pl.col("count"))
    title = f"Layers: {duration(int(table['total_ns'].sum()))} in all"
    return listing(title, [COUNT, TOTAL, *SHARE, _MEAN, label("name", "name")], table, top)


def call_section(trace: TraceData, top: int) -> list[str]:
    return listing("Runtime calls", _HOST_TIMES, calls(trace), top)


def host_operator_section(trace: TraceData, top: int) -> list[str]:
    """With no device work, this is where the time went."""
    if len(timeline(trace).work):
        return []
    return listing("Operators on the host", _HOST_TIMES, host_operators(trace), top)


def failure_section(trace: TraceData, top: int) -> list[str]:
    table = calls(trace).filter(pl.col("failures") > 0)
    columns = [Column("failed", "failures"), Column("of", "count")]
    columns += [label("name", "name"), label("commonest error", "error")]
    return listing("Failed calls", columns, table.sort("failures", descending=True), top)


def copy_section(trace: TraceData, top: int) -> list[str]:
    route = pl.format("{} to {}", "source_memory", "destination_memory")
    columns = [
        COUNT,
        TOTAL,
        Column("size", "bytes", size),
        Column("rate", "bytes_per_s", bandwidth),
    ]
    columns += [label("memory", "route"), label("name", "name")]
    return listing("Copies and fills", columns, copies(trace).with_columns(route=route), top)


def pool_listing(title: str, pools: pl.DataFrame, top: int) -> list[str]:
    columns = [label("", "place"), label("memory", "memory"), Column("peak", "peak_bytes", size)]
    columns += [Column("allocations", "allocations"), Column("never freed", "never_freed")]
    columns += [Column("", "never_freed_bytes", size)]
    return listing(title, columns, with_places(pools), top)


def memory_section(trace: TraceData, top: int) -> list[str]:
    pools = memory(trace)
    if pools.is_empty():
        return []
    lines = pool_listing("Memory", pools, top)
    place = ["host", "rank", "device", "memory"]
    fullest = pools.sort("peak_bytes", descending=True).head(1)
    held = memory_at_peak(trace).join(
        fullest, on=place, how="semi", nulls_equal=True, maintain_order="left"
    )
    if held["count"].sum() and len(held) > 1:
        parts = [
            f"{size(row['bytes'])} {short_span(row['allocated_under'])}"
            for row in held.head(4).to_dicts()
        ]
        lines += paragraph(f"Live at the highest peak: {', '.join(parts)}.")
    return lines


def device_marker_section(trace: TraceData, top: int) -> list[str]:
    """Beside device work, these only repeat the host's markers."""
    if len(device_time(trace)):
        return []
    columns = [COUNT, Column("cores", "streams"), TOTAL, Column("longest", "longest_ns", duration)]
    columns += [label("domain", "domain"), label("name", "name")]
    return listing("Spans on the device", columns, device_markers(trace), top)


def marker_section(trace: TraceData, top: int) -> list[str]:
    named = pl.concat_str("domain", "name", separator=": ", ignore_nulls=True)
    table = markers(trace).filter(pl.col("role").ne_missing(Role.STEP.value))
    columns = [COUNT, Column("host", "host_ns", duration), Column("device", "device_ns", duration)]
    columns += [Column("launched", "launched"), label("name", "name")]
    return listing("Markers", columns, table.with_columns(name=named), top)
