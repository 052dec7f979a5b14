"""Runs a tiny network on the NPU. Only a compiler can make its work, so this needs OpenVINO."""

import sys

from accelscope.backends.telemetry import import_quietly

EXPECTED = {"api": 1, "task": 1, "layer": 1}


def main() -> None:
    try:
        openvino = import_quietly("openvino")
    except ImportError:
        sys.exit("compiling a network needs OpenVINO: pip install 'accelscope[openvino]'")
    image = openvino.opset13.parameter([1, 3, 32, 32], openvino.Type.f32)
    model = openvino.Model(openvino.opset13.softmax(image, 1), [image])
    try:
        compiled = openvino.Core().compile_model(model, "NPU", {"PERF_COUNT": "YES"})
        compiled.create_infer_request().infer()
    except RuntimeError as error:
        sys.exit(f"OpenVINO cannot run on the NPU: {str(error).strip().splitlines()[-1]}")


if __name__ == "__main__":
    main()
