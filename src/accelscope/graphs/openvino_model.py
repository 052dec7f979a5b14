"""A model as OpenVINO reads and compiles it."""

import sys
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from accelscope.graphs import vendor
from accelscope.graphs.inputs import resolved
from accelscope.graphs.protocol import Input, Shapes
from accelscope.trace.errors import GraphError

# These hold or hand on values, and do no work.
NO_LAYERS = ["Parameter", "Constant", "Const", "Result", "Input", "Output"]
_READERS = {".onnx": "onnx", ".xml": "ir"}
_SETTINGS = {"PERF_COUNT": "YES", "PERFORMANCE_HINT": "LATENCY"}


class OpenVinoModel:
    def __init__(self, path: Path, device: str) -> None:
        openvino = vendor.load("openvino")
        self.version = openvino.get_version()
        self._path, self._device, self._core = path, device, openvino.Core()
        try:
            self.device_name = self._core.get_property(device, "FULL_DEVICE_NAME").strip()
        except RuntimeError as error:
            devices = ", ".join(self._core.available_devices)
            raise GraphError(
                f"OpenVINO has no device {device!r}. Choose from {devices}."
            ) from error
        with vendor.failing_as(f"OpenVINO cannot read {path}"):
            # Left to search, OpenVINO has its other readers print their own complaints.
            reader = _READERS.get(path.suffix.lower())
            frontends = openvino.frontend.FrontEndManager()
            if reader and not frontends.load_by_framework(reader).supported(str(path)):
                raise GraphError(f"OpenVINO cannot read {path}: it is cut off, or is no model.")
            self._model = self._core.read_model(path)
            self.inputs = [_input(port) for port in self._model.inputs]

    def compiled(self) -> Any:
        with vendor.failing_as(f"OpenVINO cannot compile {self._path} for {self._device}"):
            return self._core.compile_model(self._model, self._device, _SETTINGS)

    def exported(self, shapes: Shapes) -> bytes:
        """Compiled for fixed shapes, as the NPU needs."""
        fixed = resolved(self.inputs, shapes)
        with vendor.failing_as(f"OpenVINO cannot compile {self._path} for {self._device}"):
            self._model.reshape({at: list(shape) for at, shape in enumerate(fixed.values())})
            return bytes(self.compiled().export_model().getbuffer())

    def layers(self) -> pl.DataFrame:
        """The operations that the model has before it is compiled."""
        rows = [
            (it.get_friendly_name(), it.get_type_name()) for it in self._model.get_ordered_ops()
        ]
        layers = pl.DataFrame(rows, {"name": pl.String, "layer_type": pl.String}, orient="row")
        return layers.filter(~pl.col("layer_type").is_in(NO_LAYERS))


def fused_into(compiled: Any) -> dict[str, str]:
    """For each operation that the compiled model says is part of another, that other."""
    hosts: dict[str, str] = {}
    for node in compiled.get_runtime_model().get_ordered_ops():
        facts, name = node.get_rt_info(), node.get_friendly_name()
        if "originalLayersNames" in facts:
            parts = facts["originalLayersNames"].astype(str).split(",")
            hosts |= {part: name for part in parts if part and part != name}
    return hosts


def _input(port: Any) -> Input:
    name = port.any_name if port.names else port.node.get_friendly_name()
    shape = port.partial_shape
    dtype = np.dtype(port.element_type.to_dtype())
    if shape.rank.is_dynamic:
        return Input(name, dtype, None)
    return Input(name, dtype, tuple(map(_size, shape)), tuple(map(_bounds, shape)))


def _bounds(dimension: Any) -> range:
    most = dimension.max_length
    return range(dimension.min_length, sys.maxsize if most < 0 else most + 1)


def _size(dimension: Any) -> int | None:
    return dimension.get_length() if dimension.is_static else None
