"""Writes a DETR checkpoint's weights into an ONNX graph, which needs neither torch nor timm.

The network is that of Carion et al. 2020, "End-to-End Object Detection with Transformers", for
one image and without the box head: a ResNet, an encoder over its cells, a decoder over queries.
"""

import itertools
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper

Array = NDArray[Any]

RESNET = "model.backbone.conv_encoder.model"


def build(weights: Mapping[str, Array], config: Mapping[str, Any]) -> onnx.ModelProto:
    """A model from `pixel_values` (1 × 3 × height × width) to `logits` (1 × queries × classes)."""
    graph = _Graph(weights, config)
    logits = graph.transformer(graph.resnet("pixel_values"))
    graph.nodes.append(helper.make_node("Unsqueeze", [logits, graph.ints(0)], ["logits"]))
    shape = [1, config["num_queries"], len(weights["class_labels_classifier.bias"])]
    body = helper.make_graph(
        graph.nodes,
        "detr",
        [helper.make_tensor_value_info("pixel_values", TensorProto.FLOAT, [1, 3, "h", "w"])],
        [helper.make_tensor_value_info("logits", TensorProto.FLOAT, shape)],
        graph.constants,
    )
    return helper.make_model(body, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)


class _Graph:
    """Each method adds nodes, and returns the name of their result."""

    def __init__(self, weights: Mapping[str, Array], config: Mapping[str, Any]) -> None:
        self.weights, self.config = weights, config
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[TensorProto] = []
        self.part = "resnet"

    def op(self, kind: str, *inputs: str | Array, **attributes: Any) -> str:
        names = [x if isinstance(x, str) else self.constant(x.astype(np.float32)) for x in inputs]
        name = f"{self.part}/{kind}_{len(self.nodes)}"
        self.nodes.append(helper.make_node(kind, names, [name], name, **attributes))
        return name

    def constant(self, values: Array) -> str:
        self.constants.append(numpy_helper.from_array(values, f"constant_{len(self.constants)}"))
        return str(self.constants[-1].name)

    def ints(self, *values: int) -> str:
        return self.constant(np.array(values, np.int64))

    def numbered(self, prefix: str) -> Iterator[str]:
        """`prefix.0`, `prefix.1` and so on, as far as the checkpoint has them."""
        names = (f"{prefix}.{number}" for number in itertools.count())
        return itertools.takewhile(
            lambda name: any(key.startswith(f"{name}.") for key in self.weights), names
        )

    def convolution(self, x: str, name: str, norm: str, stride: int = 1) -> str:
        """With its frozen batch norm folded in."""
        kernel = self.weights[f"{name}.weight"]
        gain, bias, mean, variance = (
            self.weights[f"{norm}.{key}"]
            for key in ("weight", "bias", "running_mean", "running_var")
        )
        scale = gain / np.sqrt(variance + 1e-5)
        folded = kernel * scale[:, None, None, None], bias - mean * scale
        return self.op("Conv", x, *folded, strides=[stride] * 2, pads=[kernel.shape[2] // 2] * 4)

    def resnet(self, x: str) -> str:
        x = self.op("Relu", self.convolution(x, f"{RESNET}.conv1", f"{RESNET}.bn1", 2))
        x = self.op("MaxPool", x, kernel_shape=[3, 3], strides=[2, 2], pads=[1] * 4)
        for stage in (1, 2, 3, 4):
            for number, block in enumerate(self.numbered(f"{RESNET}.layer{stage}")):
                stride = 2 if stage > 1 and number == 0 else 1
                y = self.op("Relu", self.convolution(x, f"{block}.conv1", f"{block}.bn1"))
                y = self.op("Relu", self.convolution(y, f"{block}.conv2", f"{block}.bn2", stride))
                y = self.convolution(y, f"{block}.conv3", f"{block}.bn3")
                if number == 0:
                    shortcut = f"{block}.downsample"
                    x = self.convolution(x, f"{shortcut}.0", f"{shortcut}.1", stride)
                x = self.op("Relu", self.op("Add", x, y))
        return x

    def linear(self, x: str, name: str) -> str:
        weight = self.weights[f"{name}.weight"]
        product = self.op("MatMul", x, weight.reshape(len(weight), -1).T)
        return self.op("Add", product, self.weights[f"{name}.bias"])

    def norm(self, x: str, name: str) -> str:
        gain, bias = self.weights[f"{name}.weight"], self.weights[f"{name}.bias"]
        return self.op("LayerNormalization", x, gain, bias, epsilon=1e-5)

    def attention(self, x: str, name: str, query: str, key: str, value: str) -> str:
        """`x` plus what its queries gather, normalised."""
        width = self.config["d_model"]
        heads = self.config[f"{name.split('.')[1]}_attention_heads"]

        def by_head(rows: str, projection: str, order: list[int]) -> str:
            rows = self.linear(rows, f"{name}.{projection}_proj")
            rows = self.op("Reshape", rows, self.ints(-1, heads, width // heads))
            return self.op("Transpose", rows, perm=order)

        query = self.op("Mul", by_head(query, "q", [1, 0, 2]), np.array((width / heads) ** -0.5))
        shares = self.op("Softmax", self.op("MatMul", query, by_head(key, "k", [1, 2, 0])))
        y = self.op("MatMul", shares, by_head(value, "v", [1, 0, 2]))
        y = self.op("Reshape", self.op("Transpose", y, perm=[1, 0, 2]), self.ints(-1, width))
        y = self.linear(y, f"{name}.out_proj")
        return self.norm(self.op("Add", x, y), f"{name}_layer_norm")

    def feed_forward(self, x: str, layer: str) -> str:
        self.part = "feed_forward"
        y = self.linear(self.op("Relu", self.linear(x, f"{layer}.fc1")), f"{layer}.fc2")
        self.part = "transformer"
        return self.norm(self.op("Add", x, y), f"{layer}.final_layer_norm")

    def positions(self, grid: str) -> str:
        """For each cell of a height × width × channels grid, waves of its row and its column."""
        width = self.config["d_model"]
        half = np.arange(width // 2)
        frequencies = 2 * np.pi / 10_000 ** (2 * (half // 2) / len(half))
        phases = np.tile(half % 2 * np.pi / 2, 2)  # Odd channels are cosines.
        angles = []
        for axis, shape in enumerate([(-1, 1, 1), (1, -1, 1)]):
            size = self.op("Squeeze", self.op("Shape", grid, start=axis, end=axis + 1))
            size = self.op("Cast", size, to=TensorProto.FLOAT)
            steps = self.op("Range", np.array(1), self.op("Add", size, np.array(1)), np.array(1))
            places = self.op("Reshape", self.op("Div", steps, size), self.ints(*shape))
            angles.append(self.op("Mul", places, np.kron(np.eye(2)[axis], frequencies)))
        waves = self.op("Sin", self.op("Add", self.op("Add", *angles), phases))
        return self.op("Reshape", waves, self.ints(-1, width))

    def transformer(self, features: str) -> str:
        self.part = "transformer"
        grid = self.op("Transpose", features, perm=[0, 2, 3, 1])
        grid = self.linear(self.op("Squeeze", grid, self.ints(0)), "model.input_projection")
        positions = self.positions(grid)
        cells = self.op("Reshape", grid, self.ints(-1, self.config["d_model"]))
        for layer in self.numbered("model.encoder.layers"):
            placed = self.op("Add", cells, positions)
            cells = self.attention(cells, f"{layer}.self_attn", placed, placed, cells)
            cells = self.feed_forward(cells, layer)

        keys = self.op("Add", cells, positions)
        queries = self.weights["model.query_position_embeddings.weight"]
        x = self.constant(np.zeros(queries.shape, np.float32))
        for layer in self.numbered("model.decoder.layers"):
            placed = self.op("Add", x, queries)
            x = self.attention(x, f"{layer}.self_attn", placed, placed, x)
            x = self.attention(x, f"{layer}.encoder_attn", self.op("Add", x, queries), keys, cells)
            x = self.feed_forward(x, layer)
        return self.linear(self.norm(x, "model.decoder.layernorm"), "class_labels_classifier")
