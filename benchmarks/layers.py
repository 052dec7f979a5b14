"""`accelscope layers` beside OpenVINO's benchmark_app, and beside the bare runs.

ACCELSCOPE_MINILM names the onnx/model.onnx of Xenova/all-MiniLM-L6-v2.
"""

import os
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.measure import ACCELSCOPE, best, show
from tests.graphs.models import classifier

RUNS = 23
PEER = Path(sys.executable).with_name("benchmark_app")
BARE = """
import sys, numpy
from accelscope.backends.telemetry import import_quietly
compiled = import_quietly("openvino").Core().compile_model(sys.argv[1], "CPU")
shapes = [it.shape if it.partial_shape.is_static else (1, 128) for it in compiled.inputs]
types = [it.element_type.to_dtype() for it in compiled.inputs]
inputs = [numpy.ones(shape, dtype) for shape, dtype in zip(shapes, types)]
for _ in range(int(sys.argv[2])):
    compiled(inputs)
"""


def compare(name: str, model: Path, *peer_options: str) -> None:
    ours = best([ACCELSCOPE, "layers", model]).seconds
    show(f"{name}: layers, {RUNS} runs", ours, "s")
    other = best([ACCELSCOPE, "layers", model, "--engine", "onnxruntime"]).seconds
    show(f"{name}: the same on ONNX Runtime", other, "s")
    floor = best([sys.executable, "-c", BARE, model, RUNS]).seconds
    show(f"{name}: compiling and running alone, the floor", floor, "s")
    if not PEER.exists():
        print("benchmark_app is not installed")
        return
    options = ["-hint", "latency", "-api", "sync", "-niter", RUNS - 1, "-pc", *peer_options]
    peer = best([PEER, "-m", model, *options]).seconds
    show(f"{name}: benchmark_app -pc, which gives means alone", peer, "s")
    show(f"{name}: speed-up over benchmark_app", peer / ours, "x", at_least=2)


if __name__ == "__main__":
    os.environ["OPENVINO_TELEMETRY_OPTOUT"] = "1"
    with TemporaryDirectory() as folder:
        compare("small", classifier(Path(folder, "small.onnx")))
    if minilm := os.environ.get("ACCELSCOPE_MINILM"):
        compare("MiniLM", Path(minilm), "-data_shape", "[1,128]")
    else:
        print("ACCELSCOPE_MINILM is not set")
