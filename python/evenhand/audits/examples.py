"""Rows that show what a finding looks like."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from evenhand.audits.flips import Swaps
from evenhand.audits.subjects import Subject
from evenhand.data.blocks import Blocks
from evenhand.data.dataset import Dataset
from evenhand.data.membership import Membership, Rows
from evenhand.metrics.estimates import Floats, Record

COUNT = 3
_MOST_CHARACTERS = 600


def example(data: Dataset, row: int, scores: Floats | None, text: str | None = None) -> Record:
    """A row, or with `text` a rewriting of it. A long text is cut, and says by how much."""
    text = data.texts[row] if text is None else text
    if (cut := len(text) - _MOST_CHARACTERS) > 0:
        text = f"{text[:_MOST_CHARACTERS]}… [{cut:,} more characters]"
    label = -1 if data.labels is None else int(data.labels[row])
    source = data.images and data.images.sources[row]
    return {
        "row": int(data.row_numbers[row]),
        "text": text,
        "label": None if label < 0 else label,
        "score": None if scores is None else float(scores[row]),
        **({"image": Path(source).name} if isinstance(source, str | Path) else {}),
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
    first = rows[: 20 * COUNT].tolist()
    different = {row if data.images else data.texts[row]: row for row in first}
    return [example(data, row, scores) for row in [*different.values()][:COUNT]]


def flipped_by_swaps(data: Dataset, subject: Subject, swaps: Swaps, after: Floats) -> list[Record]:
    change = np.abs(after - subject.scores[swaps.rows])
    flipped = np.flatnonzero((after >= subject.threshold) != subject.flagged[swaps.rows])
    shown = []
    for at in flipped[np.argsort(-change[flipped], kind="stable")][: 2 * COUNT].tolist():
        row = int(swaps.rows[at])
        swapped = example(data, row, None, swaps.texts[at]) | {"score": float(after[at])}
        shown += [example(data, row, subject.scores), swapped | {"swapped_to": swaps.new[at]}]
    return shown


def behind_findings(
    found: Sequence[Record],
    data: Dataset,
    groups: Membership,
    elements: Blocks,
    subject: Subject | None,
) -> dict[str, list[Record]]:
    """Example rows for the first findings about groups, and for those about elements."""
    shown = {}
    scores, threshold = (subject.scores, subject.threshold) if subject else (None, 0.5)
    for sets, kinds in ((groups, ("group",)), (elements, ("term", "tag"))):
        wanted = [finding for finding in found if finding["kind"] in kinds][:12]
        places = {
            (name, "group" if sets is groups else kind): at
            for at, (name, kind) in enumerate(zip(sets.names, sets.kinds, strict=True))
        }
        holders = sets.only([places[f["name"], f["kind"]] for f in wanted]).holders()
        for finding, rows in zip(wanted, holders, strict=True):
            shown[finding["headline"]] = examples_of(
                data, rows, finding["metric"], scores, threshold
            )
    return shown


def changed_from_baseline(data: Dataset, new: Subject, old: Subject) -> dict[str, list[Record]]:
    shown = {}
    for title, side in (("Newly flagged", new.flagged), ("Newly cleared", old.flagged)):
        rows = np.flatnonzero(side & (new.flagged != old.flagged))
        rows = rows[np.argsort(-np.abs(new.scores[rows] - old.scores[rows]), kind="stable")]
        shown[title] = [
            example(data, row, new.scores) | {"baseline_score": float(old.scores[row])}
            for row in rows[: 3 * COUNT].tolist()
        ]
    return shown


def pictures_of(data: Dataset, shown: Sequence[Record]) -> dict[int, Any]:
    """The image of each row that is quoted, by row number."""
    if data.images is None:
        return {}
    quoted = [row["row"] for examples in shown for row in examples["rows"]]
    places = np.flatnonzero(np.isin(data.row_numbers, quoted)).tolist()
    return {int(data.row_numbers[at]): data.images.sources[at] for at in places}
