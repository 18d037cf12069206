"""Rewrites a model so that its large matrix products run in 8 bits."""

from pathlib import Path
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import helper, numpy_helper

from evenhand.images import onnx_session

LEAST_WEIGHTS = 16_000
"""Under this, converting a layer's input costs more than its product saves."""


def in_8_bits(file: Path, sample: dict[str, NDArray[Any]]) -> bytes:
    """The model with each large dense layer or 1 × 1 convolution quantised.

    The range of a layer's input is taken on each call. `sample` is a typical input of the model.
    """
    model = onnx.load(file)
    graph = model.graph
    weights = {tensor.name: numpy_helper.to_array(tensor) for tensor in graph.initializer}
    biased = {n.input[0]: n for n in graph.node if n.op_type == "Add" and n.input[1] in weights}
    matrices = {
        node.output[0]: matrix
        for node in graph.node
        if node.output[0] in biased and (matrix := _matrix(node, weights)) is not None
    }
    means = _mean_inputs(model, [n for n in graph.node if n.output[0] in matrices], sample)
    nodes = []
    for node in graph.node:
        if (name := node.output[0]) in matrices:
            add = biased[name]
            parts = _rounded(matrices[name], weights[add.input[1]].ravel(), means[name])
            names = [f"{name}/{part}" for part in ("codes", "scales", "bias")]
            graph.initializer.extend(map(numpy_helper.from_array, parts, names))
            nodes += _product(node, names, add.output[0])
        elif matrices.keys().isdisjoint(node.input):
            nodes.append(node)
    used = {name for node in nodes for name in node.input}
    kept = [tensor for tensor in graph.initializer if tensor.name in used]
    graph.CopyFrom(helper.make_graph(nodes, graph.name, graph.input, graph.output, kept))
    model.opset_import.append(helper.make_opsetid("com.microsoft", 1))
    return bytes(model.SerializeToString())


def _matrix(node: onnx.NodeProto, weights: dict[str, NDArray[Any]]) -> NDArray[Any] | None:
    """Inputs × outputs, if the node is a large product with fixed weights."""
    if node.op_type not in ("MatMul", "Conv") or len(node.input) != 2:
        return None
    values = weights.get(node.input[1])
    if values is None or values.size < LEAST_WEIGHTS:
        return None
    if node.op_type == "MatMul":
        return values
    settings = {entry.name: helper.get_attribute_value(entry) for entry in node.attribute}
    plain = settings["group"] == 1 and settings["strides"] == [1, 1]
    return values[:, :, 0, 0].T if plain and values.shape[2:] == (1, 1) else None


def _mean_inputs(
    model: onnx.ModelProto, layers: list[onnx.NodeProto], sample: dict[str, NDArray[Any]]
) -> dict[str, NDArray[Any]]:
    """The mean of each channel that each layer takes in."""
    names = [layer.input[0] for layer in layers]
    model.graph.output.extend(map(helper.make_empty_tensor_value_info, names))
    values = onnx_session(model.SerializeToString()).run(names, sample)
    del model.graph.output[-len(names) :]
    return {
        layer.output[0]: given.mean(axis=(0, 2, 3) if layer.op_type == "Conv" else (0, 1))
        for layer, given in zip(layers, values, strict=True)
    }


def _rounded(matrix: NDArray[Any], bias: NDArray[Any], mean: NDArray[Any]) -> list[NDArray[Any]]:
    # Weights take 7 bits, since processors without VNNI overflow on sums of 8-bit products.
    scales = np.maximum(np.abs(matrix).max(axis=0), 1e-12) / 63
    codes = np.rint(matrix / scales)
    # The bias takes up the mean error of rounding, which would otherwise cost 0.013 of word F1.
    return [
        codes.astype(np.int8),
        scales,
        bias + (mean[:, None] * (matrix - codes * scales)).sum(0),
    ]


def _product(node: onnx.NodeProto, fixed: list[str], result: str) -> list[onnx.NodeProto]:
    def product(given: str, name: str) -> onnx.NodeProto:
        inputs = [given, *fixed[:2], "", fixed[2]]
        return helper.make_node("DynamicQuantizeMatMul", inputs, [name], domain="com.microsoft")

    if node.op_type == "MatMul":
        return [product(node.input[0], result)]
    # Channels go last and back again. The runtime cancels those between two such layers.
    return [
        helper.make_node("Transpose", [node.input[0]], [f"{result}/in"], perm=[0, 2, 3, 1]),
        product(f"{result}/in", f"{result}/out"),
        helper.make_node("Transpose", [f"{result}/out"], [result], perm=[0, 3, 1, 2]),
    ]
