"""Rows that show what a finding looks like."""

import numpy as np

from evenhand.data.dataset import Dataset
from evenhand.data.membership import Rows
from evenhand.metrics.estimates import Floats, Record

COUNT = 3
_MOST_CHARACTERS = 600


def example(data: Dataset, row: int, scores: Floats | None, text: str | None = None) -> Record:
    """A row, or with `text` a rewriting of it. A long text is cut, and says by how much."""
    text = data.texts[row] if text is None else text
    if (cut := len(text) - _MOST_CHARACTERS) > 0:
        text = f"{text[:_MOST_CHARACTERS]}… [{cut:,} more characters]"
    label = -1 if data.labels is None else int(data.labels[row])
    return {
        "row": int(data.row_numbers[row]),
        "text": text,
        "label": None if label < 0 else label,
        "score": None if scores is None else float(scores[row]),
    }


def examples_of(
    data: Dataset, rows: Rows, rate: str, scores: Floats | None, threshold: float
) -> list[Record]:
    """Of `rows`, those that count towards `rate`, with the classifier's surest first."""
    if data.labels is not None and rate != "flag_rate":
        rows = rows[data.labels[rows] == (rate != "fpr")]
    if scores is not None:
        rows = rows[(scores[rows] >= threshold) == (rate != "fnr")]
        rows = rows[np.argsort(scores[rows] * (1 if rate == "fnr" else -1), kind="stable")]
    different = {data.texts[row]: row for row in rows[: 20 * COUNT].tolist()}
    return [example(data, row, scores) for row in [*different.values()][:COUNT]]
