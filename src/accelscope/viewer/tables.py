"""The analyses' tables, sorted here and sent a page at a time."""

from collections.abc import Callable
from dataclasses import dataclass

import polars as pl

from accelscope.analysis.attribution import FRAME
from accelscope.analysis.selectors import (
    IS_CALL,
    IS_INFERRED_STEP,
    IS_KERNEL,
    IS_MARKER,
    IS_OPERATOR,
    IS_WORK,
    of_kind,
)
from accelscope.analysis.tables import TABLES
from accelscope.analysis.timeline import Timeline, timeline
from accelscope.render.output import records
from accelscope.trace.data import TraceData
from accelscope.trace.kinds import Kind
from accelscope.viewer import histograms
from accelscope.viewer.scene import Json, label
from accelscope.wording.names import short_shapes

_IS_TASK = of_kind(Kind.TASK)
_HAS_RANKS = pl.col("rank").drop_nulls().n_unique() > 1
_MOMENTS = ["peak_at_ns"]
_LONGEST = 1000
_PLACES = ["host", "rank", "pid", "device"]


@dataclass(frozen=True)
class Tab:
    title: str
    # Whether a trace's sites give it anything to show.
    applies: pl.Expr
    spread: Callable[[Timeline], pl.DataFrame] | None = None


TABS = {
    "kernels": Tab(
        "Kernels",
        IS_KERNEL.any(),
        lambda line: histograms.of_events(line, line.work, IS_KERNEL, ["name"]),
    ),
    "tasks": Tab(
        "Tasks",
        _IS_TASK.any(),
        lambda line: histograms.of_events(line, line.work, _IS_TASK, ["name", "engine"]),
    ),
    "layers": Tab("Layers", of_kind(Kind.LAYER).any()),
    "operators": Tab(
        "Operators",
        IS_OPERATOR.any() & IS_WORK.any(),
        lambda line: histograms.of_operators(line, ["name", "shapes", "dtypes"]),
    ),
    "host_operators": Tab(
        "Operators on the host",
        IS_OPERATOR.any(),
        lambda line: histograms.of_events(line, line.host, IS_OPERATOR, ["name"]),
    ),
    "calls": Tab(
        "Calls",
        IS_CALL.any(),
        lambda line: histograms.of_events(line, line.host, IS_CALL, ["name"]),
    ),
    "copies": Tab("Copies", of_kind(Kind.MEMCPY, Kind.MEMSET).any()),
    "markers": Tab("Markers", IS_MARKER.any()),
    "idle": Tab("Idle time", IS_WORK.any()),
    "memory": Tab("Memory", of_kind(Kind.MEMORY).any()),
    "lines": Tab("Lines", FRAME.is_not_null().any() & IS_WORK.any()),
    "phases": Tab("Phases", IS_INFERRED_STEP.any()),
    "rank_waits": Tab("Ranks", _HAS_RANKS),
    "bandwidths": Tab("Bandwidth", _HAS_RANKS),
}


def tabs(trace: TraceData) -> list[tuple[str, str]]:
    applies = timeline(trace).sites.select(**{name: tab.applies for name, tab in TABS.items()})
    return [(name, tab.title) for name, tab in TABS.items() if applies[name][0]]


def whole_table(trace: TraceData, name: str) -> pl.DataFrame:
    """With histograms, and without the columns that tell no rows apart."""
    table = TABLES[name](trace)
    if spread := TABS[name].spread:
        found = spread(timeline(trace))
        keys = found.columns[:-1]
        table = table.join(found, on=keys, how="left", nulls_equal=True, maintain_order="left")
    return table.drop(
        column.name
        for column in table
        if not column.count()
        or column.name in _MOMENTS
        or (column.name in _PLACES and column.n_unique() == 1)
    )


def page(name: str, table: pl.DataFrame, sort: str, descending: bool, count: int) -> Json:
    if sort in table.columns:
        table = table.sort(sort, descending=descending, nulls_last=True, maintain_order=True)
    rows = records(table.head(count))
    for row in rows:
        row |= {key: value[:_LONGEST] for key, value in row.items() if isinstance(value, str)}
        row |= {"label": label(row["name"], name == "kernels")} if "name" in row else {}
        row |= {"shapes": short_shapes(row["shapes"])} if "shapes" in row else {}
    columns = [{"name": column.name, "isText": column.dtype == pl.String} for column in table]
    return {"columns": columns, "rows": rows, "count": len(table)}
