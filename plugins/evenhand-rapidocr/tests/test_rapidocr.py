import os
import subprocess
import sys

import pytest
from PIL import Image, ImageDraw, ImageFont
from sklearn.datasets import load_sample_image

from evenhand import InputError
from evenhand.images import ImageReader, onnx_session

pytest.importorskip("evenhand_rapidocr")


@pytest.fixture(scope="module")
def reader():
    return ImageReader(tagger=None)


def page(text, *, size=(640, 240), px=44, place=(24, 60)):
    image = Image.new("RGB", size, "white")
    ImageDraw.Draw(image).text(place, text, fill="black", font=ImageFont.load_default(px))
    return image


def test_it_is_the_default_once_installed(reader):
    assert reader.ocr == "rapidocr"


def test_outlined_captions_on_a_photo(reader):
    meme = Image.fromarray(load_sample_image("china.jpg"))
    style = {"font": ImageFont.load_default(52), "stroke_width": 3, "stroke_fill": "black"}
    ImageDraw.Draw(meme).text((60, 20), "WHEN THE TESTS", fill="white", **style)
    ImageDraw.Draw(meme).text((60, 340), "FINALLY PASS", fill="white", **style)
    assert reader.read(meme).text == "WHEN THE TESTS\nFINALLY PASS"


@pytest.mark.parametrize("angle", [0, 12, 90, 180, 270])
def test_turned_text(reader, angle):
    image = page("nobody reads this").rotate(angle, expand=True, fillcolor="white")
    assert reader.read(image).text == "nobody reads this"


@pytest.mark.parametrize("size", [(600, 6000), (2400, 2400)])
def test_small_print_in_a_large_image(reader, size):
    text = "nobody will notice these words"
    assert reader.read(page(text, size=size, px=18)).text == text


def test_no_text_is_made_up(reader):
    images = [Image.new("RGB", size) for size in [(1, 1), (1, 32_000), (32_000, 1), (500, 500)]]
    images.append(Image.fromarray(load_sample_image("flower.jpg")))
    assert [reading.text for reading in reader.read_many(images)] == [""] * 5


def test_a_bad_scale_is_bad_input():
    with pytest.raises(InputError, match="scale"):
        ImageReader(ocr="rapidocr:scale=0", tagger=None).read(page("a"))


def test_nothing_is_printed_or_stored(tmp_path):
    page("quiet please").save(tmp_path / "a.png")
    script = "import evenhand.images as i; print(i.read_image('a.png', tagger=None).text)"
    environment = {"HOME": str(tmp_path), "TMPDIR": str(tmp_path), "PATH": os.environ["PATH"]}
    done = subprocess.run(
        [sys.executable, "-c", script], cwd=tmp_path, env=environment, capture_output=True
    )
    assert (done.stdout, done.stderr) == (b"quiet please\n", b"")
    assert [file.name for file in tmp_path.iterdir()] == ["a.png"]


def test_the_8_bit_recogniser_agrees_with_the_original():
    from evenhand_rapidocr import engine

    line = page("Sphinx of black quartz, judge my vow", size=(640, 48), px=32, place=(4, 4))
    original = onnx_session(engine.MODELS / "PP-OCRv6_rec_small.onnx")
    theirs, ours = (engine._run(each, line) for each in (original, engine.RapidOcr()._recogniser))
    assert 0 < abs(theirs - ours).sum(axis=2).mean() < 0.1
