"""The numbers in the driver's layers and tasks, as columns."""

import numpy as np
import polars as pl
from numpy.typing import NDArray

from accelscope.backends.intel_npu.words import ENGINES
from accelscope.backends.kit.decoding import known
from accelscope.spool.texts import per_distinct
from accelscope.trace.kinds import LayerStatus
from accelscope.trace.schema import LABEL

# The compiler counts from 0, and so sends 2 where the header has 3. It sends no other layers.
STATUS = LayerStatus.EXECUTED.value


def chief_engine() -> pl.Expr:
    """The engine on which a layer's tasks spend the most time."""
    most = pl.max_horizontal("dpu_ns", "sw_ns", "dma_ns")
    engines = (
        pl.when(most > 0, pl.col(f"{name.lower()}_ns") == most).then(pl.lit(name, LABEL))
        for name in ("DPU", "SW", "DMA")
    )
    return pl.coalesce(engines).alias("engine")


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
