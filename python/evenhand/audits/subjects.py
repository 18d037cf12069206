"""The scores under audit, and an account of the rows that they cover."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from evenhand.audits.classifier import Scorer
from evenhand.data.dataset import Dataset
from evenhand.data.membership import Membership
from evenhand.errors import InputError
from evenhand.metrics.estimates import Floats


@dataclass(frozen=True)
class Subject:
    """A classifier as the audit sees it. `scorer` is there unless it is only a column."""

    scores: Floats
    threshold: float
    scorer: Scorer | None

    @classmethod
    def of(
        cls, data: Dataset, scorer: Scorer | None, column: Floats | None, threshold: float | None
    ) -> "Subject | None":
        scores = _scores(data, scorer, column)
        if scores is None:
            return None
        if len(outside := data.row_numbers[(scores < 0) | (scores > 1)]):
            if threshold is None:
                raise InputError(
                    f"Row {outside[0]}: the score is not from 0 to 1. For scores on another scale, "
                    "give the one from which a row is flagged with --threshold."
                )
        elif threshold is not None and not 0 <= threshold <= 1:
            raise InputError("The scores run from 0 to 1, and so must --threshold.")
        own = scorer.threshold if scorer else None
        return cls(scores, float(next(t for t in (threshold, own, 0.5) if t is not None)), scorer)

    @property
    def flagged(self) -> NDArray[np.bool]:
        return self.scores >= self.threshold

    def on(self, other: Dataset) -> Floats:
        """The same classifier's scores on other rows."""
        given = other.scores is not None and not np.isnan(other.scores).any()
        scores = _scores(other, self.scorer, other.scores if given else None)
        if scores is None:
            raise InputError("Without --model, every row of the challenge set needs a score.")
        return scores


def _scores(data: Dataset, scorer: Scorer | None, column: Floats | None) -> Floats | None:
    if scorer is None:
        return column
    if not (scorer.own and scorer.corrects):
        return scorer(data.texts, data.tags, f"Scoring with {scorer.name}")
    if column is None:
        raise InputError(f"{scorer.name} corrects another classifier's scores; give --scores too.")
    return scorer.own.score(data.texts, tags=data.tags, scores=column)


def scored_rows(data: Dataset, *, scores: bool, baseline: bool) -> Dataset:
    """The rows that have a number in each of the score columns in use."""
    used = [column for column, use in ((data.scores, scores), (data.baseline, baseline)) if use]
    missing = np.zeros(len(data), bool)
    for column in used:
        missing |= False if column is None else np.isnan(column)
    if missing.all():
        raise InputError("No row has a score; check --scores.")
    return data.take(~missing) if missing.any() else data


def row_counts(
    given: Dataset, used: Dataset, groups: Membership, subject: Subject | None
) -> dict[str, int]:
    own = subject and subject.scorer and subject.scorer.own
    return {
        "unreadable_image": len(given.failures),
        "missing_score": len(given) - len(used),
        "missing_label": len(used) if used.labels is None else int((used.labels < 0).sum()),
        "empty_text": int(used.texts.blank().sum()),
        "no_group": int((np.diff(groups.matrix.indptr) == 0).sum()),
        "trained_on": sum(int(own.trained_on(part).sum()) for part in used.parts()) if own else 0,
    }


def row_notes(data: Dataset, counts: dict[str, int], subject: Subject | None) -> Iterator[str]:
    consequences = {
        "trained_on": "that the model was trained on, so these figures flatter it",
        "missing_score": "with no score, left out",
        "missing_label": "with no label, left out of every figure that needs one",
        "empty_text": "with an empty text, kept",
        "no_group": "in no group, kept as background and in the overall rates",
    }
    for key, consequence in consequences.items():
        if key == "missing_label" and data.labels is None:
            yield f"Errors cannot be measured. {data.why_unlabelled}"
        elif counts[key]:
            yield f"Rows {consequence}: {counts[key]:,}."
    if data.groups is None:
        yield "Groups are those of the identity terms found in the text."
    if subject is None:
        yield "No classifier was given (--scores or --model), so this is an audit of the labels."
