"""What each layer of a model costs in a run, and how that varies from run to run."""

import polars as pl

from accelscope.analysis.caching import once_per_trace
from accelscope.analysis.totals import largest_first, share
from accelscope.trace.data import TraceData
from accelscope.trace.kinds import Kind, LayerStatus, Role
from accelscope.trace.schema import as_text

_DURATION, _TOTAL = pl.col("duration_ns"), pl.col("total_ns")
_ENGINE_TIMES = ["dpu_ns", "sw_ns", "dma_ns"]
_RUN = ["host", "rank", "pid", "step", "correlation", "stream"]
_RAN = pl.col("status").is_null() | (pl.col("status") == LayerStatus.EXECUTED.value)


@once_per_trace
def layer_rows(trace: TraceData) -> pl.DataFrame:
    """Each layer's row, with the number of its `run`: its step or launch, or else its request."""
    run = pl.struct(_RUN).rle_id()
    columns = ["name", "layer_type", "engine", "status", "fused_into", "duration_ns", "step"]
    rows = trace.of_kind(Kind.LAYER).sort(_RUN)
    return as_text(rows.select(*columns, *_ENGINE_TIMES, run=run)).collect()


@once_per_trace
def run_times(trace: TraceData) -> pl.DataFrame:
    """The `duration_ns` of each `run`: that of its step if it has one, or else its layers' sum."""
    runs = layer_rows(trace).group_by("run").agg(pl.col("step").first(), in_layers=_DURATION.sum())
    steps = trace.scan().filter(role=Role.STEP.value).select("step", "duration_ns").collect()
    if steps["step"].is_unique().all() and runs["step"].is_in(steps["step"].implode()).all(
        ignore_nulls=False
    ):
        return runs.join(steps, on="step").sort("run")
    return runs.with_columns(duration_ns="in_layers").sort("run")


@once_per_trace
def layer_spread(trace: TraceData) -> pl.DataFrame:
    """The layers that ran, slowest first. One in a loop counts once a run, with all its time."""
    rows = layer_rows(trace).lazy().filter(_RAN.any().over("name"))
    times = pl.col("duration_ns", *_ENGINE_TIMES)
    described = pl.col("layer_type", "engine").drop_nulls().first()
    per_run = rows.group_by("name", "run").agg(
        described, pl.when(times.count() > 0).then(times.sum())
    )
    table = per_run.group_by("name").agg(
        described,
        count=pl.len().cast(pl.Int64),
        total_ns=_DURATION.sum(),
        mean_ns=_DURATION.mean(),
        median_ns=_DURATION.median(),
        min_ns=_DURATION.min(),
        max_ns=_DURATION.max(),
        spread_ns=_DURATION.std(),
        **{name: pl.col(name).mean() for name in _ENGINE_TIMES},
    )
    whole = pl.selectors.float().round().cast(pl.Int64)
    return largest_first(table.with_columns(whole).with_columns(share=share("total_ns")))


def layer_totals(trace: TraceData, key: str) -> pl.DataFrame:
    """Time by `layer_type` or by `engine`. `mean_ns` is that of one run."""
    table = layer_spread(trace).group_by(key).agg(_TOTAL.sum(), count=pl.len().cast(pl.Int64))
    return _in_a_run(trace, table)


def engine_totals(trace: TraceData) -> pl.DataFrame:
    """By task, where there are any: a layer may use several engines, and at once."""
    tasks = trace.of_kind(Kind.TASK).group_by("engine")
    table = tasks.agg(
        total_ns=_DURATION.sum(), count=pl.len().cast(pl.Int64) // _runs(trace)
    ).collect()
    return _in_a_run(trace, table) if len(table) else layer_totals(trace, "engine")


def layers_left_out(trace: TraceData) -> pl.DataFrame:
    """The layers that never ran, with why, and with the layer that does their work."""
    rows = layer_rows(trace).filter(~_RAN.any().over("name"))
    return (
        rows.select("name", "layer_type", "status", "fused_into")
        .unique(maintain_order=True)
        .sort("status", "name")
    )


def stalls(trace: TraceData) -> pl.DataFrame:
    """The tasks that stalled, with their cycles in one run, the most stalled first."""
    cycles = pl.col("active_cycles", "stall_cycles")
    table = trace.of_kind(Kind.TASK).group_by("name", "engine").agg(cycles.sum())
    stalled = pl.col("stall_cycles") / pl.sum_horizontal(cycles)
    table = table.filter(pl.col("stall_cycles") > 0).with_columns(
        cycles // _runs(trace), share=stalled
    )
    return largest_first(table, "stall_cycles")


def _runs(trace: TraceData) -> int:
    return max(len(run_times(trace)), 1)


def _in_a_run(trace: TraceData, table: pl.DataFrame) -> pl.DataFrame:
    return largest_first(
        table.with_columns(mean_ns=_TOTAL // _runs(trace), share=share("total_ns"))
    )
