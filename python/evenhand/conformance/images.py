"""The contracts of an OCR engine and of an object tagger."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from PIL import Image, ImageDraw, ImageFont

from evenhand.conformance.part import (
    Part,
    expect,
    expect_no_batch_effect,
    expect_repeatable,
    expect_thread_safe,
)
from evenhand.plugins.images import checked_tags, checked_texts


def _pictures() -> list[Image.Image]:
    # Digits, which an engine for any language can read.
    caption = Image.new("RGB", (420, 220), "white")
    ImageDraw.Draw(caption).text((40, 30), "2468\n3590", "black", ImageFont.load_default(60))
    shapes = Image.new("RGB", (200, 260), "skyblue")
    ImageDraw.Draw(shapes).ellipse((30, 60, 170, 200), "red")
    return [caption, shapes]


def _run(part: Part, images: Sequence[Image.Image]) -> list[Any]:
    given = [image.copy() for image in images]
    if part.entry.kind == "ocr":
        results: list[Any] = checked_texts(part.built.read(given), len(images), "It")
    else:
        results = checked_tags(part.built.tag(given), len(images), "It")
    expect(given == list(images), "It changed the images that it was given.")
    return results


def _results_and_key(part: Part) -> list[Any]:
    key = getattr(part.built, "cache_key", None)
    expect(key is None or isinstance(key, str), "Its cache_key is not a string.")
    return [_run(part, _pictures()), key]


def gives_a_result_for_any_image(part: Part) -> None:
    slivers = [Image.new("RGB", size) for size in [(1, 1), (3, 1500), (1500, 3)]]
    _run(part, [*_pictures(), *slivers])


def reads_lines_from_the_top(part: Part) -> None:
    (text,) = _run(part, _pictures()[:1])
    expect(text.split() == ["2468", "3590"], f"It read 2468 above 3590 as {text!r}.")


def finds_no_text_on_a_blank_page(part: Part) -> None:
    (text,) = _run(part, [Image.new("RGB", (300, 200), "white")])
    expect(not text.strip(), f"It read {text!r}.")


def ignores_the_rest_of_the_batch(part: Part) -> None:
    expect_no_batch_effect(partial(_run, part), _pictures())


def gives_the_same_results_and_cache_key_again(part: Part) -> None:
    expect_repeatable(part, _results_and_key)


def is_as_thread_safe_as_it_says(part: Part) -> None:
    if getattr(part.built, "thread_safe", False):
        expect_thread_safe(partial(_run, part), _pictures())


TAGGER_CHECKS = [
    gives_a_result_for_any_image,
    ignores_the_rest_of_the_batch,
    gives_the_same_results_and_cache_key_again,
    is_as_thread_safe_as_it_says,
]
OCR_CHECKS = [*TAGGER_CHECKS, reads_lines_from_the_top, finds_no_text_on_a_blank_page]
