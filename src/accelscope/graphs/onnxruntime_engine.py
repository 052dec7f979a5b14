"""ONNX Runtime's profiler. It writes its events only as it ends, and cannot start again."""

import threading
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
import polars as pl

from accelscope.graphs import vendor
from accelscope.graphs.onnx_file import nodes_of
from accelscope.graphs.onnxruntime_profile import PROVIDER_SUFFIX, Profile
from accelscope.graphs.protocol import Arrays, Input, Run
from accelscope.trace.errors import GraphError
from accelscope.trace.scratch import ScratchFolder

_FATAL_ONLY = 4
# It drops events past a million, and each takes a kilobyte until the end.
_MOST_EVENTS = 100_000
_DTYPES = {"float": "float32", "double": "float64", "string": "object"}


class _Session:
    def __init__(self, path: Path, provider: str, nodes: pl.DataFrame | None = None) -> None:
        runtime = vendor.load("onnxruntime")
        self._folder = ScratchFolder("onnx")
        options = runtime.SessionOptions()
        options.enable_profiling, options.log_severity_level = True, _FATAL_ONLY
        options.profile_file_prefix = str(Path(self._folder.name, "profile"))
        with vendor.failing_as(f"ONNX Runtime cannot load {path}"):
            self.session = runtime.InferenceSession(
                path, options, providers=[provider], enable_fallback=0
            )
        # It would otherwise fall back to the CPU, with only a warning.
        if provider not in self.session.get_providers():
            raise GraphError(f"ONNX Runtime cannot start {provider}. Check its libraries.")
        self.nodes = nodes_of(path) if nodes is None else nodes
        self.runs = 0
        self._profile: Profile | None = None

    @property
    def is_spent(self) -> bool:
        return self._profile is not None or self.runs * len(self.nodes) > _MOST_EVENTS

    def end(self) -> Profile:
        if self._profile is None:
            with self._folder, vendor.failing_as("ONNX Runtime's profile cannot be read"):
                text = Path(self.session.end_profiling()).read_text(errors="replace")
                self._profile = Profile(text, self.nodes)
            self.session = None
        return self._profile


@dataclass
class _Run(Run):
    engine: "OnnxRuntimeEngine"
    session: _Session
    number: int

    def layers(self) -> pl.DataFrame:
        with self.engine.lock:
            return self.session.end().layers(self.number)

    def raw(self) -> bytes:
        with self.engine.lock:
            return self.session.end().raw(self.number)


class OnnxRuntimeEngine:
    def __init__(self, path: Path, device: str) -> None:
        runtime = vendor.load("onnxruntime")
        # Azure's provider sends the work to a server.
        local = [each for each in runtime.get_available_providers() if not each.startswith("Azure")]
        providers = {each.removesuffix(PROVIDER_SUFFIX).upper(): each for each in local}
        name = device.upper().removesuffix(PROVIDER_SUFFIX.upper())
        if name not in providers:
            choices = ", ".join(providers)
            raise GraphError(f"ONNX Runtime has no device {device!r}. Choose from {choices}.")
        self._path, self._provider = path, providers[name]
        self._session = _Session(path, self._provider)
        self.inputs = [_input(each) for each in self._session.session.get_inputs()]
        self._outputs = [each.name for each in self._session.session.get_outputs()]
        self.properties: dict[str, Any] = {
            "engine": "onnxruntime",
            "version": runtime.__version__,
            "device": name,
            "device_name": name,
        }
        note = "ONNX Runtime times layers on the host: on a GPU, that is their launch."
        self.notes = [] if name == "CPU" else [note]
        self.lock = threading.Lock()

    def slots(self, count: int) -> Self:
        return self

    def run(self, index: int, inputs: Arrays) -> tuple[Arrays, Run]:
        with self.lock:
            if self._session.is_spent:
                self._session.end()
                self._session = _Session(self._path, self._provider, self._session.nodes)
                self._run(inputs)
            return self._run(inputs)

    def close(self) -> None:
        """ONNX Runtime frees a session once nothing refers to it."""

    def _run(self, inputs: Arrays) -> tuple[Arrays, Run]:
        current = self._session
        with vendor.failing_as("ONNX Runtime cannot run the model on these inputs"):
            try:
                results, start, duration = vendor.timed(lambda: current.session.run(None, inputs))
            except Exception:
                # Its events could be taken for the next run's.
                current.end()
                raise
        current.runs += 1
        outputs = dict(zip(self._outputs, results, strict=True))
        return outputs, _Run(start, duration, self, current, current.runs - 1)


def _input(declared: Any) -> Input:
    element = declared.type.removeprefix("tensor(").removesuffix(")")
    try:
        dtype = np.dtype(_DTYPES.get(element, element))
    except TypeError as error:
        raise GraphError(
            f"The input {declared.name!r} is a {declared.type}, which NumPy lacks."
        ) from error
    return Input(declared.name, dtype, tuple(declared.shape))
