"""The JSON that `accelscope convert` writes, in which each event carries all its columns."""

import json
import re
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

import polars as pl

from accelscope.readers.protocol import Wanted, own_run
from accelscope.readers.source import Source
from accelscope.trace import file
from accelscope.trace.data import TraceData
from accelscope.trace.errors import TraceError
from accelscope.trace.parts import Parts
from accelscope.trace.schema import COLUMNS

if TYPE_CHECKING:
    from accelscope.readers.chrome.scanning import Scan

# The header's first key, and the names of two metadata events.
KEY, FOOTER, UNTIMED = "accelscope", "accelscope_footer", "accelscope_untimed"
# Columns whose own names mean something else in this format.
KEYS = {"pid": "process", "tid": "thread", "args": "more", "name": "title"}

_SIGN = re.compile(rb'(?:\xef\xbb\xbf)?\s*\{\s*"accelscope"\s*:\s*\{\s*"base_ns"')

run_of = own_run


def recognises(source: Source) -> bool:
    return _SIGN.match(source.head) is not None


def read(sources: Sequence[Source], wanted: Wanted) -> Iterator[TraceData]:
    from accelscope.readers.chrome.fields import Fields
    from accelscope.readers.chrome.scanning import scan

    for source in sources:
        scanned = scan(source, Fields(flows=False), Wanted(args=True))
        try:
            yield _trace(source, scanned)
        except (ValueError, LookupError, TypeError, pl.exceptions.PolarsError) as error:
            cause = str(error).partition("\n")[0]
            raise TraceError(
                f"{source.path} was written by accelscope, and is damaged: {cause}"
            ) from error


def _trace(source: Source, scan: "Scan") -> TraceData:
    is_metadata, name = pl.col("ph") == "M", pl.col("name")
    footers = scan.events().filter(is_metadata, name == FOOTER).select("args").head(1).collect()
    if footers.is_empty():
        raise ValueError("it has lost the event that describes the trace")
    metadata = file.metadata_of(source.path, json.loads(footers.item())["text"])
    metadata.health.update(scan.metadata.health)
    header, parts = scan.header[KEY], Parts()
    forms = scan.forms.select("ph", "cat", "name")
    for rows in scan.rows.drain():
        rows = rows.hstack(forms[rows["form"]]).filter(~is_metadata | (name == UNTIMED))
        parts.add(_events(rows, header["columns"], header["base_ns"]))
    return TraceData(parts.scan(), metadata, parts)


def _events(rows: pl.DataFrame, columns: Sequence[str], base_ns: int) -> pl.DataFrame:
    carried = {
        KEYS.get(name, name): COLUMNS[name] if _is_literal(COLUMNS[name]) else pl.String()
        for name in columns
    }
    arguments = rows.get_column(
        "args", default=pl.repeat(None, len(rows), dtype=pl.String, eager=True)
    )
    decoded = arguments.str.json_decode(pl.Struct(carried)).struct.unnest()
    is_timed = rows["ph"] != "M"
    shown = {
        "kind": rows["cat"],
        "name": rows["name"].replace("", None),
        "start_ns": rows["start_ns"] + base_ns,
        "duration_ns": rows["duration_ns"].set(rows["ph"] == "C", 0),
    }
    events = decoded.rename({key: name for name, key in KEYS.items()}, strict=False)
    return events.with_columns(
        pl.when(is_timed).then(shown[name]).otherwise(name).alias(name)
        for name in shown.keys() & columns
    )


def _is_literal(dtype: pl.DataType) -> bool:
    """A float is not, since JSON has no number for infinity."""
    return dtype.is_integer() or dtype == pl.Boolean
