"""The page of a comparison: what changed, and then the two runs side by side."""

from collections.abc import Iterable, Mapping
from itertools import chain, product, zip_longest

import polars as pl

from accelscope.analysis.comparison import Comparison
from accelscope.render.html.chapters import CHIEF, HEADINGS, Chapters
from accelscope.render.html.charts import Bars
from accelscope.render.html.limits import MOST_ROWS
from accelscope.render.html.page import Page, caveats
from accelscope.render.html.panels import Cell, Panel, Table, Tile, panels_of
from accelscope.render.html.report import chapters_of
from accelscope.render.html.timeline import Timeline
from accelscope.render.parts import listing
from accelscope.render.report import DEFAULT_ROWS, notes_of, summary_of_ranks
from accelscope.render.text import Column
from accelscope.trace.data import TraceData
from accelscope.wording.units import duration, percent


def diff_page(
    found: Comparison,
    traces: Mapping[str, TraceData],
    said: list[str],
    sections: Iterable[tuple[str, list[Column], pl.DataFrame]],
    top: int,
) -> Page:
    """`said` begins with the headline."""
    sections = list(sections)
    largest = max((abs(table["change_ns"][0]) for _, _, table in sections), default=0) or 1
    changes = [Panel("What is compared", [*said[1:]], is_wide=True)] if said[1:] else []
    changes += [_changes(*section, min(top, MOST_ROWS), largest) for section in sections]
    sides, warnings = [], []
    for side, trace in traces.items():
        summary = summary_of_ranks(trace)
        sides.append(chapters_of(trace, summary, min(top, DEFAULT_ROWS), CHIEF, room=0.5))
        warnings += [f"{side}: {text}" for text in caveats(trace.health, notes_of(trace, summary))]
        for panel in chain(*sides[-1].values()):
            panel.side = side
    _share_scales(sides)
    chapters = {"Changes": changes} | {name: _paired(name, sides) for name in HEADINGS}
    programs = dict.fromkeys(trace.metadata.program for trace in traces.values())
    title = " and ".join(filter(None, programs))
    title = f"{title}: before and after" if title else "Before and after"
    return Page(title, said[0], _tiles(found), warnings, chapters)


def _changes(
    title: str, columns: list[Column], changed: pl.DataFrame, top: int, largest: int
) -> Panel:
    """With a bar for each change. All tables have one scale."""
    (panel,) = panels_of(listing(title, columns, changed, top))
    table = panel.parts[0]
    assert isinstance(table, Table)
    table.is_signed = True
    table.head.insert(1, Cell("", bar=0))
    for row, change in zip(table.rows, changed["change_ns"], strict=False):
        row.insert(1, Cell("", bar=change / largest))
    return panel


def _tiles(found: Comparison) -> list[Tile]:
    if found.change is None or not (found.before and found.after):
        return []
    way = "slower" if found.change > 0 else "faster"
    return [
        (duration(found.before.step_ns), "before"),
        (duration(found.after.step_ns), "after"),
        (percent(abs(found.change)), way if found.significant else "apart, within the noise"),
    ]


def _share_scales(sides: list[Chapters]) -> None:
    """So that what is longer looks longer."""
    for heading, kind in product(HEADINGS, (Timeline, Bars)):
        parts = (part for side in sides for panel in side.get(heading, []) for part in panel.parts)
        drawn = [part for part in parts if isinstance(part, Timeline | Bars) and type(part) is kind]
        for part in drawn:
            part.scale_ns = max(each.scale_ns for each in drawn)


def _paired(heading: str, sides: list[Chapters]) -> list[Panel]:
    """Timelines go one above the other, and the rest side by side."""
    pairs = zip_longest(*(side.get(heading, []) for side in sides))
    panels = [panel for pair in pairs for panel in pair if panel]
    for panel in panels:
        panel.is_wide = heading == "Timeline"
    return panels
