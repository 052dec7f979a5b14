"""The host's time in each phase of a step."""

import numpy as np
import polars as pl

from accelscope.analysis.attribution import FRAME
from accelscope.analysis.caching import once_per_trace
from accelscope.analysis.causes import Cause
from accelscope.analysis.places import PROCESS
from accelscope.analysis.selectors import IS_INFERRED_STEP, IS_MARKER, has_role
from accelscope.analysis.stepping import stepping
from accelscope.analysis.steps import IS_SETTLED
from accelscope.analysis.timeline import timeline
from accelscope.trace.data import TraceData
from accelscope.trace.kinds import Role

PHASES = {
    Role.DATA_LOADING: Cause.DATA_LOADING.value,
    Role.FORWARD: "forward",
    Role.BACKWARD: "backward",
    Role.OPTIMIZER: "optimizer",
    Role.COMPILE: Cause.COMPILATION.value,
    Role.GARBAGE_COLLECTION: Cause.GARBAGE_COLLECTION.value,
}
OTHER = "other"
_IS_PHASE = IS_MARKER & has_role(*PHASES)
_SCHEMA = {
    **{"host": pl.String, "rank": pl.Int64, "pid": pl.Int64, "phase": pl.String},
    **{"total_ns": pl.Int64, "step_ns": pl.Int64, "share": pl.Float64, "frame": pl.String},
}


def has_phases(trace: TraceData) -> bool:
    """Other profilers mark only some, which would leave most of a step to `other`."""
    return bool(timeline(trace).flags(IS_INFERRED_STEP | has_role(Role.FORWARD)).any())


@once_per_trace
def marked_steps(trace: TraceData) -> pl.DataFrame:
    """The steps that a thread of the host marked, each with its `host_ns` and `is_settled`."""
    table = stepping(trace).table.drop_nulls("family")
    return table.select("process", "family", "step_start", "step_end", "host_ns").with_columns(
        is_settled=table.select(IS_SETTLED).to_series()
    )


@once_per_trace
def phase_spans(trace: TraceData) -> pl.DataFrame:
    """Each phase on a thread that steps, with its `own_ns`: less the phases inside it."""
    line = timeline(trace)
    spans = np.flatnonzero(line.flags(_IS_PHASE & ~pl.col("unfinished"))[line.host.site])
    own, outer = line.host.durations(spans), line.enclosing(line.parent[spans], _IS_PHASE)
    is_nested = np.isin(outer, spans)
    np.subtract.at(own, np.searchsorted(spans, outer[is_nested]), own[is_nested])
    steps = marked_steps(trace).drop("process", "host_ns").sort("step_start")
    within = pl.col("start_ns") < pl.col("step_end")
    return (
        line.describe(line.host.site[spans], "process", "family", "role", FRAME.alias("frame"))
        .with_columns(span=spans, start_ns=line.host.start[spans], own_ns=own)
        .filter(pl.col("family").is_in(steps["family"].unique().implode()))
        .sort("start_ns")
        .join_asof(
            steps, left_on="start_ns", right_on="step_start", by="family", check_sortedness=False
        )
        .with_columns(in_step=within, is_settled=within & pl.col("is_settled"))
    )


@once_per_trace
def phases(trace: TraceData) -> pl.DataFrame:
    """By process and phase: all of its time, and its mean and share in a step after warm-up."""
    if not has_phases(trace):
        return pl.DataFrame(schema=_SCHEMA)
    own, host_ns, is_settled = pl.col("own_ns"), pl.col("host_ns"), pl.col("is_settled")
    spans = phase_spans(trace)
    steps = (
        marked_steps(trace)
        .group_by("process")
        .agg(
            all_ns=host_ns.sum(), whole_ns=host_ns.filter(is_settled).sum(), steps=is_settled.sum()
        )
    )
    named = (
        spans.group_by("process", "role", "frame")
        .agg(total_ns=own.sum(), settled_ns=own.filter(is_settled).sum())
        .group_by("process", phase=pl.col("role").replace_strict(PHASES, default=OTHER))
        .agg(
            pl.col("total_ns", "settled_ns").sum(),
            pl.col("frame").sort_by("total_ns", "frame").last(),
        )
    )
    taken = spans.group_by("process").agg(
        taken_ns=own.filter("in_step").sum(), settled_ns=own.filter(is_settled).sum()
    )
    rest = (
        steps.join(taken, on="process", how="left")
        .fill_null(0)
        .select(
            "process",
            phase=pl.lit(OTHER),
            total_ns=(pl.col("all_ns") - pl.col("taken_ns")).clip(0),
            settled_ns=(pl.col("whole_ns") - pl.col("settled_ns")).clip(0),
        )
    )
    table = (
        pl.concat([named, rest], how="diagonal")
        .join(steps, on="process")
        .with_columns(
            step_ns=pl.col("settled_ns") // pl.col("steps"),
            share=(pl.col("settled_ns") / pl.col("whole_ns")).fill_nan(None),
        )
    )
    table = timeline(trace).describe(table["process"], *PROCESS).hstack(table)
    order = ["rank", "host", "pid", "step_ns", "total_ns", "phase"]
    return table.select(list(_SCHEMA)).sort(order, descending=[False] * 3 + [True, True, False])


def longest_process(trace: TraceData) -> int | None:
    """The process that spent most time in steps after warm-up."""
    if not has_phases(trace):
        return None
    times = marked_steps(trace).filter("is_settled").group_by("process").agg(pl.sum("host_ns"))
    return int(times.sort("host_ns", "process")["process"][-1]) if len(times) else None
