"""A run reduced to the time, work and idle causes of its average step."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from accelscope.analysis.arrays import Array, sum_by
from accelscope.analysis.attribution import by_operator
from accelscope.analysis.idle import by_cause, explained_gaps
from accelscope.analysis.layers import layer_rows, run_times
from accelscope.analysis.pace import pace
from accelscope.analysis.phases import PHASES, has_phases, phase_spans
from accelscope.analysis.selectors import IS_COPY, IS_KERNEL, IS_WORK
from accelscope.analysis.stepping import SLOW, stepping
from accelscope.analysis.steps import IS_SETTLED
from accelscope.analysis.timeline import timeline
from accelscope.trace.data import TraceData

LAYERS, HOST = "layers", "phases"
KEYS = {
    "kernels": ["name"],
    "copies": ["name"],
    "operators": ["name", "shapes"],
    "idle": ["cause"],
}
# A run of a model is slow if it lies this many median deviations above the median.
_SLOW_DEVIATIONS = 5
_TOGETHER = pl.col("repetitions").fill_null(1)


@dataclass
class _Sample:
    """Rows of work, and how many steps they make."""

    rows: slice | Array
    units: int


@dataclass
class Run:
    """One side of a comparison. Its tables have the `ns` and the `count` of one step."""

    # Where the steps come from: markers, repetition, a model's runs (layers), PyTorch on a CPU
    # (phases), or None if the whole run stands for one.
    source: str | None
    steps: int
    step_ns: float
    # The standard deviation from step to step.
    spread_ns: float | None
    devices: list[str]
    tables: dict[str, pl.DataFrame]


def readings_of(trace: TraceData) -> list[Run]:
    """The run by its steps, if it has any; and unless they are marked, as a whole."""
    leader = pace(trace)
    if leader is None:
        return [run] if (run := by_layers(trace) or by_steps(trace, IS_SETTLED)) else []
    line, stepped = timeline(trace), by_steps(trace, IS_SETTLED)
    readings = [stepped] if stepped else []
    if leader.span_ns and not (stepped and stepped.source == "markers"):
        whole = _Sample(slice(None), line.sites.filter(IS_WORK)["process"].n_unique())
        readings.append(_run(trace, None, np.array([leader.span_ns]), whole, whole))
    return readings


def by_steps(trace: TraceData, chosen: pl.Expr) -> Run | None:
    """The average of the chosen steps."""
    leader = pace(trace)
    if leader is None:
        return _on_host(trace, chosen)
    own = leader.steps.filter(chosen)
    if not (own["launched"].sum() and own["duration_ns"].sum()):
        return None
    times = own.select(pl.col("duration_ns") / _TOGETHER).to_series().to_numpy()
    source = "markers" if own["repetitions"].is_null().all() else "repetition"
    # No gap is seen before a run's first work, so where steps are alike, the others stand for it.
    alike = (chosen.sum() > 1) & ~(chosen & (pl.col("phase") == SLOW)).any()
    with_gaps = chosen & ~(pl.col("process").is_first_distinct() & alike.over("process"))
    return _run(trace, source, times, _sample(trace, chosen), _sample(trace, with_gaps))


def by_layers(trace: TraceData, *, steady: bool = False) -> Run | None:
    """The average run of a model whose layers are all that the trace has. They stand as kernels."""
    runs, time = run_times(trace), pl.col("duration_ns")
    if steady:
        above = time - time.median()
        runs = runs.filter(above <= _SLOW_DEVIATIONS * above.abs().median())
    if not runs["duration_ns"].sum():
        return None
    rows = layer_rows(trace).join(runs, on="run", how="semi").filter(time > 0)
    layers = rows.group_by("name").agg(ns=time.sum() / len(runs), count=pl.len() / len(runs))
    mean, spread = runs.select(mean=time.mean(), spread=time.std()).row(0)
    devices = sorted({device.name for device in trace.devices if device.name})
    return Run(LAYERS, len(runs), mean, spread, devices, _only("kernels", layers))


def _on_host(trace: TraceData, chosen: pl.Expr) -> Run | None:
    """PyTorch's steps on a CPU. Its phases stand as operators."""
    steps = stepping(trace).table.filter(chosen)
    if not (has_phases(trace) and steps["duration_ns"].sum()):
        return None
    spans = phase_spans(trace).filter("in_step")
    spans = spans.join(steps, on=["family", "step_start"], how="semi")
    table = spans.group_by(name=pl.col("role").replace_strict(PHASES)).agg(
        shapes=pl.lit(None, pl.String),
        ns=pl.col("own_ns").sum() / len(steps),
        count=pl.len() / len(steps),
    )
    time = pl.col("duration_ns")
    mean, spread = steps.select(mean=time.mean(), spread=time.std()).row(0)
    return Run(HOST, len(steps), mean, spread, [], _only("operators", table))


def _only(name: str, table: pl.DataFrame) -> dict[str, pl.DataFrame]:
    empty = {
        each: pl.DataFrame(schema=dict.fromkeys(keys, str) | {"ns": float, "count": float})
        for each, keys in KEYS.items()
    }
    return empty | {name: table}


def _sample(trace: TraceData, chosen: pl.Expr) -> _Sample:
    steps = stepping(trace)
    is_chosen = np.append(steps.table.select(chosen).to_series(), False)
    units = steps.table.filter(chosen).select(_TOGETHER.sum()).item()
    return _Sample(np.flatnonzero(is_chosen[steps.step_of]), units)


def _run(trace: TraceData, source: str | None, times: Array, busy: _Sample, idle: _Sample) -> Run:
    rows = busy.rows
    line, gaps = timeline(trace), explained_gaps(trace)
    site, sites = line.work.site[rows], len(line.sites)
    work = line.sites.with_columns(
        ns=sum_by(site, line.work.durations(rows), sites), count=sum_by(site, 1, sites)
    ).filter(pl.col("count") > 0)
    causes = by_cause(line, gaps.causes(idle.rows))
    tables = {
        "kernels": work.filter(IS_KERNEL | (pl.col("kind") == "task")),
        "copies": work.filter(IS_COPY & (pl.col("kind") != "task")),
        "operators": by_operator(line, rows).with_columns(
            pl.col("count").fill_null(pl.col("launched")), ns="device_ns"
        ),
        "idle": causes.rename({"idle_ns": "ns"}),
    }
    per_step = {
        name: table.group_by(pl.col(KEYS[name]).cast(pl.String)).agg(
            pl.col("ns", "count").sum() / (idle if name == "idle" else busy).units
        )
        for name, table in tables.items()
    }
    spread = float(times.std(ddof=1)) if len(times) > 1 else None
    devices = sorted({device.name for device in line.devices if device.name})
    return Run(source, len(times), float(times.mean()), spread, devices, per_step)
