"""The page of a report."""

from collections.abc import Callable, Sequence
from typing import cast

import polars as pl

from accelscope.analysis.pace import pacing_row
from accelscope.findings.summary import Summary
from accelscope.findings.tables import TABLES
from accelscope.render import job, layout
from accelscope.render.html.chapters import Chapters, job_chapters, rank_chapters, trace_chapters
from accelscope.render.html.limits import MOST_ROWS
from accelscope.render.html.page import Page, caveats
from accelscope.render.html.panels import Tile
from accelscope.render.parts import Section
from accelscope.render.report import DEFAULT_ROWS, NO_WORK, has_work, is_empty
from accelscope.trace.data import TraceData
from accelscope.wording.units import duration, percent, size

# What the page needs of each rank, besides its digest.
PAGE_TABLES = [*job.TEXT_TABLES, "memory"]


def report_page(
    trace: TraceData, summary: Summary | None, notes: list[str], top: int | None
) -> Page:
    chapters = chapters_of(trace, summary, _rows(top))
    tiles = [panel.tile for panel in chapters.get("Steps", []) if panel.tile]
    if summary:
        tiles = [(f"{len(summary.job.ranks):,}", "ranks"), *tiles, *_tiles(summary.table)]
    elif chapters:
        tiles += _tiles(lambda name: TABLES[name](trace))
    headline = None if summary or has_work(trace) else NO_WORK
    title = trace.metadata.program or "Report"
    return Page(title, headline, tiles, caveats(trace.health, notes), chapters)


def chapters_of(
    trace: TraceData,
    summary: Summary | None,
    top: int,
    wanted: Sequence[Section] = layout.FULL,
    room: float = 1,
) -> Chapters:
    if summary is None:
        return {} if is_empty(trace) else trace_chapters(trace, top, wanted, room)
    of_one_rank = cast(Chapters | None, summary.closer_look)
    if of_one_rank is None:
        of_one_rank = rank_chapters(trace, summary.chosen_rank, top, wanted, room)
    return job_chapters(summary, of_one_rank, top)


def closer_look(top: int | None, trace: TraceData, rank: int) -> Chapters:
    """For `Summary.closer_look`, made where the rank's events are."""
    return rank_chapters(trace, rank, _rows(top))


def _rows(top: int | None) -> int:
    return min(top or DEFAULT_ROWS, MOST_ROWS)


def _tiles(table: Callable[[str], pl.DataFrame]) -> list[Tile]:
    tiles = []
    if len(devices := table("device_time")):
        device = devices.row(pacing_row(devices), named=True)
        whose = "the device" if len(devices) == 1 else "the pacing device"
        if span := device["span_ns"]:
            busy = percent(1 - device["idle_ns"] / span, 0)
            tiles.append((busy, f"{whose} is busy, over {duration(span)}"))
    if count := table("kernels")["count"].sum():
        tiles.append((f"{count:,}", "kernel" if count == 1 else "kernels"))
    if peak := table("memory").select(pl.max("peak_bytes")).item():
        tiles.append((size(peak), "memory at the highest peak"))
    return tiles
