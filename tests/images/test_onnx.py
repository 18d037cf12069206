"""Small ONNX models of each kind, whose output is fixed but for the image's mean."""

import json
import os
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image

from evenhand import InputError, PluginError
from evenhand.images import read_image

onnx = pytest.importorskip("onnx")
helper, FLOAT = onnx.helper, onnx.TensorProto.FLOAT


def save(folder, nodes, outputs, shape):
    image = helper.make_tensor_value_info("image", FLOAT, shape)
    results = [helper.make_tensor_value_info(name, FLOAT, None) for name in outputs]
    graph = helper.make_graph(nodes, "test", [image], results)
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)
    onnx.save(model, folder / "model.onnx")


def fixed(folder, **outputs):
    tensors = {name: onnx.numpy_helper.from_array(np.float32(v)) for name, v in outputs.items()}
    nodes = [helper.make_node("Constant", [], [name], value=t) for name, t in tensors.items()]
    save(folder, nodes, outputs, [1, 3, "h", "w"])
    (folder / "labels.txt").write_text("cat\ndog\n")


def tags(folder, options=""):
    image = Image.new("RGB", (50, 30), (255, 51, 0))
    return read_image(image, ocr=None, tagger=f"onnx:{folder}{options}").tags


BOX = [5, 5, 9, 9]


@pytest.mark.parametrize(
    ("output", "values", "expected"),
    [
        ("softmax", {"y": np.log([[3, 1]])}, (0.75, 0.25)),
        ("softmax", {"y": np.log([[[[3]], [[1]]]])}, (0.75, 0.25)),
        ("sigmoid", {"y": np.log([[3, 1]])}, (0.75, 0.5)),
        ("probabilities", {"y": [[0.9, 0.3]]}, (0.9, 0.3)),
        ("softmax", {"boxes": [[BOX] * 2], "logits": np.log([[[6, 1, 3], [1, 2, 7]]])}, (0.6, 0.2)),
        ("yolo", {"y": np.transpose([[[*BOX, 0.9, 0.1], [*BOX, 0, 0.4]]], (0, 2, 1))}, (0.9, 0.4)),
        ("yolo", {"y": [[[*BOX, 0.5, 0.8, 0.1], [*BOX, 1, 0, 0.3]]]}, (0.4, 0.3)),
        ("detections", {"y": [[[*BOX, 0.7, 1], [*BOX, 0.2, 0], [*BOX, 0.1, 1]]]}, (0.2, 0.7)),
        ("detections", {"boxes": [BOX] * 2, "labels": [1, 0], "scores": [0.7, 0.2]}, (0.2, 0.7)),
    ],
)
def test_each_kind_of_output(tmp_path, output, values, expected):
    fixed(tmp_path, **values)
    assert tags(tmp_path, f",output={output}") == {"cat": expected[0], "dog": expected[1]}


@pytest.mark.parametrize(("shape", "axes"), [([1, 3, 8, 8], [2, 3]), (["n", "h", "w", 3], [1, 2])])
def test_the_input_is_laid_out_and_normalised_as_the_model_asks(tmp_path, shape, axes):
    mean = helper.make_node("ReduceMean", ["image"], ["y"], axes=axes, keepdims=0)
    save(tmp_path, [mean], ["y"], shape)
    (tmp_path / "labels.txt").write_bytes("\ufeffred \r\ngreen\r\nblue\r\n\r\n".encode())
    inputs = {"image_mean": [0, 0, -1], "image_std": [2, 1, 4]}
    (tmp_path / "preprocessor_config.json").write_text(json.dumps(inputs))
    expected = {"red": 0.5, "green": 0.2, "blue": 0.25}
    assert tags(tmp_path, ",output=probabilities") == pytest.approx(expected, abs=1e-3)
    assert tags(tmp_path, ",output=probabilities,mean=0,std=1") == pytest.approx(
        {"red": 1, "green": 0.2}, abs=1e-3
    )


def test_a_transformers_export_needs_no_options(tmp_path):
    fixed(tmp_path, logits=np.log([[3, 1]]))
    (tmp_path / "labels.txt").unlink()
    config = {"architectures": ["ViTForImageClassification"], "id2label": {"1": "b", "0": "a"}}
    (tmp_path / "config.json").write_text(json.dumps(config))
    assert tags(tmp_path) == {"a": 0.75, "b": 0.25}


@pytest.mark.parametrize(
    ("values", "options", "error", "cause"),
    [
        ([[3, 1]], "", InputError, "output= is one of"),
        ([[3, 1]], ",output=softmax,labels=absent.txt", InputError, "no absent.txt"),
        ([[3, 1]], ",output=probabilities", PluginError, "'onnx' returned 3.0"),
        ([[-3, -1]], ",output=probabilities", PluginError, "'onnx' returned -3.0"),
        ([[np.nan, 1]], ",output=sigmoid", PluginError, "'onnx' returned nan"),
        ([[3, 1, 2]], ",output=softmax", PluginError, "3 classes, and there are 2 labels"),
        (np.ones((1, 9, 50)), ",output=yolo", PluginError, "labels"),
    ],
)
def test_a_model_that_does_not_fit_is_an_error(tmp_path, values, options, error, cause):
    fixed(tmp_path, y=values)
    with pytest.raises(error, match=cause):
        tags(tmp_path, options)


def test_onnx_runtime_keeps_no_telemetry_and_the_environment_stays_as_it_was(tmp_path):
    script = (
        "import os, evenhand.images; evenhand.images.onnx_runtime(); "
        "os.system('echo $ORT_DISABLE_TELEMETRY'); print(os.environ.get('ORT_DISABLE_TELEMETRY'))"
    )
    environment = {"HOME": str(tmp_path), "TMPDIR": str(tmp_path), "PATH": os.environ["PATH"]}
    output = subprocess.check_output([sys.executable, "-c", script], env=environment, text=True)
    assert (output.split(), list(tmp_path.iterdir())) == (["None"], [])
