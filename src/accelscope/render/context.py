"""The report's sections on the user's program: its phases, and its lines."""

import polars as pl

from accelscope.analysis.lines import lines
from accelscope.analysis.phases import longest_process, marked_steps, phases
from accelscope.analysis.places import PROCESS
from accelscope.analysis.timeline import timeline
from accelscope.backends.meanings.frameworks import frame_place
from accelscope.render.parts import SHARE, TOTAL, listing
from accelscope.render.text import INDENT, Column, grid, label, paragraph
from accelscope.trace.data import TraceData
from accelscope.wording.names import short_span
from accelscope.wording.units import counted, duration


def _place(frame: str | None) -> str:
    return short_span(frame_place(frame)) if frame else ""


def phase_section(trace: TraceData, top: int) -> list[str]:
    process = longest_process(trace)
    if process is None:
        return []
    place = timeline(trace).describe(pl.Series([process]), *PROCESS).row(0, named=True)
    table = phases(trace).filter(pl.col(name).eq_missing(place[name]) for name in PROCESS)
    steps = marked_steps(trace).filter(process=process)
    mean = steps.filter("is_settled").select(pl.mean("host_ns")).item()
    title = f"Host time by phase: {counted(len(steps), 'step')}, of {duration(mean)} after warm-up"
    if len(table) < len(phases(trace)):
        whose = f"process {place['pid']}" if place["rank"] is None else f"rank {place['rank']}"
        title += f", in {whose}"
    columns = [label("", "phase"), TOTAL, Column("a step", "step_ns", duration), *SHARE]
    rows = grid([*columns, _line("chiefly at")], table.iter_rows(named=True))
    return [*paragraph(title, "", INDENT), *rows]


def _line(title: str) -> Column:
    return Column(title, "frame", _place, is_text=True, keeps_end=True)


def brief_phase_section(trace: TraceData, top: int) -> list[str]:
    return [] if len(timeline(trace).work) else phase_section(trace, top)


def line_section(trace: TraceData, top: int) -> list[str]:
    table = lines(trace).filter((pl.col("idle_ns") > 0) | (pl.col("waits") > 0))
    columns = [Column("device idle", "idle_ns", duration), Column("waits", "waits")]
    columns += [Column("waiting", "waiting_ns", duration), _line("line")]
    return listing("Lines of Python", [*columns, label("idle for", "cause")], table, top)
