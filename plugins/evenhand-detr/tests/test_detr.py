"""These download facebook/detr-resnet-50 (167 MB) on their first run."""

import json
import os
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from safetensors.numpy import save_file

from evenhand import InputError, PluginError
from evenhand.images import ImageReader

pytest.importorskip("evenhand_detr")


@pytest.fixture(scope="module")
def reader():
    return ImageReader(ocr=None)


def test_it_is_the_default_once_installed(reader):
    assert reader.tagger == "detr"


def test_it_finds_the_objects_of_real_photos(reader):
    if "EVENHAND_TEST_DATA" not in os.environ:
        pytest.skip("set EVENHAND_TEST_DATA to the folder that holds data/")
    folder = Path(os.environ["EVENHAND_TEST_DATA"], "data", "coco")
    rows = [json.loads(line) for line in (folder / "tags.jsonl").read_text().splitlines()]
    readings = reader.read_many([folder / row["image"] for row in rows])
    found = {(i, tag) for i, r in enumerate(readings) for tag in r.tags if r.tags[tag] >= 0.5}
    true = {(i, tag) for i, row in enumerate(rows) for tag in row["tags"]}
    assert 2 * len(found & true) / (len(found) + len(true)) > 0.8


def test_blank_images_of_any_shape_show_nothing(reader):
    images = [Image.new("RGB", size, "white") for size in [(1, 1), (32_000, 1), (600, 400)]]
    for reading in reader.read_many(images):
        assert max(reading.tags.values(), default=0) < 0.5


def test_a_folder_that_is_no_detr_checkpoint(tmp_path):
    image = Image.new("RGB", (8, 8))
    with pytest.raises(InputError, match=r"holds no config\.json"):
        ImageReader(ocr=None, tagger=f"detr:{tmp_path}").read(image)
    (tmp_path / "config.json").write_text('{"model_type": "vit"}')
    save_file({"weight": np.zeros(1)}, tmp_path / "model.safetensors")
    with pytest.raises(PluginError, match="use onnx:FOLDER"):
        ImageReader(ocr=None, tagger=f"detr:{tmp_path}").read(image)
