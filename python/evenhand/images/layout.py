"""Puts the boxes that an OCR engine found into reading order."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple


class TextBox(NamedTuple):
    """A word or a line, and its edges in pixels from the top left."""

    text: str
    left: float
    top: float
    right: float
    bottom: float

    @property
    def height(self) -> float:
        return self.bottom - self.top


def reading_order(boxes: Iterable[TextBox]) -> str:
    """The text, line by line. Captions that stand side by side are read one after the other."""
    lines = _chain(sorted(boxes, key=lambda box: box.left), _continues_line, " ")
    captions = _chain(sorted(lines, key=lambda box: box.top), _continues_caption, "\n")
    rows: list[list[TextBox]] = []
    for caption in sorted(captions, key=lambda box: box.top):
        if rows and _level(rows[-1][0], caption):
            rows[-1].append(caption)
        else:
            rows.append([caption])
    return "\n".join(box.text for row in rows for box in sorted(row, key=lambda box: box.left))


def _chain(
    boxes: Sequence[TextBox], continues: Callable[[TextBox, TextBox], bool], separator: str
) -> list[TextBox]:
    """Join each box to the latest chain whose last box it continues."""
    chains: list[list[TextBox]] = []
    for box in boxes:
        chain = next((chain for chain in reversed(chains) if continues(chain[-1], box)), None)
        if chain:
            chain.append(box)
        else:
            chains.append([box])
    joined = []
    for chain in chains:
        texts, lefts, tops, rights, bottoms = zip(*chain, strict=True)
        edges = min(lefts), min(tops), max(rights), max(bottoms)
        joined.append(TextBox(separator.join(texts), *edges))
    return joined


def _level(a: TextBox, b: TextBox) -> bool:
    return min(a.bottom, b.bottom) - max(a.top, b.top) > 0.5 * min(a.height, b.height)


def _continues_line(last: TextBox, box: TextBox) -> bool:
    height = max(last.height, box.height)
    return _level(last, box) and -height < box.left - last.right < 1.5 * height


def _continues_caption(last: TextBox, box: TextBox) -> bool:
    below = box.top - last.bottom < 1.2 * min(last.height, box.height)
    return below and min(last.right, box.right) > max(last.left, box.left)
