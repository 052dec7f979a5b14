"""Prints any result as text, JSON or CSV, and some as HTML or Markdown. Light to import."""

import json
import os
import sys
from enum import StrEnum, auto
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol, runtime_checkable

from accelscope.trace.errors import AccelscopeError
from accelscope.trace.output import atomic_output
from accelscope.wording.units import printable

if TYPE_CHECKING:
    import polars as pl


class Format(StrEnum):
    TEXT = auto()
    JSON = auto()
    CSV = auto()


class ReportFormat(StrEnum):
    TEXT = auto()
    JSON = auto()
    CSV = auto()
    HTML = auto()


class DiffFormat(StrEnum):
    TEXT = auto()
    MARKDOWN = auto()
    JSON = auto()
    CSV = auto()
    HTML = auto()


@runtime_checkable
class Result(Protocol):
    """What a verb prints, unless that is just a Polars frame."""

    def to_text(self) -> str: ...

    def to_dict(self) -> Any: ...

    def to_frame(self) -> "pl.DataFrame": ...


def emit(
    result: "Result | pl.DataFrame", format: str, output: Path | None = None, force: bool = False
) -> None:
    """Writes the result to a file, or else to stdout."""
    # A page says that it is UTF-8, whatever the terminal's encoding.
    encoding = "utf-8" if format == ReportFormat.HTML else None
    write(rendered(result, format), output, force, encoding)


def write(
    text: str, output: Path | None = None, force: bool = False, encoding: str | None = None
) -> None:
    if output is not None:
        with atomic_output(output, force=force) as draft:
            draft.write_text(text + "\n", encoding="utf-8")
        return
    try:
        sys.stdout.flush()
        sys.stdout.buffer.write(
            (text + "\n").encode(encoding or sys.stdout.encoding, errors="replace")
        )
        sys.stdout.flush()
    except OSError as error:
        # This keeps Python quiet at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if not isinstance(error, BrokenPipeError):  # the reader has seen enough, as `head` does
            raise AccelscopeError(f"Cannot write the result: {error.strerror}.") from error


def rendered(result: "Result | pl.DataFrame", format: str) -> str:
    from accelscope.render.text import table

    if format in (DiffFormat.HTML, DiffFormat.MARKDOWN):
        return str(getattr(result, f"to_{format}")())
    if format == Format.CSV:
        return _csv(result.to_frame() if isinstance(result, Result) else result)
    if format == Format.TEXT:
        return result.to_text() if isinstance(result, Result) else table(result)
    return _json(result.to_dict() if isinstance(result, Result) else records(result))


def records(frame: "pl.DataFrame") -> list[dict[str, Any]]:
    """The rows, with null for the numbers that JSON cannot hold."""
    import polars as pl

    floats = pl.selectors.float()
    return frame.with_columns(pl.when(floats.is_finite()).then(floats)).to_dicts()


def stacked(tables: "dict[str, pl.DataFrame]") -> "pl.DataFrame":
    """Several tables as one, with their names in a `table` column. The first sets the order."""
    import polars as pl

    named = [
        table.with_columns(table=pl.lit(name)).select("table", *table.columns)
        for index, (name, table) in enumerate(tables.items())
        if len(table) or index == 0
    ]
    return pl.concat(named, how="diagonal_relaxed")


def _json(value: Any) -> str:
    """A line for each row: easy to read and to grep, and far faster than indenting everything."""
    encode = json.JSONEncoder(default=_plain).encode

    def lines(item: Any, indent: str) -> str:
        if not (isinstance(item, list) and item):
            return encode(item)
        return "[\n" + ",\n".join(f"{indent}  {encode(row)}" for row in item) + f"\n{indent}]"

    if not isinstance(value, dict):
        return lines(value, "")
    members = (f"  {encode(key)}: {lines(item, '  ')}" for key, item in value.items())
    return "{\n" + ",\n".join(members) + "\n}"


def _plain(value: Any) -> Any:
    """Decimals, which SQL sums are, stay numbers. Dates and the like become text."""
    if hasattr(value, "as_integer_ratio"):
        return int(value) if value == int(value) else float(value)
    return str(value)


def _csv(frame: "pl.DataFrame") -> str:
    import polars as pl

    def cells(column: pl.Series) -> pl.Series:
        if column.dtype.is_numeric() or column.dtype == pl.Boolean:
            return column
        if column.dtype.is_nested() or column.dtype in (pl.Binary, pl.Duration, pl.Object):
            texts = [None if value is None else str(value) for value in column.to_list()]
            column = pl.Series(column.name, texts, pl.String)
        return _inert(column.cast(pl.String))

    safe = pl.DataFrame([cells(column) for column in frame])
    header = pl.DataFrame([[name] for name in _inert(pl.Series(frame.columns, dtype=pl.String))])
    parts = [part.write_csv(include_header=False) for part in (header, safe)]
    return "".join(parts).removesuffix("\n")


def _inert(texts: "pl.Series") -> "pl.Series":
    """Text that neither a spreadsheet nor a terminal acts on."""
    controls = [chr(code) for code in [*range(0x20), *range(0x7F, 0xA0)]]
    escaped = texts.str.replace_many(controls, [printable(control) for control in controls])
    return escaped.str.replace(r"^(\s*[=+\-@])", "'${1}")
