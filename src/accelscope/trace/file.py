"""The trace file: Parquet, with the metadata as JSON in its footer."""

import json
from pathlib import Path

import polars as pl

from accelscope.trace import checksum
from accelscope.trace.data import TraceData
from accelscope.trace.errors import AccelscopeError, TraceError
from accelscope.trace.metadata import Metadata
from accelscope.trace.output import atomic_output
from accelscope.trace.schema import COLUMNS, CORE, as_text, conform

# docs/trace.md says which changes need a new one.
FORMAT_VERSION = 1
FOOTER_KEY = "accelscope"


def write(trace: TraceData, path: Path, *, force: bool = False) -> None:
    present = trace.source.collect_schema()
    columns = {name: dtype for name, dtype in COLUMNS.items() if name in CORE or name in present}
    footer = footer_of(trace.metadata)
    with atomic_output(path, force=force) as draft:
        try:
            with draft.open("wb") as file:
                as_text(conform(trace.source, columns)).sink_parquet(
                    file,
                    compression_level=1,
                    metadata={FOOTER_KEY: footer, checksum.KEY: checksum.BLANK},
                )
        except pl.exceptions.PolarsError as error:
            raise AccelscopeError(f"Cannot write {path}: {error}") from error
        checksum.seal(draft)


def read(path: Path) -> TraceData:
    verdict = checksum.verdict(path)
    if verdict is checksum.Verdict.DAMAGED:
        raise TraceError(f"{path} is damaged: its content does not match its checksum.")
    try:
        with path.open("rb") as file:
            footer = pl.read_parquet_metadata(file)
    except pl.exceptions.PolarsError as error:
        reason = str(error).partition("\n")[0]
        raise TraceError(f"{path} is a damaged or incomplete Parquet file: {reason}") from error
    if FOOTER_KEY not in footer:
        raise TraceError(f"{path} is a Parquet file, but accelscope did not write it.")
    content = path.resolve() if has_text_name(path) else path.read_bytes()
    source = pl.scan_parquet(content, glob=False, hive_partitioning=False)
    trace = TraceData(source, metadata_of(path, footer[FOOTER_KEY]), keeps_order=True)
    if verdict is checksum.Verdict.UNSEALED:
        read_through(trace, path)
    return trace


def read_through(trace: TraceData, path: Path) -> None:
    """For events that no checksum vouches for. Damage would otherwise show in some later query."""
    try:
        present = trace.source.collect_schema()
        columns = {name: dtype for name, dtype in COLUMNS.items() if name in present}
        conform(trace.source, columns).select(pl.all().hash().max()).collect(engine="streaming")
        start = pl.col("start_ns")
        extent = trace.scan().select(first=start.min(), last=start.max())
        first, last = extent.collect(engine="streaming").row(0)
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
        reason = str(error).partition("\n")[0]
        raise TraceError(f"{path} is damaged: {reason}") from error
    if first is not None and last - first >= 1 << 63:
        raise TraceError(f"{path} is damaged: its events lie centuries apart.")


def has_text_name(path: Path) -> bool:
    """Polars and DuckDB cannot open a path that is not UTF-8."""
    return str(path.resolve()).isprintable()


def footer_of(metadata: Metadata) -> str:
    return json.dumps({"format_version": FORMAT_VERSION, **metadata.to_dict()})


def metadata_of(path: Path, footer: str) -> Metadata:
    try:
        fields = json.loads(footer)
        version = fields.pop("format_version")
        if version > FORMAT_VERSION:
            raise TraceError(
                f"{path} has format version {version}, and this accelscope reads up to "
                f"{FORMAT_VERSION}. Upgrade accelscope."
            )
        return Metadata.from_dict(fields)
    except (
        ValueError,
        LookupError,
        TypeError,
        AttributeError,
        RecursionError,
        OverflowError,
    ) as error:
        raise TraceError(f"{path} is damaged: its footer does not describe a trace.") from error
