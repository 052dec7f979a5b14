"""SQLite files as Polars frames, read without a lock, a side file or any change to them."""

import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any
from weakref import WeakKeyDictionary

import polars as pl

from accelscope.readers.ahead import map_ahead
from accelscope.readers.source import Source
from accelscope.trace.errors import TraceError

MAGIC = b"SQLite format 3\0"
BATCH_ROWS = 1 << 17
_MOST_ROWS = 1 << 27

_opened: WeakKeyDictionary[Source, "Database"] = WeakKeyDictionary()


def tables_of(source: Source) -> dict[str, list[str]]:
    """Each table's columns; nothing if the file is not SQLite. For `recognises`."""
    return database(source).tables if source.head.startswith(MAGIC) else {}


def database(source: Source) -> "Database":
    if source not in _opened:
        _opened[source] = Database(source)
    return _opened[source]


def quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


class Database:
    """A column's type follows its values, and is Int64 if they are all null."""

    def __init__(self, source: Source) -> None:
        self._name = source.path
        with self._errors(OSError, sqlite3.Error):
            path = _whole_file(source).resolve()
            # SQLite would fill a last page that is cut short with zeros, and say nothing.
            page_size = int.from_bytes(source.head[16:18])
            if page_size and path.stat().st_size % (page_size if page_size > 1 else 1 << 16):
                raise sqlite3.DatabaseError("it ends in the middle of a page")
        self._uri = f"{path.as_uri()}?mode=ro&immutable=1"

    @cached_property
    def tables(self) -> dict[str, list[str]]:
        listing = (
            "SELECT t.name, c.name FROM sqlite_master t, pragma_table_info(t.name) c "
            "WHERE t.type = 'table' AND t.rootpage > 0 ORDER BY c.cid"
        )
        tables: dict[str, list[str]] = {}
        with (
            self._errors(sqlite3.Error, UnicodeError),
            closing(sqlite3.connect(self._uri, uri=True)) as link,
        ):
            for table, column in link.execute(listing):
                tables.setdefault(table, []).append(column)
        return tables

    def query(self, sql: str) -> pl.DataFrame:
        """Types are inferred from the driver's first batch alone, so all rows go in one.

        It reserves memory for a full batch, which a limit on memory may not allow for a vast one.
        """
        try:
            if len(frame := self._query(sql, BATCH_ROWS + 1)) <= BATCH_ROWS:
                return frame
        except TraceError as error:
            if not isinstance(error.__cause__, pl.exceptions.PolarsError):  # from a later batch
                raise
        return self._query(sql, _MOST_ROWS)

    def _query(self, sql: str, batch_rows: int) -> pl.DataFrame:
        import adbc_driver_manager as adbc
        import adbc_driver_sqlite

        with (
            self._errors(adbc.Error, UnicodeError, pl.exceptions.PolarsError),
            adbc_driver_sqlite.connect(self._uri) as driver,
            adbc.AdbcConnection(driver) as link,
            adbc.AdbcStatement(link) as statement,
        ):
            statement.set_options(**{"adbc.sqlite.query.batch_rows": str(batch_rows)})
            statement.set_sql_query(sql)
            stream: Any = statement.execute_query()[0]
            frame = pl.DataFrame(stream)
        return frame.with_columns(_valid_text(frame[name]) for name in _text_columns(frame))

    def batches(self, table: str, columns: str = "*") -> Iterator[pl.DataFrame]:
        """A table in bounded memory. `columns` is SQL. A missing or empty table yields nothing."""
        if table not in self.tables:
            return
        name = quoted(table)

        def fetch(rows: str) -> pl.DataFrame:
            return self.query(f"SELECT {columns} FROM {name} WHERE {rows}")

        yield from (batch for batch in map_ahead(fetch, self._stretches(name)) if batch.height)

    def _stretches(self, table: str) -> Iterator[str]:
        """Conditions that part a table into batches. Row ids may have wide gaps."""
        with (
            self._errors(sqlite3.Error, UnicodeError),
            closing(sqlite3.connect(self._uri, uri=True)) as link,
        ):
            (first,) = link.execute(f"SELECT min(rowid) FROM {table}").fetchone()
            following = (
                f"SELECT rowid FROM {table} WHERE rowid >= ? ORDER BY rowid LIMIT 1 OFFSET ?"
            )
            while first is not None:
                (after,) = link.execute(following, (first, BATCH_ROWS)).fetchone() or (None,)
                yield f"rowid >= {first}" + ("" if after is None else f" AND rowid < {after}")
                first = after

    @contextmanager
    def _errors(self, *kinds: type[Exception]) -> Iterator[None]:
        try:
            yield
        except kinds as error:
            cause = str(error).partition("\n")[0]
            raise TraceError(
                f"{self._name} is a damaged or incomplete database: {cause}"
            ) from error


def _whole_file(source: Source) -> Path:
    real = source.path.resolve()
    logs = [real.with_name(real.name + suffix) for suffix in ("-wal", "-journal")]
    logs = [log for log in logs if log.is_file() and log.stat().st_size]
    if not logs:
        return source.plain_path
    # Part of the data is in a log. Replaying it writes, so that is done on a copy.
    copy = source.scratch / real.name
    shutil.copyfile(source.plain_path, copy)
    for log in logs:
        shutil.copyfile(log, Path(source.scratch, log.name))
    # Once and now: batches are read on several connections, which would race to do it.
    with closing(sqlite3.connect(copy)) as link:
        link.execute("PRAGMA journal_mode = DELETE")
    return copy


def _text_columns(frame: pl.DataFrame) -> list[str]:
    return [name for name, dtype in frame.schema.items() if dtype == pl.String]


def _valid_text(text: pl.Series) -> pl.Series:
    """SQLite stores any bytes as text, and Polars takes them on trust."""
    raw = text.cast(pl.Binary)
    try:
        return raw.cast(pl.String)
    except pl.exceptions.PolarsError:
        decoded = [None if value is None else value.decode(errors="replace") for value in raw]
        return pl.Series(text.name, decoded, pl.String)
