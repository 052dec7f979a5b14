"""Ranks by steps. Where steps outnumber columns, a cell is the step with the largest value."""

import numpy as np
import polars as pl

from accelscope.analysis.steps import steps
from accelscope.viewer.scene import Json, Scene

_MOST_CELLS = 50_000
_MOST_COLUMNS = 400
_NO_MEASURES = ["start_ns", "difference_ns"]


def heat(scene: Scene, measure: str) -> Json:
    table = steps(scene.trace)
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
