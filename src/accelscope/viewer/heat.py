"""Ranks by steps. Where steps outnumber columns, a cell is the step with the largest value."""

import numpy as np
import polars as pl

from accelscope.analysis.job.digest import job_of, ranks_of
from accelscope.analysis.job.waiting import waits
from accelscope.analysis.steps import steps
from accelscope.trace.data import TraceData
from accelscope.viewer.scene import Json, Scene

_MOST_CELLS = 50_000
_MOST_COLUMNS = 400
_WAITS = ["delay_ns", "waiting_ns"]
_NO_MEASURES = ["start_ns", "difference_ns"]


def heat(scene: Scene, measure: str) -> Json:
    table = _with_waiting(scene.trace)
    measures = [
        name
        for name in table.columns
        if name.endswith("_ns") and name not in _NO_MEASURES and table[name].count()
    ]
    if not measures:
        return {"measures": [], "measure": "", "rows": [], "columns": [], "cells": []}
    measure = measure if measure in measures else measures[0]
    places = table.select("rank", "host", "pid").unique().sort(pl.all(), nulls_last=True)
    numbers = table["step"].drop_nulls().unique().sort()
    columns = min(len(numbers), _MOST_COLUMNS, max(_MOST_CELLS // len(places), 1))
    cells = (
        table.drop_nulls(["step", measure])
        .join(places.with_row_index("row"), on=places.columns, nulls_equal=True)
        .with_columns(column=(pl.col("step").rank("dense").cast(int) - 1) * columns // len(numbers))
        .sort(measure, "step")
        .unique(["row", "column"], keep="last")
        .select(
            "row",
            "column",
            "step",
            value=measure,
            begin=pl.col("start_ns") - scene.origin,
            length="duration_ns",
        )
    )
    firsts = -(-np.arange(columns) * len(numbers) // max(columns, 1))
    by_rank = places["rank"].drop_nulls().n_unique() == len(places)
    return {
        "measures": measures,
        "measure": measure,
        "rows": [
            {"rank": rank, "title": f"Rank {rank}" if by_rank else f"Process {pid}"}
            for rank, _, pid in places.rows()
        ],
        "columns": numbers.gather(firsts).to_list(),
        "cells": cells.rows(),
    }


def _with_waiting(trace: TraceData) -> pl.DataFrame:
    """The steps, after how long the rank kept others waiting in each, and waited itself."""
    table = steps(trace)
    if table.is_empty() or len(ranks_of(trace)) < 2:
        return table
    sums = (
        waits(job_of(trace))
        .filter(pl.col("ranks") > 1)
        .select("rank", *_WAITS, own_start_ns=pl.col("blocked_ns") + pl.col("ahead_ns"))
        .sort("own_start_ns")
        .join_asof(
            table.select("rank", "start_ns", "duration_ns").sort("start_ns"),
            left_on="own_start_ns",
            right_on="start_ns",
            by="rank",
            check_sortedness=False,
        )
        .filter(pl.col("own_start_ns") < pl.col("start_ns") + pl.col("duration_ns"))
        .group_by("rank", "start_ns")
        .agg(pl.col(_WAITS).sum())
    )
    return table.join(sums, on=["rank", "start_ns"], how="left").select(*_WAITS, *table.columns)
