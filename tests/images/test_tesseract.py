import os
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageDraw, ImageFont
from pytesseract import pytesseract
from sklearn.datasets import load_sample_image

from evenhand import MissingDependencyError, PluginError
from evenhand.images import ImageReader, TextBox, reading_order


def tesseract(options=""):
    return ImageReader(ocr=f"tesseract{options}", tagger=None)


def test_outlined_captions_on_a_photo():
    meme = Image.fromarray(load_sample_image("china.jpg"))
    style = {"font": ImageFont.load_default(52), "stroke_width": 3, "stroke_fill": "black"}
    ImageDraw.Draw(meme).text((60, 20), "WHEN THE TESTS", fill="white", **style)
    ImageDraw.Draw(meme).text((60, 340), "FINALLY PASS", fill="white", **style)
    assert tesseract().read(meme).text == "WHEN THE TESTS\nFINALLY PASS"


def test_each_image_of_a_batch_gets_its_own_text(caption):
    texts = ["first words", "", "alone", "1984", 'say "null" twice', "last line"] * 3
    readings = tesseract().read_many([caption(text) for text in texts])
    assert [reading.text.translate(str.maketrans("“”", '""')) for reading in readings] == texts


@pytest.mark.parametrize("size", [(600, 6000), (2400, 2400)])
def test_small_print_in_a_large_image(caption, size):
    text = "nobody will notice these words"
    assert tesseract().read(caption(text, size=size, px=18)).text.strip(".") == text


def test_slivers_have_no_text():
    slivers = [Image.new("RGB", size) for size in [(1, 1), (1, 32_000), (32_000, 1)]]
    assert [reading.text for reading in tesseract().read_many(slivers)] == [""] * 3


@pytest.fixture
def program(tmp_path, monkeypatch):
    """Puts a script in Tesseract's place. It answers questions, and runs `body` on images."""

    def install(body):
        script = tmp_path / "tesseract"
        script.write_text(
            f"#!{sys.executable}\nimport os, sys, time\n"
            f"if 'stdin' not in sys.argv: print('languages\\neng'); sys.exit()\n{body}"
        )
        script.chmod(0o755)
        monkeypatch.setattr(pytesseract, "tesseract_cmd", str(script))

    return install


def test_one_thread_is_set_in_the_child_alone(program, caption, monkeypatch):
    monkeypatch.delenv("OMP_THREAD_LIMIT", raising=False)
    program("sys.exit('threads: ' + os.environ['OMP_THREAD_LIMIT'])")
    with pytest.raises(PluginError, match="threads: 1"):
        tesseract().read(caption())
    assert "OMP_THREAD_LIMIT" not in os.environ


@pytest.mark.parametrize(
    ("body", "cause"), [("time.sleep(30)", "after 0.5 seconds"), ("pass", "skipped a page")]
)
def test_a_stuck_or_silent_program_is_an_error(program, caption, body, cause):
    program(body)
    (result,) = tesseract(":timeout=0.5").read_many([caption()])
    assert isinstance(result, PluginError)
    assert cause in str(result)


def test_what_is_missing_comes_with_its_install_line(caption, monkeypatch):
    with pytest.raises(MissingDependencyError, match="install tesseract-ocr-no-such"):
        tesseract(":lang=eng+no_such").read_many([caption()])
    monkeypatch.setenv("PATH", "")
    with pytest.raises(MissingDependencyError, match="apt-get install tesseract-ocr"):
        tesseract().read_many([caption()])


@given(st.permutations(range(8)))
def test_two_panels_are_read_one_after_the_other(order):
    places = [(200, 0), (0, 102), (60, 100), (0, 130), (400, 98), (460, 99), (400, 128), (0, 400)]
    boxes = [TextBox(str(n), x, y, x + 50, y + 20) for n, (x, y) in enumerate(places)]
    assert reading_order(boxes[n] for n in order) == "0\n1 2\n3\n4 5\n6\n7"
