"""A classifier between its mitigations: the one path from posts to scores."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from evenhand._core import model as core
from evenhand.errors import InputError
from evenhand.models.encoding import Encoding
from evenhand.models.ensemble import Ensemble
from evenhand.models.members import logit, sigmoid
from evenhand.models.ngrams import NgramModel
from evenhand.models.passages import Windows
from evenhand.models.posts import packed_parts
from evenhand.models.steps import Step
from evenhand.plugins.encoders import Vectors
from evenhand.plugins.mitigations import Floats, Posts, State, Tags
from evenhand.plugins.registry import Registry, default_registry

OUTSIDE = {"kind": "outside"}
"""The state of a classifier that is not ours, and whose scores are handed in."""

SCORE_EDGE = 1e-7
_BATCH = 8_192


class Pipeline:
    """`encoder` is an `Encoding` that is at hand, or a spec in place of the saved one."""

    def __init__(
        self, state: State, registry: Registry | None, encoder: Encoding | str | None = None
    ) -> None:
        self.steps = [
            Step.of(step["spec"], step["stage"], step["state"], registry or default_registry())
            for step in state["steps"]
        ]
        self.encoding, dims = None, 0
        if saved := state["encoder"]:
            self.encoding = (
                encoder
                if isinstance(encoder, Encoding)
                else Encoding.restored(saved, registry or default_registry(), encoder)
            )
            dims = self._through(self.encoding.state()["probes"]).shape[1]
        classifier = state["classifier"]
        self.classifier: NgramModel | Ensemble | None = None
        if classifier["kind"] == "ngrams":
            self.classifier = NgramModel(classifier)
        elif classifier != OUTSIDE:
            self.classifier = Ensemble(classifier, dims)
        self.windows = Windows(**state["windows"])

        # The n-gram model and the built-in offset run as one Rust call.
        self.whole: NgramModel | None = None
        self.offset: Any = self.steps[0].prepared if self.steps else None
        fused = not self.steps or (len(self.steps) == 1 and isinstance(self.offset, core.Offset))
        if fused and isinstance(self.classifier, NgramModel):
            self.whole = self.classifier

    def _at(self, stage: str) -> list[Step]:
        return [step for step in self.steps if step.stage == stage]

    def _through(self, vectors: Vectors) -> Vectors:
        for step in self._at("vectors"):
            vectors = step.vectors(vectors)
        return vectors

    def edited(self, posts: Posts) -> Posts:
        for step in self._at("inputs"):
            posts = step.posts(posts)
        return posts

    def vectors(self, posts: Posts) -> Vectors | None:
        return self._through(self.encoding(posts.texts)) if self.encoding else None

    def scores(
        self, texts: Sequence[str], tags: Sequence[Tags] | None, given: Floats | None = None
    ) -> Floats:
        """`texts` is a list or a data set's column. `given` has an outside classifier's scores."""
        if whole := self.whole:
            extras, parts, start = whole.extras(tags), [np.empty(0)], 0
            for count, packed in packed_parts(texts):
                own = None if extras is None else extras[start : (start := start + count)]
                parts.append(whole.kernel.scores(packed, own, self.offset))
            return np.concatenate(parts)
        scores = np.empty(len(texts))
        for start in range(0, len(texts), _BATCH):
            rows = slice(start, start + _BATCH)
            posts = self.edited(
                Posts(texts[rows], tags[rows] if tags else [{}] * len(scores[rows]))
            )
            logits = before = self._logits(posts, None if given is None else given[rows])
            for step in self._at("scores"):
                logits = step.logits(posts, logits)
            scores[rows] = sigmoid(logits)
            if given is not None:
                scores[rows] = np.where(logits == before, given[rows], scores[rows])
        return scores

    def _logits(self, posts: Posts, given: Floats | None) -> Floats:
        if isinstance(self.classifier, NgramModel):
            return self.classifier.logits(posts)
        if self.classifier:
            cuts = [self.windows.cut(text) for text in posts.texts]
            counts = np.array([len(cut) for cut in cuts])
            texts = [t[a:b] for t, cut in zip(posts.texts, cuts, strict=True) for a, b in cut]
            parts = Posts(texts, posts.at(np.arange(len(posts)).repeat(counts)).tags)
            logits = self.classifier.logits(parts, self.vectors(parts))
            return np.maximum.reduceat(logits, counts.cumsum() - counts) - self.windows.toll(counts)
        if given is None:
            raise InputError(
                "This model corrects another classifier. Give that classifier's scores (score=, "
                "scores=, --score, --scores), or the classifier itself (model=, --model)."
            )
        return logit(given, SCORE_EDGE)
