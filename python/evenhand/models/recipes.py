"""The recipes: from mitigated training rows to a classifier and its logits out of fold."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace

import numpy as np

from evenhand.errors import InputError
from evenhand.models import member_training
from evenhand.models.ensemble import Features, features_of, model_average
from evenhand.models.member_training import PAPER, Fit
from evenhand.models.members import member_of
from evenhand.models.ngram_training import tag_names, train_ngrams
from evenhand.models.passages import Windows
from evenhand.models.regression import Labels, stacked
from evenhand.models.splits import Folds, Places
from evenhand.plugins.encoders import Vectors
from evenhand.plugins.mitigations import Floats, State, Training

NGRAMS = "ngrams"
DEFAULT_ENCODERS = {"fast": NGRAMS, "best": "sentence", "bma": "sentence"}


@dataclass(frozen=True)
class Lesson:
    """What a recipe learns from. `vectors` is `None` if no encoder is in use."""

    training: Training
    vectors: Vectors | None
    folds: Folds
    windows: Windows

    @property
    def labels(self) -> Labels:
        """Those of the given rows."""
        return self.training.labels[: len(self.folds.of_row)]

    def features(self) -> tuple[list[str], Features]:
        """The tags' names, and the matrix of each modality that the rows have."""
        names = tag_names(self.training.tags)
        features = features_of(self.training.tags, names, self.vectors)
        found = {name: matrix for name, matrix in features.items() if np.ptp(matrix, axis=0).any()}
        if not found:
            raise InputError("All the rows have the same text and tags, so nothing can be learned.")
        return names, found

    def member(self, name: str, fit: Fit, modality: str, matrix: Floats) -> "Trained":
        training = self.training
        if training.weighs not in (None, modality):
            training = replace(training, weights=np.ones(len(training)))

        def weighted(weights: Floats) -> State:
            used = weights > 0
            shares = weights[used] / weights[used].mean()
            return fit(matrix[used], training.labels[used], shares, training.seed)

        def score(state: State, held: Places) -> Floats:
            return member_of(state, matrix.shape[1])(matrix[held])

        state, logits = self.folds.cross(training, weighted, score)
        return Trained({**state, "name": name, "modality": modality}, logits)


@dataclass(frozen=True)
class Trained:
    """`members` has a column of logits for each member of a Bayesian model average."""

    state: State
    logits: Floats
    members: Floats | None = None


def _stack(lesson: Lesson, names: list[str], members: list[Trained]) -> Trained:
    inputs, even = np.column_stack([member.logits for member in members]), 1 / len(members)
    slopes, bias = stacked(inputs, lesson.labels, [even] * len(members), [0.02] * len(members))
    states = [member.state for member in members]
    state = {"kind": "ensemble", "tags": names, "members": states, "slopes": slopes, "bias": bias}
    return Trained(state, inputs @ slopes + bias)


def fast(lesson: Lesson) -> Trained:
    """N-grams in Rust or, with another encoder, a linear model of its vectors."""
    if lesson.vectors is None:
        return Trained(*train_ngrams(lesson.training, lesson.folds, lesson.windows))
    names, features = lesson.features()
    members = [lesson.member("linear", member_training.linear, *pair) for pair in features.items()]
    return _stack(lesson, names, members)


def best(lesson: Lesson) -> Trained:
    """The n-gram model, stacked with a kernel model of the encoder's vectors and of the tags."""
    names, features = lesson.features()
    members = [lesson.member("kernel", member_training.kernel, *pair) for pair in features.items()]
    return _stack(lesson, names, [fast(replace(lesson, vectors=None)), *members])


def bma(lesson: Lesson) -> Trained:
    """The Bayesian model average of Balducci, Rizzi and Fersini (2023)."""
    names, features = lesson.features()
    members = []
    for modality, matrix in features.items():
        for name, fit in PAPER[modality].items():
            member = lesson.member(name, fit, modality, matrix)
            members.append(_calibrated(member, lesson.labels) if name == "svm" else member)
    logits = np.column_stack([member.logits for member in members])
    f1 = np.maximum(class_f1(logits, lesson.labels), 1e-6)
    states = [member.state for member in members]
    state = {"kind": "ensemble", "tags": names, "members": states, "f1": f1}
    return Trained(state, model_average(logits, f1), logits)


def _calibrated(svm: Trained, labels: Labels) -> Trained:
    """Platt's scaling, which keeps a linear model linear."""
    (slope,), bias = stacked(svm.logits[:, None], labels, [2.0], [0.02], firmness=0.1)
    scaled = {"weights": svm.state["weights"] * slope, "bias": svm.state["bias"] * slope + bias}
    return Trained(svm.state | scaled, svm.logits * slope + bias)


def class_f1(logits: Floats, labels: Labels) -> Floats:
    """Each column's F1 for the negative class, and below it for the positive one."""
    right = (logits > 0) == labels[:, None]
    hits = np.stack([right[~labels].sum(axis=0), right[labels].sum(axis=0)])
    return 2 * hits / np.maximum(2 * hits + (~right).sum(axis=0), 1)  # type: ignore[no-any-return]


RECIPES: Mapping[str, Callable[[Lesson], Trained]] = {"fast": fast, "best": best, "bma": bma}
