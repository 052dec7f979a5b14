"""Tables and paragraphs that fit a terminal."""

import re
import textwrap
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any
from unicodedata import combining, east_asian_width

from accelscope.wording.units import UNKNOWN, printable

if TYPE_CHECKING:
    import polars as pl

WIDTH = 80
INDENT = "  "
_GAP = "  "
_NARROWEST_TEXT = 12
_BEFORE_UNIT = re.compile(r"(?<=\d) (?=(?:[num]?s|[KMGTk]?i?B)\b)")

Row = Mapping[str, Any]


@dataclass(frozen=True)
class Column:
    """One column of a table: a key of its rows, and how to show the value."""

    title: str
    key: str
    show: Callable[[Any], str] = lambda value: UNKNOWN if value is None else f"{value:,}"
    # Text is set to the left, and is cut when the table is too wide.
    is_text: bool = False
    stays_whole: bool = False
    # Cut at the start, as suits a path.
    keeps_end: bool = False


@dataclass
class Grid:
    columns: Sequence[Column]
    rows: list[Row]


class Line(str):
    """A line that knows what it was laid out from, which a page lays out in its own way."""

    source: object


class Bar(str):
    share: float


def laid_out(source: object, texts: Iterable[str]) -> list[str]:
    lines = list(map(Line, texts))
    for line in lines:
        line.source = source
    return [*lines]


def label(title: str, key: str, show: Callable[[Any], str] | None = None) -> Column:
    return Column(title, key, show or (lambda value: "" if value is None else str(value)), True)


def bar(share: float | None, width: int = 8) -> str:
    share = min(max(share or 0, 0), 1)
    full, eighths = divmod(round(share * width * 8), 8)
    drawn = Bar(("█" * full + " ▏▎▍▌▋▊▉"[eighths].strip()).ljust(width))
    drawn.share = share
    return drawn


def paragraph(text: str, first: str = INDENT, rest: str | None = None) -> list[str]:
    rest = " " * len(first) if rest is None else rest
    text = printable(text)
    # textwrap counts characters, and some take two columns.
    width = max(WIDTH // 2, WIDTH - max(0, _width(text) - len(text)))
    glued = _BEFORE_UNIT.sub("\0", text)
    lines = textwrap.wrap(
        glued, width, initial_indent=first, subsequent_indent=rest, break_on_hyphens=False
    )
    return laid_out(text, (line.replace("\0", " ") for line in lines))


def grid(
    columns: Sequence[Column], rows: Iterable[Row], width: int | None = WIDTH, indent: str = INDENT
) -> list[str]:
    """The lines of a table. Without a width, nothing is cut."""
    rows = list(rows)
    cells = [[printable(column.show(row[column.key])) for column in columns] for row in rows]
    if any(column.title for column in columns):
        cells.insert(0, [printable(column.title) for column in columns])
    widths = [max(map(_width, texts)) for texts in zip(*cells, strict=True)]
    if width is not None and cells:
        _narrow(widths, columns, width - len(indent) - len(_GAP) * (len(columns) - 1))
    lines = (indent + _GAP.join(map(_fit, texts, widths, columns)).rstrip() for texts in cells)
    return laid_out(Grid(columns, rows), lines)


def table(frame: "pl.DataFrame") -> str:
    """Every row and column of a frame, with whole values."""
    import polars as pl

    if not frame.width:
        return ""
    cells = pl.DataFrame({str(index): _padded(column) for index, column in enumerate(frame)})
    lines = pl.concat_str(pl.all(), separator=_GAP).str.strip_chars_end()
    return str(cells.select(lines.str.join("\n")).item())


def _padded(values: "pl.Series") -> "pl.Series":
    """A column's title and cells, all of one width. A query may give millions of them."""
    import polars as pl

    column = Column(values.name, values.name, is_text=not values.dtype.is_numeric())
    if not (values.dtype.is_integer() or values.dtype == pl.String):
        texts = [None if value is None else str(value) for value in values.to_list()]
        values = pl.Series(texts, dtype=pl.String)
    cells = pl.Series([column.title]).append(values.cast(pl.String).fill_null("null"))
    if cells.str.contains("[^ -~]").any():
        shown = list(map(printable, cells))
        width = max(map(_width, shown))
        return pl.Series([_fit(text, width, column) for text in shown])
    longest = cells.str.len_bytes().top_k(1).item()
    return cells.str.pad_end(longest) if column.is_text else cells.str.pad_start(longest)


def _narrow(widths: list[int], columns: Sequence[Column], room: int) -> None:
    """Takes the excess from the widest text columns."""
    texts = [
        index for index, column in enumerate(columns) if column.is_text and not column.stays_whole
    ]
    for index in texts:
        widths[index] = min(widths[index], room)
    while texts and sum(widths) > room:
        widest = max(texts, key=widths.__getitem__)
        if widths[widest] <= _NARROWEST_TEXT:
            return
        widths[widest] -= 1


def _width(text: str) -> int:
    if text.isascii():
        return len(text)
    return sum(0 if combining(each) else 1 + (east_asian_width(each) in "WF") for each in text)


def _fit(text: str, width: int, column: Column) -> str:
    if _width(text) > width:
        direction = -1 if column.keeps_end else 1
        text = text[::direction][: width - 1]
        while _width(text) >= width:
            text = text[:-1]
        text = (text + "…")[::direction]
    padding = " " * (width - _width(text))
    return text + padding if column.is_text else padding + text
