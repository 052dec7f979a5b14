"""What an engine gives a GraphProfiler."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

import numpy as np
import polars as pl
from numpy.typing import NDArray

Arrays = dict[str, NDArray[Any]]
Shapes = Mapping[str, tuple[int, ...]]

_TIMES = dict.fromkeys(["start_ns", "duration_ns"], pl.Int64())
LAYERS: dict[str, pl.DataType] = {
    **dict.fromkeys(["name", "layer_type", "status", "engine"], pl.String()),
    **_TIMES,
    **dict.fromkeys(["dpu_ns", "sw_ns", "dma_ns", "uncertainty_ns"], pl.Int64()),
    "fused_into": pl.String(),
    **dict.fromkeys(["driver_status", "layer_id", "fused_layer_id"], pl.UInt64()),
}
TASKS: dict[str, pl.DataType] = {
    **dict.fromkeys(["name", "layer", "layer_type", "engine"], pl.String()),
    **_TIMES,
    **dict.fromkeys(["active_cycles", "stall_cycles"], pl.Int64()),
    **dict.fromkeys(["task_id", "parent_layer_id"], pl.UInt64()),
    "is_variant": pl.Boolean(),
}


_NO_TASKS = pl.DataFrame(schema=TASKS)


def shaped(table: pl.DataFrame, columns: Mapping[str, pl.DataType]) -> pl.DataFrame:
    """Exactly these columns. A query plan would take longer than a small model's run."""
    if table.columns == list(columns):
        return table.clone()
    return pl.DataFrame(
        table[name].cast(dtype)
        if name in table.columns
        else pl.Series(name, [None] * len(table), dtype)
        for name, dtype in columns.items()
    )


class Input(NamedTuple):
    name: str
    dtype: np.dtype[Any]
    # An open dimension is its name, or None.
    shape: tuple[int | str | None, ...] | None
    # The sizes that each dimension may have, where the model limits them.
    bounds: tuple[range, ...] | None = None


@dataclass
class Run:
    """One inference. Engines override what they offer, with the columns that they can fill."""

    # The host's call: its start since the Unix epoch, and how long it took.
    start_ns: int
    duration_ns: int

    def layers(self) -> pl.DataFrame:
        """Starts count from that of the inference."""
        raise NotImplementedError

    def tasks(self) -> pl.DataFrame:
        return _NO_TASKS

    def raw(self) -> bytes:
        return b""

    def log(self) -> str:
        return ""


class Slots(Protocol):
    def run(self, index: int, inputs: Arrays) -> tuple[Arrays, Run]:
        """The outputs, and a run that can be read until the slot runs again."""

    def close(self) -> None: ...


class Engine(Protocol):
    inputs: list[Input]
    # At least engine, version, device and device_name.
    properties: dict[str, Any]
    # What a report should say of its figures.
    notes: list[str]

    def slots(self, count: int) -> Slots: ...

    def close(self) -> None: ...
