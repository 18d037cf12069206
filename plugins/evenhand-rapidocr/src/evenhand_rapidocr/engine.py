"""RapidOCR's detector and recogniser, each given no more pixels than it needs."""

import itertools
import math
from collections.abc import Sequence
from importlib import metadata
from pathlib import Path
from typing import Any

import numpy as np
import rapidocr
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont
from rapidocr.ch_ppocr_det.utils import DBPostProcess

from evenhand import InputError
from evenhand.images import TextBox, fit, onnx_session, reading_order
from evenhand_rapidocr.int8 import in_8_bits

# The wheel's own files. RapidOCR's loader is not used, since it may download others.
MODELS = Path(rapidocr.__file__).parent / "models"

LEAST_SIDE, FAINT = 256, 0.65
TILE, OVERLAP = 768, 128
LINE_HEIGHT, LONGEST_LINE = 48, 8_000
SQUEEZE = 0.7
"""Lines are first read at this share of their width, and in full only if that leaves doubt."""
SURE, LEAST_CONFIDENCE = 0.95, 0.8


class RapidOcr:
    """Lines are looked for in the image scaled by `scale`, and read from the image itself."""

    thread_safe = True

    def __init__(self, scale: float = 0.4) -> None:
        if not 0 < scale <= 2:
            raise InputError("rapidocr's scale must be above 0 and at most 2.")
        self._scale = scale
        self.cache_key = repr(
            [metadata.version(name) for name in ("evenhand-rapidocr", "rapidocr")]
        )
        self._detector = onnx_session(MODELS / "PP-OCRv6_det_small.onnx")
        self._outlines = DBPostProcess(box_thresh=0.45, unclip_ratio=1.6, use_dilation=True)
        recogniser = in_8_bits(MODELS / "PP-OCRv6_rec_small.onnx", _feed(_typical_line()))
        self._recogniser = onnx_session(recogniser)
        alphabet = self._recogniser.get_modelmeta().custom_metadata_map["character"]
        self._alphabet = ["", *alphabet.splitlines(), " "]

    def read(self, images: Sequence[Image.Image]) -> list[str]:
        return [reading_order(self._boxes(image)) for image in images]

    def _lines(self, image: Image.Image) -> NDArray[Any]:
        """The corners of each line. No lines, or faint ones, may be small print: look closer."""
        for zoom in (1, 2):
            scale = min(self._scale * zoom, max(self._scale, 1))
            small = fit(image, LEAST_SIDE * zoom, least_scale=scale, multiple=32)
            lines, scores = self._outlines(self._text_map(small), image.size[::-1])
            lengths = [math.dist(*corners[:2]) for corners in lines]
            if lengths and np.average(scores, weights=lengths) >= FAINT:
                break
        return np.asarray(lines)

    def _text_map(self, image: Image.Image) -> NDArray[np.float32]:
        """Each pixel's probability of text. In tiles, since on a large page the detector lets a
        small paragraph fade into the average."""
        found = np.zeros((1, 1, image.height, image.width), np.float32)
        starts = (range(0, max(edge - OVERLAP, 1), TILE - OVERLAP) for edge in image.size)
        for left, top in itertools.product(*starts):
            right, bottom = min(left + TILE, image.width), min(top + TILE, image.height)
            tile = image.crop((left, top, right, bottom))
            # A blank tile comes back as a haze that swallows the lines beside it.
            if np.ptp(tile.getextrema(), axis=1).max() > 8:
                x, y = (OVERLAP // 2 if start else 0 for start in (left, top))
                values = _run(self._detector, tile)[..., y:, x:]
                found[..., top + y : bottom, left + x : right] = values
        return found

    def _boxes(self, image: Image.Image) -> list[TextBox]:
        boxes = []
        for corners in self._lines(image):
            text, confidence = self._recognise(_cut(image, corners))
            # A face or a shape in a photo is now and then misread as one or two characters.
            if text and confidence >= (LEAST_CONFIDENCE if len(text) > 2 else SURE):
                boxes.append(TextBox(text, *corners.min(axis=0), *corners.max(axis=0)))
        return boxes

    def _recognise(self, line: Image.Image) -> tuple[str, float]:
        best = self._read_line(line, SQUEEZE)
        if best[1] < SURE:
            best = max(best, self._read_line(line, 1), key=lambda read: read[1])
        if best[1] < LEAST_CONFIDENCE:
            best = max(best, self._read_line(line.rotate(180), SQUEEZE), key=lambda read: read[1])
        return best

    def _read_line(self, line: Image.Image, squeeze: float) -> tuple[str, float]:
        """The text and the mean probability of its characters, by greedy CTC decoding."""
        width = min(max(round(line.width / line.height * LINE_HEIGHT * squeeze), 16), LONGEST_LINE)
        (steps,) = _run(self._recogniser, line.resize((width, LINE_HEIGHT)))
        codes = steps.argmax(axis=1)
        kept = (codes != 0) & (np.diff(codes, prepend=0) != 0)
        text = "".join(self._alphabet[code] for code in codes[kept]).strip()
        return text, float(steps[kept, codes[kept]].mean()) if text else 0


def _cut(image: Image.Image, corners: NDArray[Any]) -> Image.Image:
    """The line within corners that run clockwise from the top left, laid level."""
    width, height = (math.ceil(math.dist(corners[0], corners[other])) for other in (1, 3))
    quad = corners[[0, 3, 2, 1]].ravel().tolist()
    line = image.transform((width, height), Image.Transform.QUAD, quad, Image.Resampling.BILINEAR)
    return line.rotate(90, expand=True) if height >= 1.5 * width else line


def _typical_line() -> Image.Image:
    line = Image.new("RGB", (900, LINE_HEIGHT), "white")
    draw = ImageDraw.Draw(line)
    draw.text((2, 2), "Quick brown fox, 1984 jumps", "black", ImageFont.load_default(34))
    draw.rectangle((450, 0, 900, LINE_HEIGHT), "black")
    draw.text((455, 0), "OVER THE LAZY DOG!", "white", ImageFont.load_default(42))
    return line


def _feed(image: Image.Image) -> dict[str, NDArray[Any]]:
    """Both models take blue, green and red planes, from -1 to 1."""
    planes = np.asarray(image).transpose(2, 0, 1)[None, ::-1].astype(np.float32, order="C")
    return {"x": planes / 127.5 - 1}


def _run(session: Any, image: Image.Image) -> NDArray[np.float32]:
    return np.asarray(session.run(None, _feed(image))[0])
