"""Fills a data set's texts and tags from its images."""

import copy
from collections import Counter
from typing import TYPE_CHECKING, Any

import numpy as np

from evenhand.data.pictures import Images, readings
from evenhand.data.tags import as_tags
from evenhand.data.texts import Texts
from evenhand.errors import EvenhandError, InputError
from evenhand.files import StrPath
from evenhand.plugins.registry import Registry
from evenhand.progress import Progress, silent

if TYPE_CHECKING:
    from evenhand.data.dataset import Dataset

_OFF = "none"


def with_images_read(
    data: "Dataset",
    *,
    ocr: str | None,
    tagger: str | None,
    cache: bool | StrPath = True,
    registry: Registry | None = None,
    progress: Progress = silent,
    client: Any = None,
) -> "Dataset":
    """The data with OCR text where it had none, and the tagger's tags unless it had its own.

    A row whose image is needed and cannot be read is left out, and listed in `failures`.
    """
    if data.images is None:
        return data
    from evenhand.images import ImageReader

    sources, blank = data.images.sources, data.texts.blank()
    pictured = np.array([source is not None for source in sources])
    made, texts, notes = copy.copy(data), list(data.texts), Counter[str]()
    engines = {"ocr": ocr or _OFF, "tagger": tagger or _OFF}
    tags: list[Any] = [{}] * len(data)
    failures: dict[int, EvenhandError] = {}
    for wanted, reads_text in ((pictured & blank, True), (pictured & ~blank, False)):
        if not wanted.any():
            continue
        steps = {"ocr": ocr if reads_text else None, "tagger": None if data.tags else tagger}
        reader = ImageReader(**steps, cache=cache, registry=registry)
        engines |= {step: getattr(reader, step) for step, spec in steps.items() if spec}
        made.notes = list(dict.fromkeys([*made.notes, *reader.notes]))
        if reader.ocr == reader.tagger == _OFF:
            continue
        rows = np.flatnonzero(wanted).tolist()
        failures |= {row: sources[row] for row in rows if isinstance(sources[row], EvenhandError)}
        rows = [row for row in rows if row not in failures]
        results = readings(reader, [sources[row] for row in rows], progress, client)
        for row, result in zip(rows, results, strict=True):
            if isinstance(result, EvenhandError):
                failures[row] = result
            else:
                texts[row], tags[row] = result.text if reads_text else texts[row], result.tags
                notes.update(note for note in result.notes if note not in reader.notes)
    made.texts, made.images = Texts(texts), Images(sources, **engines)
    if data.tags is None and engines["tagger"] != _OFF:
        made.tags = list(map(as_tags, tags))
    made.notes += [f"{note} (Images: {count:,}.)" for note, count in notes.most_common(5)]
    return _without(made, failures)


def _without(data: "Dataset", failures: dict[int, EvenhandError]) -> "Dataset":
    kept = np.ones(len(data), bool)
    kept[list(failures)] = False
    data.failures = [(int(data.row_numbers[row]), failures[row]) for row in sorted(failures)]
    if failures:
        first = "Row {}: {}".format(*data.failures[0])
        if not kept.any():
            raise InputError(f"No image could be read. {first}")
        data.notes.append(f"Rows whose image cannot be read, left out: {len(failures):,}. {first}")
    return data.take(kept)
