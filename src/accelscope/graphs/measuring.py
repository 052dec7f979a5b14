"""Runs a model again and again, and makes a trace of the runs."""

import os
from collections.abc import Iterator
from typing import NamedTuple

import polars as pl

from accelscope.backends.intel_npu.words import ENGINES, LAYER_STREAM
from accelscope.graphs.profiler import GraphProfiler, Query
from accelscope.graphs.protocol import Arrays
from accelscope.trace.data import TraceData
from accelscope.trace.kinds import Kind, Role
from accelscope.trace.metadata import Device, Metadata, Track
from accelscope.trace.parts import typed
from accelscope.trace.schema import COLUMNS

# Runs follow each other with no pause, this many at a time, and are read afterwards.
_MOST_SLOTS = 1000
_STREAMS = {name: number for number, name in ENGINES.items()}


class _Measured(NamedTuple):
    start_ns: int
    duration_ns: int
    layers: pl.DataFrame
    tasks: pl.DataFrame


def measure(profiler: GraphProfiler, inputs: Arrays, *, runs: int, warm_up: int) -> TraceData:
    """Each run is a step, whose number its layers and tasks have. Warm-up is left out."""
    measured = list(_runs(profiler, inputs, runs, warm_up))
    steps = pl.DataFrame([each[:2] for each in measured], ["start_ns", "duration_ns"], orient="row")
    steps = steps.with_columns(step=pl.int_range(pl.len()))
    host = steps.with_columns(name=pl.lit("inference"), tid=os.getpid())
    layers = _of_runs([each.layers for each in measured], steps)
    tasks = _of_runs([each.tasks for each in measured], steps)
    parts = [
        host.with_columns(kind=pl.lit(Kind.MARKER.value), role=pl.lit(Role.STEP.value)),
        layers.with_columns(kind=pl.lit(Kind.LAYER.value), stream=LAYER_STREAM),
    ]
    if len(tasks):
        parts.append(_as_work(tasks))
    events = pl.concat(map(typed, parts), how="diagonal")
    events = events.with_columns(pid=os.getpid(), backend=pl.lit(profiler.properties["engine"]))
    filled = [it.name for it in events if it.name in COLUMNS and it.null_count() < len(it)]
    return TraceData(
        typed(events.select(filled)).lazy(), _metadata(profiler, has_tasks=len(tasks) > 0)
    )


def _runs(profiler: GraphProfiler, inputs: Arrays, runs: int, warm_up: int) -> Iterator[_Measured]:
    with profiler.pool(min(runs, _MOST_SLOTS)) as pool:
        for _ in range(warm_up):
            pool.query(0).run(inputs)
        for done in range(0, runs, len(pool)):
            queries = [pool.query(index) for index in range(min(len(pool), runs - done))]
            for query in queries:
                query.run(inputs)
            yield from map(_read, queries)


def _read(query: Query) -> _Measured:
    return _Measured(query.start_ns, query.duration_ns, query.layers(), query.tasks())


def _of_runs(tables: list[pl.DataFrame], steps: pl.DataFrame) -> pl.DataFrame:
    counts = pl.Series([len(table) for table in tables])
    owners = steps.filter(counts > 0).select(
        pl.all().repeat_by(counts.filter(counts > 0)).explode()
    )
    return pl.concat(tables).with_columns(
        owners["step"], pl.col("start_ns") + owners["start_ns"], device=0
    )


def _as_work(tasks: pl.DataFrame) -> pl.DataFrame:
    stream = pl.col("engine").replace_strict(_STREAMS, default=None)
    kind = (
        pl.when(stream.is_null()).then(pl.lit(Kind.OTHER.value)).otherwise(pl.lit(Kind.TASK.value))
    )
    role = pl.when(pl.col("engine") == "DMA").then(pl.lit(Role.COPY.value))
    return tasks.with_columns(kind=kind, role=role, stream=stream)


def _metadata(profiler: GraphProfiler, *, has_tasks: bool) -> Metadata:
    facts = profiler.properties
    device = Device(
        0, facts["device_name"], backend=facts["engine"], properties={"version": facts["version"]}
    )
    streams = {LAYER_STREAM: "Layers", **(ENGINES if has_tasks else {})}
    return Metadata(
        program=facts["model"],
        producer="accelscope layers",
        devices=[device],
        tracks=[Track("stream", number, name) for number, name in streams.items()],
        notes=list(profiler.notes),
    )
