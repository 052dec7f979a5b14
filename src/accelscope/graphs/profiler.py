"""A pool of query slots over a compiled model."""

import os
from collections.abc import Mapping, Sequence
from functools import cached_property
from numbers import Integral
from pathlib import Path
from typing import Any, Self

import polars as pl

from accelscope.graphs.engines import opened
from accelscope.graphs.inputs import checked, made_up
from accelscope.graphs.protocol import LAYERS, TASKS, Arrays, Engine, Input, Run, Slots, shaped
from accelscope.trace.errors import GraphError

MOST_SLOTS = 1 << 20


class _Closing:
    def close(self) -> None:
        raise NotImplementedError

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


class GraphProfiler(_Closing):
    """Compiles an ONNX or OpenVINO model with profiling, or loads a blob compiled for the NPU.

    `engine` is "openvino" or "onnxruntime". `shapes` fixes open dimensions by input name, for
    made-up inputs and for the NPU.
    """

    def __init__(
        self,
        model: str | os.PathLike[str],
        device: str | None = None,
        *,
        engine: str | None = None,
        shapes: Mapping[str, Sequence[int]] | None = None,
    ) -> None:
        self._shapes = {name: tuple(shape) for name, shape in (shapes or {}).items()}
        compiled = opened(Path(model), device, engine, self._shapes)
        self._engine: Engine | None = compiled
        self._pools: list[QueryPool] = []
        self.inputs: list[Input] = compiled.inputs
        self.properties: dict[str, Any] = {"model": Path(model).name, **compiled.properties}
        self.notes: list[str] = compiled.notes

    def pool(self, count: int = 1) -> "QueryPool":
        """Slots that each keep the figures of their latest run."""
        if self._engine is None:
            raise GraphError("The profiler is closed.")
        if not isinstance(count, Integral) or not 1 <= count <= MOST_SLOTS:
            raise GraphError(f"A pool has from 1 to {MOST_SLOTS:,} slots, not {count!r}.")
        pool = QueryPool(self, self._engine.slots(int(count)), int(count))
        self._pools = [*(each for each in self._pools if not each.closed), pool]
        return pool

    def example_inputs(self, given: Mapping[str, Any] | None = None) -> Arrays:
        """The given arrays, and made-up ones of matching shapes for the other inputs."""
        return made_up(self.inputs, self._shapes, checked(self.inputs, given or {}, whole=False))

    def close(self) -> None:
        """Closes its pools too."""
        while self._pools:
            self._pools.pop().close()
        if self._engine is not None:
            engine, self._engine = self._engine, None
            engine.close()

    @cached_property
    def _examples(self) -> Arrays:
        return self.example_inputs()


class QueryPool(_Closing):
    def __init__(self, profiler: GraphProfiler, slots: Slots, count: int) -> None:
        self._profiler, self._count = profiler, count
        self._slots: Slots | None = slots
        self._runs: dict[int, Run] = {}

    @property
    def closed(self) -> bool:
        return self._slots is None

    def query(self, index: int) -> "Query":
        self._open_slots()
        if not isinstance(index, Integral) or not 0 <= index < self._count:
            raise GraphError(
                f"There is no query {index!r}: the pool's slots are 0 to {self._count - 1}."
            )
        return Query(self, int(index))

    def close(self) -> None:
        if self._slots is not None:
            slots, self._slots = self._slots, None
            self._runs.clear()
            slots.close()

    def __len__(self) -> int:
        return self._count

    def _open_slots(self) -> Slots:
        if self._slots is None:
            raise GraphError("The pool is closed, and its queries with it.")
        return self._slots

    def _run(self, index: int, inputs: Any) -> Arrays:
        slots, profiler = self._open_slots(), self._profiler
        arrays = profiler._examples if inputs is None else checked(profiler.inputs, inputs)
        self._runs.pop(index, None)
        outputs, self._runs[index] = slots.run(index, arrays)
        return outputs

    def _latest(self, index: int) -> Run:
        self._open_slots()
        if index not in self._runs:
            raise GraphError(f"Query {index} has not run. Call its run() first.")
        return self._runs[index]


class Query:
    """One slot. What the device does not offer is null or empty."""

    def __init__(self, pool: QueryPool, index: int) -> None:
        self._pool, self.index = pool, index

    def run(self, inputs: Any = None) -> Arrays:
        """Runs the model once, waits, and returns its outputs by name.

        `inputs` is a mapping by name, a list in the model's order, one array, or None to make
        them up.
        """
        return self._pool._run(self.index, inputs)

    @property
    def start_ns(self) -> int:
        """When the run began, since the Unix epoch."""
        return self._pool._latest(self.index).start_ns

    @property
    def duration_ns(self) -> int:
        """How long the run took, as the host saw it."""
        return self._pool._latest(self.index).duration_ns

    def layers(self) -> pl.DataFrame:
        """A row for each layer. Starts count from that of the run."""
        return shaped(self._pool._latest(self.index).layers(), LAYERS)

    def tasks(self, *, variants: bool = False) -> pl.DataFrame:
        """A row for each task. Variants lie inside their task, so adding both counts time twice."""
        tasks = shaped(self._pool._latest(self.index).tasks(), TASKS)
        return tasks if variants or tasks.is_empty() else tasks.filter(~pl.col("is_variant"))

    def raw(self) -> bytes:
        """The NPU's counters, for `prof_parser`, or ONNX Runtime's events as JSON."""
        return self._pool._latest(self.index).raw()

    def log(self) -> str:
        """What the driver said when it could not give this run's data."""
        return self._pool._latest(self.index).log()
