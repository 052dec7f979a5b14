"""The text report's sections, laid out anew as panels of sentences, findings and tables."""

from dataclasses import dataclass, field
from itertools import groupby

from markupsafe import escape

from accelscope.render.html.limits import fitted
from accelscope.render.text import Bar, Column, Grid, Line, Row
from accelscope.wording.names import short_name

# A figure, and what it is.
Tile = tuple[str, str]


@dataclass
class Cell:
    text: str
    is_text: bool = False
    # A share to draw, from -1 to 1.
    bar: float | None = None
    # A name that `text` shortens.
    whole: str | None = None


@dataclass
class Table:
    # Empty if no column has a title.
    head: list[Cell]
    rows: list[list[Cell]]
    # Whether bars go both ways from the middle.
    is_signed: bool = False


@dataclass
class Panel:
    title: str
    # Each is shown by the macro that is named after its class.
    parts: list[object] = field(default_factory=list)
    is_wide: bool = False
    # Which rank or run it is about, if not all.
    rank: int | None = None
    side: str | None = None
    # For the top of the page.
    tile: Tile | None = None


def panels_of(lines: list[str], *further: object) -> list[Panel]:
    """One panel with these lines, of which the first is the title; or none without lines."""
    sources = [line.source if isinstance(line, Line) else line for line in lines]
    parts = [next(same) for _, same in groupby(sources, id)]
    if not parts:
        return []
    shown = [table_of(part) if isinstance(part, Grid) else part for part in parts[1:]]
    return [Panel(str(parts[0]), [*shown, *filter(None, further)])]


def table_of(grid: Grid) -> Table:
    rows = [[_cell(column, row) for column in grid.columns] for row in grid.rows]
    if not (rows and any(column.title for column in grid.columns)):
        return Table([], rows)
    first = zip(grid.columns, rows[0], strict=True)
    return Table([Cell(column.title, cell.is_text, cell.bar) for column, cell in first], rows)


def _cell(column: Column, row: Row) -> Cell:
    text = column.show(row[column.key])
    if isinstance(text, Bar):
        return Cell("", bar=text.share)
    whole = row[column.key] if column.show is short_name else row.get(f"whole_{column.key}")
    is_shown_whole = whole == text and fitted(text) == escape(text)
    return Cell(text, column.is_text, whole=None if is_shown_whole else whole)
