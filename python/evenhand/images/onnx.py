"""Runs an ONNX object detector or image classifier as a tagger."""

import hashlib
import json
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from evenhand.errors import InputError, listing
from evenhand.files import existing_file
from evenhand.images.pixels import fit
from evenhand.images.runtime import onnx_session

LEAST_PROBABILITY = 0.05
OUTPUTS = ("softmax", "sigmoid", "probabilities", "yolo", "detections")
IMAGENET_MEAN, IMAGENET_STD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)


class OnnxTagger:
    """A model that takes RGB images, and a label for each of its classes.

    `model` is an `.onnx` file, or a folder with `model.onnx`. Beside it are `labels.txt` or a
    transformers `config.json`, and optionally a `preprocessor_config.json` with the size, mean and
    standard deviation of the input. `output` says what the model returns; see `OUTPUTS`.
    """

    thread_safe = True

    def __init__(
        self,
        model: str,
        labels: str | None = None,
        output: str | None = None,
        side: int | None = None,
        mean: Sequence[float] | None = None,
        std: Sequence[float] | None = None,
    ) -> None:
        path = Path(model)
        file = existing_file(path / "model.onnx" if path.is_dir() else path)
        config = _settings(file.with_name("config.json"))
        inputs = _settings(file.with_name("preprocessor_config.json"))
        self.labels = _labels(Path(labels) if labels else file.with_name("labels.txt"), config)
        self._session = onnx_session(file)
        self._input, *others = self._session.get_inputs()
        self._masks = [other.name for other in others if other.name == "pixel_mask"]
        if len(self._input.shape) != 4 or len(others) > len(self._masks):
            raise InputError(f"{file} must take one batch of RGB images, and nothing else.")
        self._outputs = [node.name for node in self._session.get_outputs()]
        self._output = output or _declared_output(config)
        if self._output not in OUTPUTS:
            raise InputError(f"Say what {file} returns: output= is one of {listing(OUTPUTS)}.")

        self._channels_first = self._input.shape[1] == 3 or self._input.shape[3] != 3
        height, width = self._input.shape[2:] if self._channels_first else self._input.shape[1:3]
        size = inputs.get("crop_size") or inputs.get("size") or {}
        size = size if isinstance(size, dict) else {"shortest_edge": size}
        if not isinstance(height, int) or not isinstance(width, int):
            height, width = (None, None) if side else (size.get("height"), size.get("width"))
        self._size = (width, height) if width and height else None
        self._side = side or size.get("shortest_edge") or (640 if output == "yolo" else 224)

        plain = output in ("yolo", "detections") or inputs.get("do_normalize") is False
        mean = mean or ((0,) if plain else inputs.get("image_mean", IMAGENET_MEAN))
        std = std or ((1,) if plain else inputs.get("image_std", IMAGENET_STD))
        self._mean, self._std = (np.array(values, np.float32) * 255 for values in (mean, std))
        self._file, self._setup = (
            file,
            (self.labels, self._output, self._size, self._side, mean, std),
        )

    @cached_property
    def cache_key(self) -> str:
        with self._file.open("rb") as stream:
            return repr((hashlib.file_digest(stream, "sha256").hexdigest(), self._setup))

    def tag(self, images: Sequence[Image.Image]) -> list[dict[str, float]]:
        return [self._tags(image) for image in images]

    def _tags(self, image: Image.Image) -> dict[str, float]:
        # The whole image is kept: a crop would hide what is at its edges.
        if self._size:
            image = image.resize(self._size, Image.Resampling.BICUBIC)
        else:
            image = fit(image, self._side, multiple=32)
        pixels: NDArray[Any] = np.asarray(image)[None]
        if self._input.type != "tensor(uint8)":
            pixels = (pixels - self._mean) / self._std
        feed = {self._input.name: pixels.transpose(0, 3, 1, 2) if self._channels_first else pixels}
        feed |= {name: np.ones(pixels.shape[:3], np.int64) for name in self._masks}
        outputs = dict(zip(self._outputs, self._session.run(None, feed), strict=True))
        tags: dict[str, float] = {}
        for label, value in zip(self.labels, self._probabilities(outputs).tolist(), strict=True):
            # Written so that NaN and negative values go on to the check that names the plugin.
            if label not in ("", "N/A") and not 0 <= value < tags.get(label, LEAST_PROBABILITY):
                tags[label] = round(value, 4)
        return tags

    def _probabilities(self, outputs: dict[str, NDArray[Any]]) -> NDArray[np.float64]:
        """For each label, the highest probability that any box has."""
        count = len(self.labels)
        if self._output == "detections":
            return _best_detections(outputs, count)
        rows = outputs.get("logits", outputs[self._outputs[0]]).astype(np.float64)
        rows = rows.reshape(1, -1) if rows.size == rows.shape[1] else rows[0]
        if self._output == "yolo":
            # YOLOv8 and later: a column of box and classes. YOLOv5: a row, with objectness too.
            rows = rows[4:].T if len(rows) == count + 4 else rows[:, 5:] * rows[:, 4:5]
        elif self._output == "sigmoid":
            rows = 0.5 + 0.5 * np.tanh(rows / 2)
        elif self._output == "softmax":
            rows = np.exp(rows - rows.max(axis=1, keepdims=True))
            rows /= rows.sum(axis=1, keepdims=True)
            if len(rows) > 1 and rows.shape[1] == count + 1:
                rows = rows[:, :-1]  # A detector's last class is "no object".
        if rows.shape[1] != count:
            raise ValueError(f"the model has {rows.shape[1]} classes, and there are {count} labels")
        return np.asarray(rows.max(axis=0))


def _best_detections(outputs: dict[str, NDArray[Any]], count: int) -> NDArray[np.float64]:
    """From a model that picks its own boxes: `labels` and `scores`, or rows that end in both."""
    scores = next((value for name, value in outputs.items() if "score" in name), None)
    classes = next((v for name, v in outputs.items() if "label" in name or "class" in name), None)
    if scores is None or classes is None:
        scores, classes = next(iter(outputs.values()))[0, :, 4:].T
    best = np.zeros(count)
    np.maximum.at(best, classes.ravel().astype(int), scores.ravel())
    return best


def _declared_output(config: dict[str, Any]) -> str | None:
    """What a transformers model's logits need. The numbers alone cannot tell."""
    task = "".join(config.get("architectures") or ())
    if task.endswith("ForObjectDetection"):
        # Detectors that were trained with a focal loss have no "no object" class.
        return "sigmoid" if any(key.startswith("focal") for key in config) else "softmax"
    if "ForImageClassification" in task:
        return (
            "sigmoid" if config.get("problem_type") == "multi_label_classification" else "softmax"
        )
    return None


def _settings(file: Path) -> dict[str, Any]:
    return dict(json.loads(file.read_bytes())) if file.exists() else {}


def _labels(file: Path, config: dict[str, Any]) -> list[str]:
    if file.name == "labels.txt" and not file.exists() and "id2label" in config:
        names = {int(index): name for index, name in config["id2label"].items()}
        return [names.get(index, "") for index in range(max(names) + 1)]
    if not file.is_file():
        raise InputError(f"There is no {file}: list the model's classes there, one to a line.")
    try:
        text = file.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise InputError(f"{file} is not UTF-8; save it as UTF-8.") from None
    return [line.strip() for line in text.rstrip().splitlines()]
