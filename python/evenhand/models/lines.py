"""Decisions as JSON Lines."""

import json
import math
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from evenhand.models.moderator import Moderator
from evenhand.models.reasons import reason_count

if TYPE_CHECKING:
    from evenhand.data.dataset import Dataset


class Lines(NamedTuple):
    content: bytes
    posts: int
    failed: int


class LineWriter(NamedTuple):
    moderator: Moderator
    reasons: int

    def items(self, items: Sequence[tuple[dict[str, Any], Any]]) -> Lines:
        """From pairs of the fields that a line starts with, and an item of `moderate_many`."""
        decisions = self.moderator.moderate_many([item for _, item in items], reasons=self.reasons)
        lines = [
            json.dumps(head | decision.to_dict()) + "\n"
            for (head, _), decision in zip(items, decisions, strict=True)
        ]
        return Lines("".join(lines).encode(), len(lines), sum(bool(d.error) for d in decisions))

    def rows(self, rows: "Dataset") -> Lines:
        """From rows whose images have not been read. Each line starts with its row's number."""
        moderator, numbers = self.moderator, rows.row_numbers.tolist()
        pipeline = moderator._pipeline
        if (whole := pipeline.whole) and not rows.images and rows.scores is None:
            form = moderator.threshold, json.dumps(moderator.model_id), reason_count(self.reasons)
            escaped = {tag: json.dumps(tag)[1:-1] for tag in whole.tags}
            tags = [
                (total, [(escaped[tag], part) for tag, part in each])
                for total, each in map(whole.parts, rows.tags or ())
            ]
            lines = whole.kernel.json_lines(
                rows.texts.packed(), numbers, tags, pipeline.offset, form
            )
            return Lines(lines, len(rows), 0)
        return self.items(
            [({"row": n}, item) for n, item in zip(numbers, _items(rows), strict=True)]
        )


def _items(rows: "Dataset") -> Iterator[dict[str, Any]]:
    for at, text in enumerate(rows.texts):
        score = math.nan if rows.scores is None else rows.scores[at]
        yield {
            "text": text,
            "image": rows.images.sources[at] if rows.images else None,
            "tags": rows.tags[at] if rows.tags else None,
            "score": None if math.isnan(score) else score,
        }
