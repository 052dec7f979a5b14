"""Turns the probe's records into events."""

from collections import Counter

import numpy as np
import polars as pl
from numpy.typing import NDArray

from accelscope.backends.intel_npu import layout
from accelscope.backends.intel_npu.names import is_variant
from accelscope.backends.intel_npu.rows import STATUS, chief_engine, layer_numbers, task_numbers
from accelscope.backends.intel_npu.table import FUNCTIONS
from accelscope.backends.intel_npu.words import ENGINES, LAYER_STREAM
from accelscope.backends.kit.decoding import Process, events, known, view
from accelscope.backends.kit.records import HAS_USER_ID, CommonRecords
from accelscope.backends.ze.results import result_name
from accelscope.spool.files import Rows
from accelscope.trace.health import Health
from accelscope.trace.kinds import Kind, Role
from accelscope.trace.schema import KIND, LABEL, ROLE

_COMMON = CommonRecords(FUNCTIONS, result_name)
_IDS = ("layer_id", "fused_layer_id", "task_id", "parent_layer_id")


def decode(stream: str, rows: Rows, process: Process) -> pl.DataFrame:
    if stream == "task":
        return _tasks(view(rows, layout.TASK_ROW), process)
    if stream == "layer":
        return _layers(view(rows, layout.LAYER_ROW), process)
    if stream == "run":
        return _runs_without_tasks(view(rows, layout.RUN), process)
    return _COMMON.decode(stream, rows, process)


def finish(events: pl.LazyFrame, health: Counter[str]) -> pl.LazyFrame:
    """Rows count from their submission. A run that was queued behind another moves to its end."""
    if "serial" not in events.collect_schema():
        return events
    submitted, span = pl.col("submitted"), pl.col("span")
    end = pl.col("start_ns") + pl.col("duration_ns")
    before = span.cum_sum() - span
    in_turn = (submitted - before).cum_max() + before
    # No run ends after the wait for it.
    start = pl.min_horizontal(in_turn, pl.col("waited") - span)
    delays = (
        events.filter(kind=Kind.TASK.value)
        .drop_nulls("serial")
        .group_by("serial")
        .agg(pl.col("submitted", "waited").first(), span=end.max() - submitted.first())
        .sort("submitted", "serial")
        .select("serial", delay=start - submitted)
        .filter(pl.col("delay") > 0)
        .collect()
    )
    if delays.is_empty():
        return events
    delay = pl.col("serial").replace_strict(delays["serial"], delays["delay"], default=0)
    return events.with_columns(pl.col("start_ns") + delay.fill_null(0))


def _launched(records: NDArray[np.void]) -> dict[str, pl.Series | NDArray[np.integer]]:
    return {
        "device": np.zeros(len(records), np.int64),
        "correlation": records["correlation"],
        "user_id": known(records["user_id"], records["flags"] & HAS_USER_ID),
    }


def _runs_without_tasks(records: NDArray[np.void], process: Process) -> pl.DataFrame:
    """One that is still open was never waited for. It counts as unfinished, and has its start."""
    is_open = records["waited"] == 0
    process.health[Health.UNTIMED] += int((~is_open).sum())
    found = events(Kind.TASK, start_ns=known(records["submitted"], is_open), **_launched(records))
    return found.with_columns(name=pl.lit("inference", LABEL))


def _layers(records: NDArray[np.void], process: Process) -> pl.DataFrame:
    found = _events(Kind.LAYER, records, layer_numbers(records), process)
    return found.with_columns(
        chief_engine(), status=pl.lit(STATUS, LABEL), stream=pl.lit(LAYER_STREAM, pl.Int64)
    )


def _tasks(records: NDArray[np.void], process: Process) -> pl.DataFrame:
    engine = records["exec_type"].astype(np.int64)
    found = _events(Kind.TASK, records, task_numbers(records), process)
    names = found.select(pl.col("name").unique())
    variants = names.filter(names.cast(pl.String).select(is_variant()).to_series())["name"]
    has_engine = pl.Series((engine >= min(ENGINES)) & (engine <= max(ENGINES)))
    is_work = has_engine & ~found["name"].is_in(variants.implode()).fill_null(False)
    return found.with_columns(
        kind=pl.Series([Kind.OTHER.value, Kind.TASK.value], dtype=KIND).gather(
            is_work.cast(pl.UInt32)
        ),
        role=pl.when(pl.col("engine") == "DMA").then(pl.lit(Role.COPY.value, ROLE)),
        stream=known(engine, engine),
    )


def _events(
    kind: Kind, records: NDArray[np.void], numbers: dict[str, pl.Series], process: Process
) -> pl.DataFrame:
    found = events(
        kind,
        layer_type=process.texts.column(records["layer_type"], lambda text: text or None),
        **{name: records[name] for name in ("submitted", "waited", "serial")},
        **_launched(records),
        **numbers,
    ).with_columns(
        pl.col("start_ns") + pl.col("submitted"), name=process.texts.column(records["name"])
    )
    if ids := [name for name in _IDS if name in found.columns]:
        return found.with_columns(args=pl.struct(ids).struct.json_encode()).drop(ids)
    return found
