"""The two text formats: a program's standard output, and the vendor's CSV."""

import re

import polars as pl

from accelscope.readers.ascendc.ids import FRAMEWORK
from accelscope.readers.ascendc.stamps import Stamps
from accelscope.readers.csv_table import CsvTable, find_table, plain
from accelscope.readers.lines import blocks_of_lines, lines_of
from accelscope.readers.source import Source
from accelscope.trace.errors import TraceError

# A program may print much else first.
_SEARCHED_BYTES = 16 << 20
_SIGN = re.compile(rb"descId\s+is\s+\d+,\s*rsv\s+is")
_STAMP = (
    r"descId\s+is\s+(?<id>\d+),\s*rsv\s+is\s+\d+,\s*timeStamp\s+is\s+(?<cycle>\d+),"
    r"\s*pcPtr\s+is\s+(?<pc>\d+)(?:,\s*entry\s+is\s+(?<entry>\d+))?\s*\."
)
_HEAD = r"DumpHead:\s*(\w+-\d+)"
_ID, _CYCLE, _PC = "打点标识", "Cycle", "PC指针"
_CORE_IN_NAME = re.compile(r"time_stamp_core_([^.\s]+)", re.IGNORECASE)


def is_output(source: Source) -> bool:
    return source.head.count(0) * 50 < len(source.head) and source.holds(_SIGN, _SEARCHED_BYTES)


def read_output(source: Source, stamps: Stamps) -> None:
    rows = pl.concat(map(_rows, blocks_of_lines(source, last_ends_with=b"")))
    rows = rows.with_columns(
        pl.col("head").forward_fill(), run=pl.col("head").is_not_null().cum_sum()
    )
    rows = rows.filter("is_stamp")
    whole = rows.drop_nulls(["id", "cycle"])
    is_cut = rows["cycle"].tail(1).has_nulls()
    source.cut_off |= is_cut
    stamps.damaged += len(rows) - len(whole) - is_cut
    rows = whole
    # Without heads, one core's lines follow another's, from its entry stamp or an earlier time.
    starts = (pl.col("cycle") < pl.col("cycle").shift()) | (pl.col("id") == 0)
    guessed = starts.fill_null(True).cum_sum() - 1
    if rows["head"].has_nulls():
        stamps.notes.append(
            "These lines name no core. A new one is taken to begin at each entry stamp, and "
            "wherever time runs backwards."
        )
    core = pl.col("head").str.replace("-", " ").fill_null(pl.format("Core {}", guessed))
    stamps.add(rows.with_columns(core=core))


def _rows(block: bytes) -> pl.DataFrame:
    line = pl.col("line")
    lines = lines_of(block).to_frame().filter(line.str.contains("descId|DumpHead"))
    fields = lines.select(line.str.extract_groups(_STAMP)).unnest("line")
    return fields.cast(pl.UInt64, strict=False).with_columns(
        pl.col("id").cast(pl.UInt32, strict=False),
        head=lines["line"].str.extract(_HEAD),
        is_stamp=lines["line"].str.contains(r"descId\s+is"),
    )


def csv_table(source: Source) -> CsvTable | None:
    table = find_table(source, _ID) or find_table(source, _CYCLE, _PC)
    return table and table.having("a table of AscendC timestamps", [_ID], [_CYCLE])


def is_csv(source: Source) -> bool:
    return csv_table(source) is not None


def read_csv(source: Source, stamps: Stamps) -> None:
    table = csv_table(source)
    assert table is not None
    named = _CORE_IN_NAME.search(source.path.name)
    core = f"Core {named[1] if named else len(stamps.parts)}"
    codes = {name: str(code) for code, name in FRAMEWORK.items()}
    for batch in table.batches():
        names = batch[plain(_ID)]
        ids = table.numbers(names.str.to_uppercase().replace_strict(codes, default=names))
        cycles = table.numbers(batch[plain(_CYCLE)])
        if (cycles < 0).any():
            raise TraceError(f"{source.path} has a negative cycle count.")
        part = pl.DataFrame({"id": ids, "cycle": cycles}).with_columns(core=pl.lit(core))
        if plain(_PC) in batch.columns:
            part = part.with_columns(pc=batch[plain(_PC)].cast(pl.UInt64, strict=False))
        whole = part.drop_nulls(["id", "cycle"])
        stamps.damaged += len(part) - len(whole)
        stamps.add(whole)
