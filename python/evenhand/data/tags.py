"""Tag cells to probabilities."""

import functools
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from evenhand.errors import InputError
from evenhand.unicode import valid_text

PRESENT = 0.5
"""A tag counts as present from this probability up."""

Tags = Mapping[str, float]


def as_tags(cell: Mapping[str, Any] | Iterable[str] | None) -> Tags:
    """One item's tags, from a mapping of tag to probability or a list of tags."""
    if not cell:
        return {}
    names = [cell] if isinstance(cell, str) else cell
    tags: dict[str, float] = {}
    for name, value in names.items() if isinstance(names, Mapping) else ((n, 1) for n in names):
        try:
            # Columnar formats give every row every key, with nulls.
            chance = float(value or 0)
        except (TypeError, ValueError):
            chance = -1.0
        if not isinstance(name, str) or not 0 <= chance <= 1:
            raise InputError(
                "Tags must be an object of tag to probability (0 to 1), or a list of tags."
            )
        if chance and (name := _folded(name)):
            tags[name] = max(chance, tags.get(name, 0))
    return tags


@functools.lru_cache(1 << 14)
def _folded(name: str) -> str:
    return " ".join(valid_text(name).split()).casefold()


def present(tags: Tags) -> Sequence[str]:
    return [name for name, chance in tags.items() if chance >= PRESENT]
