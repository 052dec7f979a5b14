"""OpenVINO's own counters, on a CPU or GPU."""

import threading
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from accelscope.graphs import vendor
from accelscope.graphs.means import RunningMeans
from accelscope.graphs.openvino_model import NO_LAYERS, OpenVinoModel, fused_into
from accelscope.graphs.protocol import LAYERS, Arrays, Run, shaped
from accelscope.trace.kinds import LayerStatus

_MICROSECOND, _NS = timedelta(microseconds=1), 1000
# Means blur with each run, and only compiling again resets them. That is done after this many
# runs, once the blur has reached this share of the slowest layer.
_FEWEST_RUNS, _MOST_BLUR = 32, 0.02
_STATUS = pl.col("status")


class _Described(NamedTuple):
    layers: pl.DataFrame
    # Each layer's place among the counters, and null for one that has not run.
    counter: pl.Series


@dataclass
class _Run(Run):
    described: _Described
    times: NDArray[np.int64]
    uncertainty: int

    def layers(self) -> pl.DataFrame:
        layers, counter = self.described.layers.clone(), self.described.counter
        times = pl.Series("duration_ns", self.times * _NS).gather(counter).fill_null(0)
        bounds = np.full(len(self.times), self.uncertainty * _NS)
        for column in (times, pl.Series("uncertainty_ns", bounds).gather(counter)):
            layers.replace_column(layers.get_column_index(column.name), column)
        return layers


class OpenVinoEngine:
    """All requests of a compiled model share its counters, so runs take turns on one."""

    def __init__(self, path: Path, device: str) -> None:
        self._model = OpenVinoModel(path, device)
        self.inputs = self._model.inputs
        self.properties: dict[str, Any] = {
            "engine": "openvino",
            "version": self._model.version,
            "device": device,
            "device_name": self._model.device_name,
        }
        self.notes = [
            "OpenVINO's counters have no start times, so there is no timeline. They are running "
            "means in whole microseconds. A layer's time in one run is worked out from them, and "
            "may be several microseconds off. One that takes under 1 us reads as not run."
        ]
        self._lock = threading.Lock()
        self._compile()
        self._source_layers = self._model.layers()

    def slots(self, count: int) -> Self:
        return self

    def run(self, index: int, inputs: Arrays) -> tuple[Arrays, Run]:
        with self._lock:
            if self._is_blurred:
                self._compile()
                self._run(inputs)
            return self._run(inputs)

    def close(self) -> None:
        """OpenVINO frees a model once nothing refers to it."""

    def _compile(self) -> None:
        compiled = self._model.compiled()
        self._request = compiled.create_infer_request()
        self._outputs = [
            port.any_name if port.names else str(at) for at, port in enumerate(compiled.outputs)
        ]
        self._fused_into = fused_into(compiled)
        self._means, self._is_blurred = RunningMeans(), False
        self._described: dict[bytes, _Described] = {}

    def _run(self, inputs: Arrays) -> tuple[Arrays, Run]:
        arrays = list(inputs.values())
        with vendor.failing_as("OpenVINO cannot run the model on these inputs"):
            try:
                results, start, duration = vendor.timed(lambda: self._request.infer(arrays))
            except Exception:
                # Some layers have counted this run, and others have not.
                self._is_blurred = True
                raise
            counters = self._request.profiling_info
        means = np.array([each.real_time // _MICROSECOND for each in counters], np.int64)
        times = self._means.latest(means)
        blur = self._means.uncertainty
        if self._means.runs >= _FEWEST_RUNS and blur > _MOST_BLUR * times.max(initial=0):
            # A model with a state would lose it.
            self._is_blurred = not self._request.query_state()
        # A layer's status changes only when its mean crosses zero.
        key = (means > 0).tobytes()
        if key not in self._described:
            self._described[key] = self._describe(counters)
        outputs = dict(zip(self._outputs, results.to_tuple(), strict=True))
        return outputs, _Run(start, duration, self._described[key], times, blur)

    def _describe(self, counters: list[Any]) -> _Described:
        """The CPU calls a fused layer not run, and leaves out those it has folded or replaced."""
        rows = [
            (it.node_name, it.node_type, it.status.name.lower(), it.exec_type) for it in counters
        ]
        names = dict.fromkeys(["name", "layer_type", "status", "engine"], pl.String)
        counted = pl.DataFrame(rows, names, orient="row")
        gone = self._source_layers.join(counted, on="name", how="anti", maintain_order="left")
        host = pl.col("name").replace_strict(self._fused_into, default=None, return_dtype=pl.String)
        ran = _STATUS.eq_missing(LayerStatus.EXECUTED.value)
        is_gone = _STATUS.is_null() | (~ran & (host.is_not_null() | (pl.col("engine") == "undef")))
        layers = pl.concat([counted, gone], how="diagonal").with_columns(
            status=pl.when(is_gone)
            .then(pl.lit(LayerStatus.OPTIMIZED_OUT.value))
            .otherwise(_STATUS),
            engine=pl.when(~is_gone).then("engine"),
            fused_into=pl.when(is_gone).then(host),
            counter=pl.when(ran).then(pl.int_range(pl.len())),
        )
        layers = layers.filter(~pl.col("layer_type").is_in(NO_LAYERS))
        return _Described(shaped(layers, LAYERS), layers["counter"])
