"""Several classifiers, of the text and of the tags, combined into one logit."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np

from evenhand.models.file import array
from evenhand.models.members import logit, member_of, sigmoid
from evenhand.models.ngrams import NgramModel
from evenhand.plugins.encoders import Vectors
from evenhand.plugins.mitigations import TEXT_MARK, Floats, Posts, State, Tags

Features = Mapping[str, Floats]


def tag_matrix(tags: Sequence[Tags], names: Sequence[str]) -> Floats:
    places = {name: at for at, name in enumerate(names)}
    matrix = np.zeros((len(tags), len(names)))
    for row, held in enumerate(tags):
        for name in held.keys() & places.keys():
            matrix[row, places[name]] = held[name]
    return matrix


def features_of(tags: Sequence[Tags], names: Sequence[str], vectors: Vectors | None) -> Features:
    """Each modality's matrix. Marks of the text stand beside its vectors."""
    marks = tag_matrix(tags, [name for name in names if name.startswith(TEXT_MARK)])
    return {
        "text": marks if vectors is None else np.hstack([vectors, marks]),
        "tags": tag_matrix(tags, [name for name in names if not name.startswith(TEXT_MARK)]),
    }


def model_average(logits: Floats, f1: Floats) -> Floats:
    """P(c | x) ∝ Σ_k P_k(c | x) · F1_kc, as a logit. `f1` has a row for each class."""
    negative, positive = (
        (sigmoid(-logits) * f1[0]).sum(axis=1),
        (sigmoid(logits) * f1[1]).sum(axis=1),
    )
    return logit(positive / np.maximum(positive + negative, 1e-300))


class Ensemble:
    """`dims` is the length of the text's vectors, as the mitigations leave them."""

    def __init__(self, state: State, dims: int) -> None:
        self.tags: list[str] = list(state["tags"])
        widths = features_of([], self.tags, np.empty((0, dims), np.float32))
        self._members = [_reader(member, widths) for member in state["members"]]
        if not self._members:
            raise ValueError("there are no members")
        self.combine: Callable[[Floats], Floats]
        if "f1" in state:
            f1 = np.abs(array(state, "f1", 2, len(self._members)))
            self.combine = lambda logits: model_average(logits, f1)
        else:
            slopes, bias = array(state, "slopes", len(self._members)), array(state, "bias")
            self.combine = lambda logits: (logits * slopes).sum(axis=1) + bias

    def member_logits(self, posts: Posts, vectors: Vectors | None) -> Floats:
        features = features_of(posts.tags, self.tags, vectors)
        return np.column_stack([member(posts, features) for member in self._members])

    def logits(self, posts: Posts, vectors: Vectors | None) -> Floats:
        # A matrix product's last bits depend on the size of the batch.
        return self.combine(self.member_logits(posts, vectors)).round(7)


def _reader(state: State, widths: Features) -> Callable[[Posts, Features], Floats]:
    if state["kind"] == "ngrams":
        ngrams = NgramModel(state)
        return lambda posts, _: ngrams.logits(posts)
    modality = state["modality"]
    member = member_of(state, widths[modality].shape[1])
    return lambda _, features: member(features[modality])
