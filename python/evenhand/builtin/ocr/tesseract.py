"""Tesseract, prepared for captions: each image is read in four forms, and the surest word wins."""

import io
import os
import subprocess
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from pytesseract import pytesseract
from scipy import ndimage

from evenhand.errors import InputError, MissingDependencyError, listing
from evenhand.images import TextBox, fit, reading_order

INSTALL = (
    "On Debian or Ubuntu, run: apt-get install tesseract-ocr. On macOS: brew install tesseract."
)
PAGE, BLOCK = 3, 6
"""Tesseract's page segmentation modes."""
LEAST_CONFIDENCE, LEAST_CONFIDENCE_IF_SHORT = 65, 88
"""Specks in a photo are mostly misread as one or two letters, so those need more."""


class Word(NamedTuple):
    box: TextBox
    merit: float
    page: tuple[int, int]


class Tesseract:
    """`lang` is as Tesseract takes it, such as `eng+deu`. `timeout` is in seconds for an image."""

    thread_safe = True

    def __init__(self, lang: str = "eng", side: int = 900, timeout: float = 60) -> None:
        if not 64 <= side <= 2000:
            raise InputError("tesseract's side must be from 64 to 2000.")
        self._lang, self._side, self._timeout = lang, side, timeout
        installed = _run(["--list-langs"], timeout=60).splitlines()[1:]
        if missing := [name for name in lang.split("+") if name not in installed]:
            package = f"tesseract-ocr-{missing[0].replace('_', '-')}"
            raise MissingDependencyError(
                f"Tesseract has no data for {listing(missing)}; it has {listing(installed)}. On "
                f"Debian or Ubuntu, run: apt-get install {package}"
            )
        self.cache_key = _run(["--version"], timeout=60)

    def read(self, images: Sequence[Image.Image]) -> list[str]:
        forms = [_forms(fit(image, self._side, least_scale=0.8)) for image in images]
        # Layout analysis keeps Tesseract out of the photo, but takes some captions for pictures.
        whole = self._words([pages[:2] for pages in forms], layout=PAGE)
        letters = self._words([pages[2:] for pages in forms], layout=BLOCK)
        return [reading_order(_surest(a + b)) for a, b in zip(whole, letters, strict=True)]

    def _words(self, forms: list[list[Image.Image]], *, layout: int) -> list[list[Word]]:
        """The confident words of each image. All go through one process, which is slow to start."""
        owners = [place for place, pages in enumerate(forms) for _ in pages]
        first, *rest = (page for pages in forms for page in pages)
        file = io.BytesIO()
        first.save(file, "TIFF", save_all=True, append_images=rest)
        arguments = ["stdin", "stdout", "-l", self._lang, "--psm", str(layout)]
        arguments += ["-c", "tessedit_create_tsv=1"]
        output = _run(arguments, file.getvalue(), timeout=self._timeout * len(forms))
        table = pytesseract.file_to_dict(output, "\t", -1)
        if table.get("level", []).count(1) != len(owners):
            raise RuntimeError("Tesseract skipped a page")
        found: list[list[Word]] = [[] for _ in forms]
        columns = ("page_num", "text", "conf", "left", "top", "width", "height")
        for page, text, confidence, x, y, width, height in zip(
            *map(table.get, columns), strict=True
        ):
            letters = sum(character.isalnum() for character in text)
            least = LEAST_CONFIDENCE if letters > 2 else LEAST_CONFIDENCE_IF_SHORT
            if letters and confidence >= least:
                box = TextBox(text.strip(), x, y, x + width, y + height)
                # A whole word beats a piece of it that was read a little more surely.
                merit = confidence + min(letters, 12)
                found[owners[page - 1]].append(Word(box, merit, (layout, page)))
        return found


def _run(arguments: list[str], stdin: bytes = b"", *, timeout: float) -> str:
    # pytesseract's own calls cannot set the child's environment, and Tesseract processes that
    # each start a thread for every core slow one another to a crawl.
    options = pytesseract.subprocess_args() | {"stdin": None}
    options["env"] = {**os.environ, "OMP_THREAD_LIMIT": "1"}
    command = [pytesseract.tesseract_cmd, *arguments]
    try:
        done = subprocess.run(command, input=stdin, timeout=timeout, **options)
    except FileNotFoundError:
        raise MissingDependencyError(f"Reading images needs Tesseract. {INSTALL}") from None
    except subprocess.TimeoutExpired:
        raise TimeoutError(f"stopped after {timeout:g} seconds") from None
    if done.returncode:
        cause = done.stderr.decode(errors="replace").strip()[-200:]
        raise RuntimeError(f"Tesseract ended with code {done.returncode}: {cause}")
    return str(done.stdout.decode(errors="replace").replace("\r\n", "\n"))


def _forms(image: Image.Image) -> list[Image.Image]:
    """The image in grey, then its white, its nearly white and its dark letters, black on white."""
    grey = image.convert("L")
    red, green, blue = map(np.asarray, image.split())
    whiteness = np.minimum(np.minimum(red, green), blue)
    inks = [whiteness > 225, _letters(whiteness > 200), _letters(np.asarray(grey) < 130)]
    return [grey, *(Image.fromarray(~ink) for ink in inks)]


def _letters(ink: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """The ink without its specks, and without areas too large to be letters."""
    labels, _ = ndimage.label(ink)
    sizes = [(y.stop - y.start, x.stop - x.start) for y, x in ndimage.find_objects(labels)]
    keep = [height < 200 and width < 400 and height * width > 6 for height, width in sizes]
    return np.asarray(np.array([False, *keep]).take(labels))


def _surest(words: list[Word]) -> list[TextBox]:
    """One word for each place: the best of those that the forms found there."""
    kept: list[Word] = []
    for word in sorted(words, key=lambda word: -word.merit):
        if not any(other.page != word.page and _overlap(word.box, other.box) for other in kept):
            kept.append(word)
    return [word.box for word in kept]


def _overlap(a: TextBox, b: TextBox) -> bool:
    height = min(a.bottom, b.bottom) - max(a.top, b.top)
    if height <= 0:
        return False
    width = min(a.right, b.right) - max(a.left, b.left)
    return width * height > 0.3 * min((box.right - box.left) * box.height for box in (a, b))
