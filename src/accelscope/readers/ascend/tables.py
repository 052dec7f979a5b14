"""The CSV tables: kernel_details and op_summary, and operator_memory."""

from collections.abc import Sequence
from functools import partial

import polars as pl

from accelscope.backends.ascend.collectives import collectives
from accelscope.readers.ahead import map_ahead
from accelscope.readers.ascend import paths, rows
from accelscope.readers.ascend.formats import kernel_table, memory_table
from accelscope.readers.ascend.run import Run
from accelscope.readers.columns import NS, US
from accelscope.readers.csv_table import CsvTable
from accelscope.readers.protocol import Wanted
from accelscope.readers.source import Source
from accelscope.trace.kinds import Kind
from accelscope.trace.metadata import Metadata

_UNSTATED_UNIT = "taskstarttime"
# Each column's headings, in kernel_details, in op_summary and in their older versions.
_KERNEL_HEADINGS = {
    "name": ["opname", "name"],
    "layer_type": ["optype", "type"],
    "engine": ["acceleratorcore", "tasktype"],
    "start_ns": ["starttimeus", "taskstarttimeus", _UNSTATED_UNIT],
    "duration_ns": ["taskdurationus", "durationus"],
    "device": ["deviceid"],
    "stream": ["streamid"],
    "step": ["stepid"],
    "grid_x": ["blockdim", "blocknum"],
    "shapes": ["inputshapes"],
    "dtypes": ["inputdatatypes"],
}
_WAIT = "taskwaittimeus"
_PRODUCER = "Ascend profiler"
# Sizes are whole bytes over a power of two, so this many decimals round back to them.
_SIZE_DECIMALS = 7


def read_kernels(sources: Sequence[Source], wanted: Wanted) -> Run:
    run = Run(Metadata(producer=_PRODUCER))
    for table in filter(None, map(kernel_table, sources)):
        headings = _headings(table)
        others = {key: name for key, name in table.columns.items() if key not in headings.values()}
        others = others if wanted.args else {}
        keys = [*headings.values(), *([_WAIT] if headings["start_ns"] == _UNSTATED_UNIT else [])]
        convert = partial(_kernels, table, headings, others)
        for kernels in map_ahead(convert, table.batches(keys, verbatim=others)):
            is_whole = (pl.col("kind") == Kind.COLLECTIVE) & pl.col("stream").is_null()
            run.add(collectives(kernels.filter(is_whole)))
            run.add(kernels.filter(~is_whole))
    return run


def _headings(table: CsvTable) -> dict[str, str]:
    found = {
        column: next((key for key in keys if key in table.columns), "")
        for column, keys in _KERNEL_HEADINGS.items()
    }
    return {column: key for column, key in found.items() if key}


def _kernels(
    table: CsvTable, headings: dict[str, str], others: dict[str, str], batch: pl.DataFrame
) -> pl.DataFrame:
    """`others` are the columns that go into `args`, and their headings as written."""

    def numbers(column: str, unit: int = NS) -> pl.Series:
        if column not in headings:
            return pl.repeat(None, len(batch), dtype=pl.Int64, eager=True)
        text = batch[headings[column]]
        return table.numbers(text.set(text == "N/A", None), unit)

    def text(column: str) -> pl.Expr:
        return rows.available(pl.col(headings[column]) if column in headings else pl.lit("N/A"))

    durations = numbers("duration_ns", US)
    starts = numbers("start_ns", US)
    if headings["start_ns"] == _UNSTATED_UNIT and _WAIT in batch.columns:
        starts = _in_unstated_unit(starts, durations, table.numbers(batch[_WAIT], US))
    texts = {name: text(name) for name in ["layer_type", "engine", "shapes", "dtypes"]}
    kernels = batch.select(name=headings["name"], **texts).with_columns(
        start_ns=starts,
        duration_ns=durations.set(durations < 0, None),
        device=numbers("device").fill_null(paths.device_in(table.source.path) or 0),
        **{name: numbers(name) for name in ["stream", "step", "grid_x"]},
    )
    kernels = kernels.with_columns(
        *rows.inputs(kernels["shapes"], kernels["dtypes"]),
        rows.known_id(pl.col("stream")),
        pl.when(pl.col("grid_x") > 0).then("grid_x"),
    )
    if others:
        said = pl.struct(pl.col(key).alias(name) for key, name in others.items())
        kernels = kernels.with_columns(batch.select(args=said.struct.json_encode()))
    # Such as a row of units below the header.
    says_nothing = pl.all_horizontal(pl.col("name", "start_ns", "duration_ns").is_null())
    return rows.tasks(kernels.filter(~says_nothing))


def _in_unstated_unit(starts: pl.Series, durations: pl.Series, waits: pl.Series) -> pl.Series:
    """Old tables give starts in nano- or microseconds. The waits between tasks tell which."""
    stated = durations.shift() + waits
    ratios = (starts.diff() / stated).filter(stated > 0)
    return starts // 1000 if (ratios > 30).sum() * 2 > len(ratios) else starts


def read_memory(sources: Sequence[Source], wanted: Wanted) -> Run:
    run = Run(Metadata(producer=_PRODUCER))
    count = 0
    for table in filter(None, map(memory_table, sources)):
        for batch in table.batches():
            # The table has no addresses, so a row's number pairs its allocation and release.
            blocks = _blocks(table, batch).with_row_index("address", offset=count + 1)
            run.add(rows.blocks_of_memory(blocks))
            count += len(batch)
    return run


def _blocks(table: CsvTable, batch: pl.DataFrame) -> pl.DataFrame:
    def size(key: str, unit: int) -> pl.Expr:
        if key not in batch.columns:
            return pl.lit(None, pl.Int64)
        scaled: pl.Expr = pl.lit(table.numbers(batch[key], _SIZE_DECIMALS).cast(pl.Int128)) * unit
        rounded: pl.Expr = (scaled + 10**_SIZE_DECIMALS // 2) // 10**_SIZE_DECIMALS
        return rounded.cast(pl.Int64, strict=False)

    place = pl.col("devicetype") if "devicetype" in batch.columns else pl.lit("NPU:0")
    return batch.select(
        "name",
        bytes=size("sizekb", 1 << 10).abs(),
        device=place.str.extract(r"(\d{1,4})").cast(pl.Int64).fill_null(0),
        allocate_ns=table.numbers(batch["allocationtimeus"], US),
        free_ns=table.numbers(batch["releasetimeus"], US),
        allocate_total=size("allocationtotalallocatedmb", 1 << 20),
        free_total=size("releasetotalallocatedmb", 1 << 20),
    )
