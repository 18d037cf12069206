"""Mitigations that take terms and tags out of every post, in training and in use."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from evenhand._core import model as core
from evenhand._core.text import Phrases, tokenize
from evenhand.data.tags import PRESENT, as_tags
from evenhand.errors import InputError
from evenhand.plugins.mitigations import TEXT_MARK, Posts, State, Training, UnsuitedError

_TAG = "tag:"


def _named(terms: Sequence[str], tags: Sequence[str]) -> tuple[list[str], list[str]]:
    """The terms and the tags. Among the terms, `tag:NAME` is a tag, as reports write it."""
    tags = [*tags, *(term.removeprefix(_TAG) for term in terms if term.startswith(_TAG))]
    terms = [term for term in terms if not term.startswith(_TAG)]
    for term in terms:
        if not tokenize(term):
            raise InputError(f"The term {term!r} has no letter, digit or emoji.")
    return [*dict.fromkeys(" ".join(tokenize(term)) for term in terms)], list(as_tags(tags))


class Blind:
    """Removes the terms, phrases and tags that the user names, such as a watermark."""

    def __init__(self, terms: Sequence[str] = (), tags: Sequence[str] = ()) -> None:
        self.terms, self.tags = _named(terms, tags)
        if not self.terms and not self.tags:
            raise UnsuitedError("Say what to remove, as in blind:terms=zipmeme or blind:tags=tie.")
        self.phrases = Phrases(self.terms)

    def apply_inputs(self, state: State, posts: Posts) -> Posts:
        tags = [
            {name: chance for name, chance in held.items() if name not in self.tags}
            for held in posts.tags
        ]
        return Posts(core.without_phrases(list(posts.texts), self.phrases), tags)


@dataclass(frozen=True)
class _Masks:
    phrases: Phrases
    of_phrase: Sequence[str]
    of_tag: dict[str, str]


class Masking:
    """Balducci, Rizzi and Fersini (2023): an element gives way to a mask of its score's sign.

    The elements are the selected ones, unless `terms` or `tags` names others. `modality` keeps to
    the text or to the tags.
    """

    def __init__(
        self, terms: Sequence[str] = (), tags: Sequence[str] = (), modality: str | None = None
    ) -> None:
        if modality not in (None, "text", "tags"):
            raise InputError("The modality of masking is text or tags.")
        self.terms, self.tags = _named(terms, tags)
        self.modality = modality

    def fit_inputs(self, training: Training) -> State:
        from evenhand.models.selection import holding, scored_elements

        if self.terms or self.tags:
            kinds = ["term"] * len(self.terms) + ["tag"] * len(self.tags)
            elements, labels = holding(training, self.terms + self.tags, kinds), training.labels
            # An element's score has the sign of the difference between its rates in the classes.
            negatives, positives = elements.count(labels.view(np.uint8), 2)
            scores = positives / labels.sum() - negatives / (~labels).sum()
        else:
            elements, scores = scored_elements(training)
        signs: dict[str, dict[str, bool]] = {"term": {}, "tag": {}}
        for name, kind, score in zip(elements.names, elements.kinds, scores, strict=True):
            if self.modality in (None, "text" if kind == "term" else "tags"):
                signs[kind][name] = bool(score > 0)
        return {kind: list(found.items()) for kind, found in signs.items()}

    def prepare(self, state: State) -> Any:
        masks = {True: "[POS-MASK]", False: "[NEG-MASK]"}
        return _Masks(
            Phrases([term for term, _ in state["term"]]),
            [TEXT_MARK + masks[raises] for _, raises in state["term"]],
            {tag: masks[raises] for tag, raises in state["tag"]},
        )

    def apply_inputs(self, masks: _Masks, posts: Posts) -> Posts:
        texts, tags = list(posts.texts), []
        starts, found = masks.phrases.find_all(texts)
        for held, phrases in zip(posts.tags, np.split(found, starts[1:-1]), strict=False):
            marks = [masks.of_phrase[phrase] for phrase in phrases.tolist()]
            marks += [masks.of_tag[t] for t in held.keys() & masks.of_tag if held[t] >= PRESENT]
            kept = {name: chance for name, chance in held.items() if name not in masks.of_tag}
            tags.append(kept | dict.fromkeys(sorted(marks), 1.0))
        return Posts(core.without_phrases(texts, masks.phrases), tags)
