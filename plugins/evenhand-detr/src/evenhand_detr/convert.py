"""Converts a checkpoint to ONNX, with most of its arithmetic in 8 bits."""

import json
import shutil
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper
from onnxruntime import quantization
from safetensors.numpy import load_file
from sklearn.datasets import load_sample_images

from evenhand.images import onnx_session
from evenhand_detr.graph import RESNET, build

MEAN, STD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)


def convert(config_file: Path, weights_file: Path, folder: Path, *, int8: bool) -> None:
    config, weights = json.loads(config_file.read_bytes()), load_file(weights_file)
    supported = (
        config.get("model_type") == "detr"
        and f"{RESNET}.layer1.0.conv3.weight" in weights
        and not config.get("dilation")
        and config.get("position_embedding_type", "sine") == "sine"
        and config.get("activation_function", "relu") == "relu"
    )
    if not supported:
        sys.exit(
            "it is not laid out as facebook/detr-resnet-50 is; export it, and use onnx:FOLDER."
        )
    model = build({name: values.astype(np.float32) for name, values in weights.items()}, config)
    if int8:
        _round_kernels(model)
    with tempfile.TemporaryDirectory(dir=folder) as drafts:
        draft = Path(drafts, "model.onnx")
        onnx.save(model, draft)
        if int8:
            _quantise(draft, [node.name for node in model.graph.node])
        # The model comes last: another process takes it as the sign that all is there.
        Path(shutil.copyfile(config_file, Path(drafts, "config.json"))).replace(
            folder / "config.json"
        )
        draft.replace(folder / "model.onnx")


def _round_kernels(model: onnx.ModelProto) -> None:
    """Round each convolution as the quantiser will, and move the mean error into its bias."""
    layers = [node for node in model.graph.node if node.op_type == "Conv"]
    names = list(dict.fromkeys(layer.input[0] for layer in layers[1:]))
    model.graph.output.extend(map(helper.make_empty_tensor_value_info, names))
    session = onnx_session(model.SerializeToString())
    del model.graph.output[-len(names) :]
    runs = [[x.mean(axis=(0, 2, 3)) for x in session.run(names, photo)] for photo in _Photos()]
    means = {name: np.mean(each, axis=0) for name, *each in zip(names, *runs, strict=True)}
    constants = {tensor.name: tensor for tensor in model.graph.initializer}
    for layer in layers[1:]:  # The first takes the pixels, whose mean is 0.
        kernel, bias = (numpy_helper.to_array(constants[name]) for name in layer.input[1:])
        step = np.maximum(np.abs(kernel).max(axis=(1, 2, 3), keepdims=True), 1e-30) / 64
        rounded = np.rint(kernel / step) * step
        bias = bias + (kernel - rounded).sum(axis=(2, 3)) @ means[layer.input[0]]
        for name, values in zip(layer.input[1:], (rounded, bias), strict=True):
            constants[name].CopyFrom(numpy_helper.from_array(values, name))


def _quantise(file: Path, nodes: list[str]) -> None:
    """The ResNet and the feed-forward layers. Attention stays in full precision."""
    # Weights take 7 bits, since processors without VNNI overflow on sums of 8-bit products.
    options: dict[str, Any] = {"per_channel": True, "reduce_range": True}
    quantization.quantize_static(
        file,
        file,
        _Photos(),
        # A few extreme values would leave the rest too few levels.
        calibrate_method=quantization.CalibrationMethod.Percentile,
        extra_options={"CalibPercentile": 99.999},
        activation_type=quantization.QuantType.QUInt8,
        op_types_to_quantize=["Conv", "Add", "Relu", "MaxPool"],
        nodes_to_quantize=[name for name in nodes if name.startswith("resnet/")],
        **options,
    )
    quantization.quantize_dynamic(
        file,
        file,
        op_types_to_quantize=["MatMul"],
        nodes_to_quantize=[name for name in nodes if name.startswith("feed_forward/MatMul")],
        **options,
    )


class _Photos(quantization.CalibrationDataReader):  # type: ignore[misc]
    """The two photos that come with scikit-learn, which set the range of each activation."""

    def __init__(self) -> None:
        self._photos = list(load_sample_images().images)

    def get_next(self) -> dict[str, Any] | None:
        if not self._photos:
            return None
        pixels = (self._photos.pop() / 255 - MEAN) / STD
        return {"pixel_values": pixels.transpose(2, 0, 1)[None].astype(np.float32)}


if __name__ == "__main__":
    *paths, precision = sys.argv[1:]
    convert(*map(Path, paths), int8=precision == "int8")
