"""What the driver's layers and tasks mean, whether a query, the probe or a file gave them.

A task is named `<layer>?t_<type>/.../cluster_N`. Before 2024 it had only its layer's name.
"""

import numpy as np
import polars as pl
from numpy.typing import NDArray

from accelscope.backends.decoding import known
from accelscope.backends.intel_npu.words import ENGINES
from accelscope.spool.texts import per_distinct

_NAME = pl.col("name")
# The compiler counts from 0, and so sends 2 where the header has 3. It sends no other layers.
EXECUTED = "executed"


def layer_of_task() -> pl.Expr:
    return _NAME.str.strip_suffix("?" + _NAME.str.split("?").list.last())


def type_in_name() -> pl.Expr:
    return _NAME.str.splitn("?t_", 2).struct[1].str.splitn("/", 2).struct[0]


def is_variant() -> pl.Expr:
    """A DPU task's variants lie inside its own row, so as work they would count twice."""
    return _NAME.str.contains(r"\?[^?]*/variant_[0-9]+$")


def layer_numbers(rows: NDArray[np.void]) -> dict[str, pl.Series]:
    sums = {name: _column(rows[name]) for name in ("dpu_ns", "sw_ns", "dma_ns")}
    return _times(rows) | sums | _ids(rows, "layer_id", "fused_layer_id")


def task_numbers(rows: NDArray[np.void]) -> dict[str, pl.Series]:
    engine = per_distinct(
        rows["exec_type"], lambda code: ENGINES.get(code, f"engine {code}" if code else None)
    )
    cycles = {
        name: _column(rows[name].astype(np.int64)) for name in ("active_cycles", "stall_cycles")
    }
    return {"engine": engine} | _times(rows) | cycles | _ids(rows, "task_id", "parent_layer_id")


def _column(values: NDArray[np.integer]) -> pl.Series:
    return pl.Series(np.ascontiguousarray(values))


def _times(rows: NDArray[np.void]) -> dict[str, pl.Series]:
    """The start counts from about that of the inference."""
    return {"start_ns": _column(rows["start_time_ns"]), "duration_ns": _column(rows["duration_ns"])}


def _ids(rows: NDArray[np.void], *names: str) -> dict[str, pl.Series]:
    """An id that was never set is all ones."""
    return {name: known(rows[name], rows[name] != np.iinfo(rows[name].dtype).max) for name in names}
