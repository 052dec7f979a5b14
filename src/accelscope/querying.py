"""SQL over a trace. Only the columns and tables that a query names are made."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Self

import duckdb
import polars as pl

from accelscope.findings.tables import TABLES
from accelscope.readers.duck import connect
from accelscope.readers.sqlite import quoted
from accelscope.trace.data import TraceData
from accelscope.trace.errors import AccelscopeError
from accelscope.trace.schema import COLUMNS, as_text
from accelscope.trace.scratch import ScratchFolder

_CATALOGUE_WORDS = {"tables", "information_schema", "duckdb_tables", "duckdb_columns"}
# What takes columns without naming them, in DuckDB's parse tree.
_UNNAMED_COLUMNS = re.compile(
    r'"(?:STAR|NATURAL|SHOW_REF|PIVOT|POSITIONAL_REFERENCE)"|"error":true'
)
_PLAIN_TYPES = re.compile(r"U?(?:TINY|SMALL|BIG)INT|U?INTEGER|BOOLEAN|FLOAT|DOUBLE|DECIMAL|VARCHAR")
_ONLY_THE_TRACE = (
    "A query reads only the trace: no other files or extensions. To save a result, use --output."
)


class Query:
    """Checks the SQL's syntax when it is made, before any trace is read."""

    def __init__(self, sql: str) -> None:
        self._sql = sql
        self._scratch = ScratchFolder("query")
        self._folder = Path(self._scratch.name)
        self._link = connect(self._folder)
        with _errors():
            if not (statements := self._link.extract_statements(sql)):
                raise AccelscopeError("The query is empty. Try: SELECT * FROM events LIMIT 10")
            tree = self._link.execute("SELECT json_serialize_sql(?)", [sql]).fetchall()[0][0]
        self._only_reads = all(statement.type.name == "SELECT" for statement in statements)
        self._words = set(re.findall(r"\w+", sql.lower()))
        # A table's name where a column's belongs stands for the whole row.
        aliases = {
            "events",
            *re.findall(r'"type":"BASE_TABLE","alias":"(\w+)"', tree.lower(), re.I),
        }
        columns = set(re.findall(r'"column_names":\["(\w+)"\]', tree.lower()))
        self._takes_all = bool(_UNNAMED_COLUMNS.search(tree) or aliases & columns)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._link.close()
        self._scratch.cleanup()

    @property
    def reads_args(self) -> bool:
        return "events" in self._words and (self._takes_all or "args" in self._words)

    def run(self, trace: TraceData, file: Path | None = None) -> pl.DataFrame:
        """`file` holds just this trace, and is queried in place if nothing could write to it."""
        if file and self._only_reads:
            self._offer_file(trace, file)
        elif "events" in self._words:
            named = [name for name in COLUMNS if self._takes_all or name in self._words]
            self._offer("events", trace.scan().select(named or ["kind"]))
        else:
            self._offer("events", trace.scan().clear())
        lists_tables = bool(self._words & _CATALOGUE_WORDS)
        for name, analysis in TABLES.items():
            if lists_tables or name in self._words:
                self._offer(name, analysis(trace).lazy())
        self._link.execute("SET allowed_directories = ?", [[str(self._folder)]])
        self._link.execute("SET enable_external_access = false")
        self._link.execute("SET lock_configuration = true")
        with _errors():
            rows: duckdb.DuckDBPyRelation | None = self._link.sql(self._sql)
            return pl.DataFrame() if rows is None else _fetch(rows)

    def _offer_file(self, trace: TraceData, file: Path) -> None:
        # A link, because DuckDB would take * and [ in a name for a pattern.
        link = self._folder / "trace.parquet"
        link.symlink_to(file.resolve())
        self._link.execute("SET allowed_paths = ?", [[str(file.resolve())]])
        self._offer("events", trace.scan().clear())
        types = dict(zip(COLUMNS, self._link.table("events").types, strict=True))
        present = trace.source.collect_schema()
        columns = (
            f"{quoted(name) if name in present else 'NULL'}::{sql_type} AS {quoted(name)}"
            for name, sql_type in types.items()
        )
        self._link.read_parquet(str(link)).project(", ".join(columns)).create_view("events")

    def _offer(self, name: str, table: pl.LazyFrame) -> None:
        # By way of a file, so that a trace larger than memory can be queried.
        path = self._folder / f"{name}.parquet"
        as_text(table).sink_parquet(path, compression="lz4", statistics=False)
        self._link.read_parquet(str(path)).create_view(name)


def _fetch(rows: duckdb.DuckDBPyRelation) -> pl.DataFrame:
    """Types that Polars lacks become text, and a repeated name gets a number."""
    names: list[str] = []
    selected = []
    for place, (name, sql_type) in enumerate(
        zip(rows.columns, map(str, rows.types), strict=True), 1
    ):
        names.append(f"{name}_{place}" if name in names else name)
        is_nested = sql_type.endswith("]") or sql_type.startswith(("STRUCT", "MAP"))
        is_kept = is_nested or sql_type == "HUGEINT" or _PLAIN_TYPES.match(sql_type)
        selected.append(f"#{place}{'' if is_kept else '::VARCHAR'} AS {quoted(names[-1])}")
    frame = pl.DataFrame(rows.project(", ".join(selected)))
    return frame.with_columns(map(_narrowed, frame))


def _narrowed(column: pl.Series) -> pl.Series:
    """A sum of integers arrives as a decimal."""
    if isinstance(column.dtype, pl.Decimal) and column.dtype.scale == 0:
        integers = column.cast(pl.Int64, strict=False)
        return integers if integers.count() == column.count() else column
    return column


@contextmanager
def _errors() -> Iterator[None]:
    try:
        yield
    except duckdb.PermissionException as error:
        raise AccelscopeError(_ONLY_THE_TRACE) from error
    except (duckdb.Error, pl.exceptions.PolarsError) as error:
        message = " ".join(str(error).partition("\n\nLINE")[0].split())
        message = message.removeprefix("got external error: ")
        if message.startswith("Catalog Error: Table"):
            message = f"{message.partition('!')[0]}. There are: events, {', '.join(TABLES)}."
        elif re.match(r"Binder Error: .*(?:column .* not found|not have a column)", message):
            message = f"{message.partition('!')[0]}. DESCRIBE events lists that table's columns."
        raise AccelscopeError(message) from error
