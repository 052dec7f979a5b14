"""Small ONNX models, built here."""

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper


def _save(path, nodes, inputs, outputs, **shapes):
    generator = np.random.default_rng(0)
    weights = [
        numpy_helper.from_array(generator.normal(0, 0.1, shape).astype(np.float32), name)
        for name, shape in shapes.items()
    ]
    graph = helper.make_graph(nodes, path.stem, inputs, outputs, weights)
    opsets = [helper.make_opsetid("", 17)]
    onnx.save(helper.make_model(graph, opset_imports=opsets, ir_version=8), path)
    return path


def _node(kind, name, *inputs, output=None, **attributes):
    return helper.make_node(kind, inputs, [output or f"{name}_out"], name, **attributes)


def classifier(path, width=32):
    """Fixed shapes. Runtimes fuse each ReLU into its convolution."""
    nodes = [
        _node("Conv", "conv", "image", "first", pads=[1] * 4),
        _node("Relu", "relu", "conv_out"),
        _node("Conv", "heavy", "relu_out", "second", pads=[2] * 4),
        _node("Relu", "relu2", "heavy_out"),
        _node("GlobalAveragePool", "pool", "relu2_out"),
        _node("Flatten", "flatten", "pool_out"),
        _node("MatMul", "dense", "flatten_out", "last"),
        _node("Softmax", "softmax", "dense_out", output="scores"),
    ]
    image = helper.make_tensor_value_info("image", TensorProto.FLOAT, [1, 3, 32, 32])
    scores = helper.make_tensor_value_info("scores", TensorProto.FLOAT, [1, 10])
    shapes = {"first": (width, 3, 3, 3), "second": (width, width, 5, 5), "last": (width, 10)}
    return _save(path, nodes, [image], [scores], **shapes)


def encoder(path):
    """Integer inputs of open shapes, a table of one type as RoBERTa has, and a nameless node."""
    nodes = [
        _node("Constant", "offset", value_float=0.5),
        _node("Gather", "embed", "words", "input_ids"),
        _node("Gather", "embed_type", "types", "token_type_ids"),
        _node("Add", "add", "embed_out", "embed_type_out"),
        _node("Add", "shift", "add_out", "offset_out"),
        _node("MatMul", "project", "shift_out", "weights"),
        helper.make_node("Softmax", ["project_out"], ["hidden"]),
    ]
    inputs = [
        helper.make_tensor_value_info(name, TensorProto.INT64, ["batch", "length"])
        for name in ("input_ids", "token_type_ids")
    ]
    hidden = helper.make_tensor_value_info("hidden", TensorProto.FLOAT, ["batch", "length", 256])
    return _save(path, nodes, inputs, [hidden], words=(50, 256), types=(1, 256), weights=(256, 256))
