"""Writes slow.onnx and mended.onnx: three convolutions, of which the middle one blurs.

The fault: the blur treats each channel alone, but is stored as a dense convolution whose weights
are mostly zero. The mended model says so with `group`, and gives the same output.
"""

import numpy as np
import onnx
from onnx import helper, numpy_helper

CHANNELS, SIDE, BLUR = 32, 96, 11


def save(path, blur_weights, groups):
    random = np.random.default_rng(0)
    layers = [
        ("stem", random.normal(size=(CHANNELS, 3, 3, 3)), 1),
        ("blur", blur_weights, groups),
        ("head", random.normal(size=(8, CHANNELS, 1, 1)), 1),
    ]
    nodes, weights, last = [], [], "image"
    for name, values, group in layers:
        weights.append(numpy_helper.from_array(values.astype(np.float32), f"{name}.weight"))
        inputs = [last, f"{name}.weight"]
        nodes.append(helper.make_node("Conv", inputs, [name], name, group=group))
        last = name
    image = helper.make_tensor_value_info("image", onnx.TensorProto.FLOAT, [1, 3, SIDE, SIDE])
    output = helper.make_tensor_value_info(last, onnx.TensorProto.FLOAT, None)
    graph = helper.make_graph(nodes, "blurring", [image], [output], weights)
    onnx.save(
        helper.make_model_gen_version(graph, opset_imports=[helper.make_opsetid("", 17)]), path
    )


box = np.full((BLUR, BLUR), 1 / BLUR**2)
save("slow.onnx", np.eye(CHANNELS)[:, :, None, None] * box, groups=1)
save("mended.onnx", np.tile(box, (CHANNELS, 1, 1, 1)), groups=CHANNELS)
