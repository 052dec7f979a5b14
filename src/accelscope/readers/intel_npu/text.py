"""The text report: a line for each task, one for each layer, and a last one of totals."""

from functools import partial
from typing import NamedTuple

import polars as pl

from accelscope.backends.intel_npu.names import layer_of_task
from accelscope.readers.ahead import map_ahead
from accelscope.readers.columns import US, args_json, decimal_ns
from accelscope.readers.intel_npu.tasks import classified, describe, with_streams
from accelscope.readers.lines import blocks_of_lines, lines_of
from accelscope.readers.protocol import Wanted
from accelscope.readers.source import Source
from accelscope.trace.data import TraceData
from accelscope.trace.health import Health
from accelscope.trace.metadata import Metadata
from accelscope.trace.parts import typed

# Each field, and the text before it. Older reports have no type, and only SW tasks have cycles.
_TASK = {"engine": "Task(", "name": "):", "duration": "Time(us):", "start": "Start(us):"}
_LAYER = {"name": "Layer:", "dpu": " DPU:", "sw": "SW:", "dma": "DMA:", "start": "Start:"}
_START = pl.col("start_ns")


class _Block(NamedTuple):
    tasks: pl.DataFrame
    layers: pl.DataFrame
    # The end of each layer's last task.
    ends: pl.DataFrame
    unread: int
    has_totals: bool


def read(source: Source, wanted: Wanted) -> TraceData | None:
    blocks = list(map_ahead(partial(_parse, wanted), blocks_of_lines(source, b"us")))
    source.cut_off |= not any(block.has_totals for block in blocks)
    # The text has no layer's duration. The profiler defines it as up to its last task's end.
    ends = pl.concat(block.ends for block in blocks).group_by("name").max()
    layers = pl.concat(block.layers for block in blocks).join(ends, on="name", how="left")
    lasted = pl.when(pl.col("end") >= _START).then(pl.col("end") - _START)
    layers = _finished(layers.with_columns(duration_ns=lasted).drop("end"), is_layer=True)
    rows = pl.concat([*(block.tasks for block in blocks), layers], how="diagonal")
    if rows.is_empty():
        return None
    metadata = Metadata()
    metadata.health[Health.DROPPED] = sum(block.unread for block in blocks)
    metadata.health[Health.UNTIMED] = rows["duration_ns"].null_count()
    describe(metadata)
    return TraceData(typed(with_streams(rows, metadata)).lazy(), metadata)


def _parse(wanted: Wanted, block: bytes) -> _Block:
    lines = lines_of(block)
    task_fields, layer_fields = _fields(lines, _TASK), _fields(lines, _LAYER)
    tasks, layers = _tasks(task_fields, wanted), _layers(layer_fields, wanted)
    ends = tasks.group_by(layer_of_task()).agg(end=(_START + pl.col("duration_ns")).max())
    unread = len(task_fields) + len(layer_fields) - len(tasks) - len(layers)
    tasks = _finished(tasks, is_layer=False)
    return _Block(tasks, layers, ends, unread, lines.str.starts_with("Total time:").any())


def _finished(rows: pl.DataFrame, *, is_layer: bool) -> pl.DataFrame:
    absent = pl.lit(None, pl.String).alias("engine" if is_layer else "layer_type")
    return typed(classified(rows.with_columns(absent, is_layer=is_layer, is_variant=False)))


def _fields(lines: pl.Series, labels: dict[str, str]) -> pl.DataFrame:
    """The lines that begin with the first label, cut at each. That is far faster than a pattern."""
    first, *further = labels.values()
    rest = lines.filter(lines.str.starts_with(first)).str.slice(len(first))
    fields = []
    for label in further:
        field, rest = rest.str.splitn(label, 2).struct.unnest()
        fields.append(field)
    columns = zip(labels, [*fields, rest], strict=True)
    return pl.DataFrame({name: text.str.strip_chars() for name, text in columns})


def _tasks(fields: pl.DataFrame, wanted: Wanted) -> pl.DataFrame:
    duration = pl.col("duration").str.splitn("Cycles:", 2).struct
    counts = duration[1].str.strip_chars(" )").str.splitn("(", 2).struct
    cycles = {"Active cycles": counts[0], "Stall cycles": counts[1]}
    cluster = pl.col("name").str.splitn("/cluster_", 2).struct[1].str.splitn("/", 2).struct[0]
    lane = pl.format("Cluster ({}) {}", cluster.cast(pl.UInt8, strict=False), "engine")
    tasks = fields.lazy().select(
        *("name", "engine", args_json(cycles if wanted.args else {})),
        start_ns=decimal_ns(pl.col("start"), US),
        duration_ns=decimal_ns(duration[0], US),
        lane=pl.coalesce(lane, "engine"),
    )
    return tasks.filter(_START.is_not_null(), pl.col("duration_ns") >= 0).collect()


def _layers(fields: pl.DataFrame, wanted: Wanted) -> pl.DataFrame:
    named = pl.col("name").str.splitn(" Type:", 2).struct
    sums = {f"{engine}_ns": decimal_ns(pl.col(engine), US) for engine in ("dpu", "sw", "dma")}
    layers = fields.select(
        args_json(sums if wanted.args else {}),
        name=named[0].str.strip_chars(),
        layer_type=named[1].str.strip_chars(),
        start_ns=decimal_ns(pl.col("start"), US),
        lane=pl.lit("Layers"),
    )
    return layers.drop_nulls("start_ns")
