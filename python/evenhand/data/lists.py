"""Cells that hold several names."""

import ast
import json
import re
from collections.abc import Sequence
from typing import Any

from evenhand.unicode import valid_text

_QUOTED = r"""(?:'[^'\\]*'|"[^"\\]*")"""


def structured(cell: str) -> list[Any] | dict[str, Any] | None:
    """The list or object in a cell, as JSON, Python or numpy writes it."""
    cell = cell.strip()
    if cell[:1] + cell[-1:] not in ("[]", "{}"):
        return None
    # numpy writes no commas, and Python would read its items as one string.
    if re.fullmatch(rf"\[(?:{_QUOTED}\s*)+\]", cell):
        return [item[1:-1] for item in re.findall(_QUOTED, cell)]
    for parse in (json.loads, ast.literal_eval):
        try:
            value = parse(cell)
        except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            continue
        return value if isinstance(value, dict) else list(value)
    return None


def name_of(item: object) -> str:
    return "" if item is None else " ".join(valid_text(str(item)).split())


def separators(cells: Sequence[str]) -> str:
    """Which of `,;|` part names in these cells: those that give a name that also stands alone.

    So `women;Muslims` beside `women` is a list, and `White, not Hispanic` alone is one name.
    """
    alone = {cell.strip().casefold() for cell in cells} - {""}
    return "".join(
        mark
        for mark in ",;|"
        if any(part.strip() in alone for cell in alone if mark in cell for part in cell.split(mark))
    )


def split(cell: str, marks: str) -> list[str]:
    return re.split(f"[{marks}]", cell) if marks else [cell]
