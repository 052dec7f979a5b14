"""Intel's NPU, through its driver's profiling table. OpenVINO only compiles the model."""

import threading
from ctypes import c_void_p
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from accelscope.backends.intel_npu import layout, names, rows
from accelscope.backends.intel_npu.driver import Driver
from accelscope.backends.intel_npu.graph import Graph, Pool
from accelscope.backends.intel_npu.words import BACKEND, LAYER_LEVEL, NOT_AVAILABLE, RAW, TASK_LEVEL
from accelscope.graphs import vendor
from accelscope.graphs.openvino_model import OpenVinoModel
from accelscope.graphs.protocol import Arrays, Input, Run, Shapes
from accelscope.trace.errors import AccelscopeError, GraphError, VendorError
from accelscope.trace.kinds import LayerStatus
from accelscope.wording.units import printable

# OpenVINO's export is the blob, its own data, the blob's size, and this.
_EXPORT_MARK, _SIZE_BYTES = b"OVNPU", 8


def _texts(records: NDArray[np.void]) -> dict[str, pl.Series]:
    """What follows a terminator is left over from other rows, and a name may be cut in a letter."""
    return {
        field: pl.Series(
            [text.partition(b"\0")[0].decode(errors="replace") or None for text in records[field]],
            dtype=pl.String,
        )
        for field in ("name", "layer_type")
    }


@dataclass
class _Run(Run):
    driver: Driver
    query: c_void_p
    source_layers: pl.DataFrame | None
    failure: str = ""

    def layers(self) -> pl.DataFrame:
        records = np.frombuffer(self._data(LAYER_LEVEL), layout.LAYER_INFO)
        status = {"driver_status": records["status"].copy()}
        ran = pl.DataFrame(_texts(records) | rows.layer_numbers(records) | status)
        ran = ran.with_columns(rows.chief_engine().cast(pl.String), status=pl.lit(rows.STATUS))
        if self.source_layers is None:
            return ran
        # The compiler names the parts of a layer after it, and cuts long names.
        known = ran["name"].append(ran["name"].str.replace(r"/Duplicated_\d+$", ""))
        cut = pl.col("name").str.slice(0, layout.LAYER_INFO["name"].itemsize - 1)
        gone = self.source_layers.filter(~cut.is_in(known.implode()))
        gone = gone.with_columns(status=pl.lit(LayerStatus.OPTIMIZED_OUT.value), duration_ns=0)
        return pl.concat([ran, gone], how="diagonal_relaxed")

    def tasks(self) -> pl.DataFrame:
        records = np.frombuffer(self._data(TASK_LEVEL), layout.TASK_INFO)
        return pl.DataFrame(_texts(records) | rows.task_numbers(records)).with_columns(
            layer=names.layer_of_task(),
            layer_type=pl.coalesce("layer_type", names.type_in_name()),
            is_variant=names.is_variant(),
        )

    def raw(self) -> bytes:
        return self._data(RAW)

    def log(self) -> str:
        return self.failure

    def _data(self, level: int) -> bytes:
        try:
            return self.driver.fetch("zeGraphProfilingQueryGetData", self.query, level)
        except VendorError as error:
            # The driver keeps a log for each thread, so now is the time to learn this query's.
            text = self.driver.fetch("zeGraphProfilingLogGetString", self.query)
            self.failure = text.partition(b"\0")[0].decode(errors="replace")
            error.args = (printable(" ".join([f"{error}.", *self.failure.split()])),)
            raise


class _Slots:
    def __init__(self, engine: "NpuEngine", count: int) -> None:
        self._engine = engine
        try:
            self._pool = Pool(engine.graph, count)
        except VendorError as error:
            if error.code == NOT_AVAILABLE:
                error.args = (
                    f"{error}. Compile the graph with PERF_COUNT=YES, or give its source.",
                )
            raise

    def run(self, index: int, inputs: Arrays) -> tuple[Arrays, Run]:
        engine, pool = self._engine, self._pool
        with engine.lock:
            commands = pool.prepare(index, inputs)
            _, start, duration = vendor.timed(lambda: engine.graph.execute(commands))
            run = _Run(start, duration, pool.driver, pool.queries[index], engine.source_layers)
            return pool.outputs(), run

    def close(self) -> None:
        self._pool.close()


class NpuEngine:
    def __init__(self, path: Path, shapes: Shapes, *, is_compiled: bool) -> None:
        try:
            driver = Driver()
        except VendorError:
            raise
        except AccelscopeError as error:
            raise GraphError(f"Cannot use the NPU: {error}.") from error
        model = None if is_compiled else OpenVinoModel(path, "NPU")
        self.source_layers = model.layers() if model else None
        self.properties: dict[str, Any] = {
            "engine": BACKEND,
            "version": str(driver.driver_version(driver.handle)),
            "device": "NPU",
            "device_name": driver.device_name(driver.device),
            "extension_version": driver.profiling_version(),
            "profiling_data_properties": driver.profiling_properties(),
        }
        self.graph = Graph(driver, _blob(model.exported(shapes) if model else path.read_bytes()))
        self.inputs = [
            Input(it.name, it.dtype, it.shape) for it in self.graph.arguments if it.is_input
        ]
        self.notes = [
            "The NPU counts time from the start of each inference, which is placed at its "
            "submission. Layers overlap and include gaps, so they can add up to more than a run."
        ]
        self.lock = threading.Lock()

    def slots(self, count: int) -> _Slots:
        return _Slots(self, count)

    def close(self) -> None:
        self.graph.close()


def _blob(content: bytes) -> bytes:
    if not content.endswith(_EXPORT_MARK):
        return content
    size = content.removesuffix(_EXPORT_MARK)[-_SIZE_BYTES:]
    return content[: int.from_bytes(size, "little")]
