"""Why a post got its score: each term and tag is left out in turn."""

import sys
from collections import defaultdict
from collections.abc import Callable, Sequence

import numpy as np

from evenhand._core import model as core
from evenhand._core.text import without_terms
from evenhand.errors import InputError
from evenhand.models.decision import Reason
from evenhand.models.ngrams import NO_TAGS, NgramModel
from evenhand.models.pipeline import Pipeline
from evenhand.plugins.mitigations import Floats, Tags

Scoring = Callable[[list[str], Sequence[Tags]], Floats]

MOST_CHARACTERS = {True: 20_000_000, False: 100_000}
"""How much edited text one post's reasons may cost, for n-gram models and for slower ones."""


def reasons_of(
    pipeline: Pipeline,
    scores: Callable[[list[str], Sequence[Tags], Floats | None], Floats],
    tags: Tags,
    given: float | None,
    most: int,
    text: str,
    score: float,
) -> list[Reason]:
    """The `most` terms and tags whose removal changes `score` furthest.

    An outside classifier's `given` score is held fixed, which leaves the correction's reasons.
    """

    def scoring(texts: list[str], tags: Sequence[Tags]) -> Floats:
        return scores(texts, tags, None if given is None else np.full(len(texts), given))

    if not most:
        return []
    if whole := pipeline.whole:
        parts = whole.parts(tags) if tags else NO_TAGS
        ranked = whole.kernel.explain(text, parts, pipeline.offset, most)[1]
        return [Reason(name, "term" if at else "tag", change, at) for name, change, at in ranked]
    found = _terms(pipeline, scoring, text, tags, score)
    if tags:
        rest = [{name: chance for name, chance in tags.items() if name != tag} for tag in tags]
        changes = (score - scoring([text] * len(tags), rest)).tolist()
        found += [Reason(tag, "tag", change) for tag, change in zip(tags, changes, strict=True)]
    return sorted((r for r in found if r.change), key=lambda reason: -abs(reason.change))[:most]


def _terms(
    pipeline: Pipeline, scoring: Scoring, text: str, tags: Tags, score: float
) -> list[Reason]:
    places = defaultdict(list)
    for term, span in core.tokens(text):
        places[term].append(span)
    terms = list(places)
    if len(terms) * len(text) > MOST_CHARACTERS[isinstance(pipeline.classifier, NgramModel)]:
        # Too many edited copies to score: the worst passage stands for the text.
        passages = [text[start:end] for start, end in pipeline.windows.cut(text)]
        scores = scoring(passages, [tags] * len(passages))
        text, score = passages[scores.argmax()], scores.max()
        terms = [*dict.fromkeys(term for term, _ in core.tokens(text) if term in places)]
    variants = without_terms([text] * len(terms), [[term] for term in terms])
    changes = (score - scoring(variants, [tags] * len(terms))).tolist() if terms else []
    return [
        Reason(term, "term", change, places[term])
        for term, change in zip(terms, changes, strict=True)
    ]


def reason_count(reasons: int | None) -> int:
    if reasons is not None and reasons < 0:
        raise InputError("The count of reasons must be 0 or more.")
    return sys.maxsize if reasons is None else min(reasons, sys.maxsize)
