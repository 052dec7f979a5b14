"""Which panels a page has on one rank and on several, and under which headings."""

from collections import defaultdict
from collections.abc import Sequence

import polars as pl

from accelscope.analysis.device_time import device_time
from accelscope.analysis.job.digest import ranks_of
from accelscope.analysis.steps import IS_SETTLED
from accelscope.findings.summary import Summary
from accelscope.render import communication, context, explanations, job, layout, sections
from accelscope.render.html import charts
from accelscope.render.html.limits import MOST_FINDINGS
from accelscope.render.html.panels import Panel, panels_of
from accelscope.render.html.stretch import leading_steps
from accelscope.render.html.timeline import timeline_panels
from accelscope.render.parts import Section
from accelscope.trace.data import TraceData
from accelscope.wording.units import duration

Chapters = dict[str, list[Panel]]

HEADINGS = ["Findings", "Time", "Steps", "Timeline", "Ranks", "Kernels", "Memory", "Details"]
_HEADING_OF: dict[Section, str] = {
    explanations.finding_section: "Findings",
    sections.device_section: "Time",
    explanations.idle_section: "Time",
    explanations.path_section: "Time",
    context.line_section: "Time",
    context.phase_section: "Time",
    sections.host_operator_section: "Time",
    explanations.step_section: "Steps",
    communication.one_rank_section: "Ranks",
    sections.kernel_section: "Kernels",
    sections.task_section: "Kernels",
    sections.layer_section: "Kernels",
    sections.memory_section: "Memory",
}
# Those with a heading of their own.
CHIEF = list(_HEADING_OF)
# What is said of all ranks together is not repeated for one.
_OF_ALL_RANKS = {
    explanations.finding_section,
    sections.device_section,
    communication.one_rank_section,
    sections.kernel_section,
}


def trace_chapters(
    trace: TraceData, top: int, wanted: Sequence[Section] = layout.FULL, room: float = 1
) -> Chapters:
    chapters: Chapters = defaultdict(list)
    for section in wanted:
        chapters[_HEADING_OF.get(section, "Details")] += _panels(section, trace, top)
    chapters["Timeline"] = timeline_panels(trace, room)
    return chapters


def rank_chapters(
    trace: TraceData, rank: int, top: int, wanted: Sequence[Section] = layout.FULL, room: float = 1
) -> Chapters:
    """A closer look at one of a job's ranks. It pickles, so a worker can make it."""
    if len(ranks_of(trace)) > 1:
        trace = TraceData(trace.source.filter(rank=rank), trace.metadata, trace)
    own = [section for section in wanted if section not in _OF_ALL_RANKS]
    chapters = trace_chapters(trace, top, own, room)
    for panels in chapters.values():
        for panel in panels:
            panel.rank = rank
    return chapters


def job_chapters(summary: Summary, of_one_rank: Chapters, top: int) -> Chapters:
    chapters = {
        "Findings": panels_of(job.finding_section(summary, MOST_FINDINGS)),
        "Time": charts.device_panels(summary.table("device_time"), top),
        "Ranks": [
            *charts.rank_panels(summary.table("rank_waits")),
            *panels_of(communication.waiting_section(summary, top)),
            *panels_of(communication.bandwidth_section(summary, top)),
            *panels_of(communication.traffic_section(summary, top)),
        ],
        "Kernels": panels_of(job.kernel_section(summary, top)),
        "Memory": panels_of(_highest_peaks(summary.table("memory"), top)),
        "Details": panels_of(job.failure_section(summary, top)),
    }
    if not chapters["Kernels"]:
        chapters["Time"] += panels_of(job.host_section(summary, top))
    return {name: chapters.get(name, []) + of_one_rank.get(name, []) for name in HEADINGS}


def _highest_peaks(pools: pl.DataFrame, top: int) -> list[str]:
    pools = pools.sort("peak_bytes", descending=True, maintain_order=True)
    return sections.pool_listing("The highest peaks of all ranks", pools, top)


def _panels(section: Section, trace: TraceData, top: int) -> list[Panel]:
    """Where a page can do more than the text, it does."""
    match section:
        case explanations.finding_section:
            return panels_of(section(trace, MOST_FINDINGS))
        case sections.device_section:
            return charts.device_panels(device_time(trace), top)
        case sections.kernel_section:
            return panels_of(sections.kernel_listing(trace, top))
        case sections.memory_section:
            return panels_of(section(trace, top), *charts.memory_areas(trace))
        case explanations.step_section:
            return _step_panels(section(trace, top), leading_steps(trace))
    return panels_of(section(trace, top))


def _step_panels(lines: list[str], steps: pl.DataFrame) -> list[Panel]:
    """The text has no lines on steps with no device work."""
    bars = charts.step_bars(steps)
    panels = panels_of(lines or (["Steps"] if bars else []), bars)
    if panels and (median := steps.filter(IS_SETTLED).select(pl.median("duration_ns")).item()):
        panels[0].tile = duration(median), "the median step"
    return panels
