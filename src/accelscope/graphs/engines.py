"""Which engine runs a model."""

from importlib.util import find_spec
from pathlib import Path

from accelscope.graphs.protocol import Engine, Shapes
from accelscope.graphs.vendor import how_to_install
from accelscope.trace.errors import GraphError

OPENVINO, ONNXRUNTIME = "openvino", "onnxruntime"
_OPENVINO_DEVICES = ("CPU", "GPU", "NPU")
_ELF = b"\x7fELF"


def opened(path: Path, device: str | None, engine: str | None, shapes: Shapes) -> Engine:
    is_compiled = _head(path) == _ELF
    device = (device or ("NPU" if is_compiled else "CPU")).strip().upper()
    kind = device.partition(".")[0]
    engine = _usual(path, kind) if engine is None else engine.strip().lower()
    if engine not in (OPENVINO, ONNXRUNTIME):
        raise GraphError(f"There is no engine {engine!r}. Choose {OPENVINO} or {ONNXRUNTIME}.")
    if is_compiled and (kind, engine) != ("NPU", OPENVINO):
        raise GraphError(f"{path} is compiled for Intel's NPU. Name no device or engine for it.")
    if engine == ONNXRUNTIME:
        from accelscope.graphs.onnxruntime_engine import OnnxRuntimeEngine

        return OnnxRuntimeEngine(path, device)
    if kind not in _OPENVINO_DEVICES:
        # Devices such as AUTO move a model between others, each with counters of its own.
        choices = ", ".join(_OPENVINO_DEVICES)
        raise GraphError(f"OpenVINO cannot profile the device {device!r}. Choose from {choices}.")
    if kind == "NPU":
        from accelscope.graphs.npu_engine import NpuEngine

        return NpuEngine(path, shapes, is_compiled=is_compiled)
    from accelscope.graphs.openvino_engine import OpenVinoEngine

    return OpenVinoEngine(path, device)


def _usual(path: Path, device: str) -> str:
    """OpenVINO, unless only ONNX Runtime has the device, reads the file or is installed."""
    suffix = path.suffix.lower()
    if suffix == ".xml" or device in ("GPU", "NPU"):
        return OPENVINO
    if suffix == ".ort" or (find_spec(ONNXRUNTIME) and device != "CPU"):
        return ONNXRUNTIME
    for engine in (OPENVINO, ONNXRUNTIME):
        if find_spec(engine):
            return engine
    raise GraphError(f"Running a model needs OpenVINO or ONNX Runtime. {how_to_install(OPENVINO)}")


def _head(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            head = file.read(len(_ELF))
    except OSError as error:
        raise GraphError(
            f"Cannot read {path}: {error.strerror}. Give a .onnx or .xml file."
        ) from error
    if not head:
        raise GraphError(f"{path} is empty.")
    return head
