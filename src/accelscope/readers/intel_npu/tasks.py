"""What the rows of an Intel NPU profile mean, in either of its formats."""

import polars as pl

from accelscope.backends.intel_npu.names import is_variant, type_in_name
from accelscope.backends.intel_npu.words import BACKEND
from accelscope.readers.columns import first_of
from accelscope.trace.data import TraceData
from accelscope.trace.kinds import Kind, Role
from accelscope.trace.metadata import Device, Metadata, Track


def classified(rows: pl.DataFrame) -> pl.DataFrame:
    """From `name`, `engine`, `layer_type`, `is_layer`, and `is_variant` where the file says so."""
    kind = first_of(
        (pl.col("is_layer"), Kind.LAYER),
        (pl.col("is_variant") | is_variant() | pl.col("engine").is_null(), Kind.OTHER),
    )
    return rows.with_columns(
        kind=kind.fill_null(Kind.TASK.value),
        role=first_of((pl.col("engine") == "DMA", Role.COPY)),
        layer_type=pl.coalesce("layer_type", type_in_name()),
        device=0,
        backend=pl.lit(BACKEND),
    ).drop("is_layer", "is_variant")


def with_streams(rows: pl.DataFrame, metadata: Metadata) -> pl.DataFrame:
    """A named stream for each `lane`, such as a cluster's DPU."""
    lanes = rows["lane"].drop_nulls().unique().sort()
    streams = {lane: -1 - index for index, lane in enumerate(lanes)}
    metadata.tracks += [Track("stream", number, lane) for lane, number in streams.items()]
    stream = pl.col("lane").replace_strict(streams, default=None, return_dtype=pl.Int64)
    return rows.with_columns(stream=stream).drop("lane")


def describe(metadata: Metadata) -> None:
    metadata.producer = "Intel NPU profiler"
    metadata.devices = [Device(0, "Intel NPU", backend=BACKEND)]


def same_inference(first: TraceData, second: TraceData) -> bool:
    """Whether both have the same tasks, to within the text format's precision."""
    one, other = (
        trace.of_kind(Kind.TASK)
        .filter(pl.col("engine") != "M2I")
        .select(pl.col("start_ns", "duration_ns").sort())
        .collect()
        for trace in (first, second)
    )
    if len(one) != len(other) or one.is_empty():
        return False
    # The text has two decimals of a single-precision number of microseconds.
    return all(
        ((a - b).abs() <= 10 + a // (1 << 22)).all() for a, b in zip(one, other, strict=True)
    )
