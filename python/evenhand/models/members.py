"""Classifiers of vectors, scored from plain arrays so that no scikit-learn release matters.

Each builder checks a member's state against the count of features, and returns the function from
rows to logits.
"""

from collections.abc import Callable

import numpy as np

from evenhand.models.file import array
from evenhand.plugins.mitigations import Floats, State

Member = Callable[[Floats], Floats]

_CELLS = 1 << 22


def sigmoid(logits: Floats) -> Floats:
    return 1 / (1 + np.exp(-np.maximum(logits, -700)))  # type: ignore[no-any-return]


def logit(chances: Floats, edge: float = 1e-9) -> Floats:
    clipped = np.clip(chances, edge, 1 - edge)
    return np.log(clipped / (1 - clipped))


def _in_blocks(member: Member, width: int) -> Member:
    size = _CELLS // max(width, 1) + 1
    return lambda rows: np.concatenate(
        [member(rows[at : at + size]) for at in range(0, max(len(rows), 1), size)]
    )


def squared_distances(rows: Floats, others: Floats, squares: Floats) -> Floats:
    """`squares` has the squared lengths of `others`."""
    return np.maximum((rows**2).sum(axis=1)[:, None] + squares - 2 * rows @ others.T, 0)  # type: ignore[no-any-return]


def _linear(state: State, dims: int) -> Member:
    weights, bias = array(state, "weights", dims), array(state, "bias")
    return lambda rows: rows @ weights + bias


def _kernel(state: State, dims: int) -> Member:
    landmarks, gamma = array(state, "landmarks", None, dims), abs(array(state, "gamma"))
    output, squares = _linear(state, len(landmarks)), (landmarks**2).sum(axis=1)
    return _in_blocks(
        lambda rows: output(np.exp(-gamma * squared_distances(rows, landmarks, squares))),
        len(landmarks),
    )


def _neighbours(state: State, dims: int) -> Member:
    known = array(state, "rows", None, dims)
    labels, weights = (array(state, name, len(known)) for name in ("labels", "weights"))
    count, squares = int(state["count"]), (known**2).sum(axis=1)
    if not 1 <= count <= len(known) or (weights <= 0).any():
        raise ValueError("the count or the weights of the neighbours are out of range")

    def vote(rows: Floats) -> Floats:
        # Rounded, so that ties fall the same way in a batch of any size.
        distances = squared_distances(rows, known, squares).astype(np.float32).round(6)
        near = distances <= np.partition(distances, count - 1)[:, count - 1, None]
        return logit(near @ (labels * weights) / (near @ weights))

    return _in_blocks(vote, len(known))


def _gaussian(state: State, dims: int) -> Member:
    means, variances = array(state, "means", 2, dims), array(state, "variances", 2, dims)
    if (variances <= 0).any():
        raise ValueError("a variance is not above 0")
    bias = array(state, "bias") + np.log(variances[0] / variances[1]).sum() / 2

    def spread(rows: Floats, label: int) -> Floats:
        return ((rows - means[label]) ** 2 / variances[label]).sum(axis=1)  # type: ignore[no-any-return]

    return lambda rows: bias + (spread(rows, 0) - spread(rows, 1)) / 2


def _tree(state: State, dims: int) -> Member:
    cuts = array(state, "cuts", None)
    chances, children = array(state, "chances", len(cuts)), array(state, "children", 2, len(cuts))
    features, leaf = array(state, "features", len(cuts)), children[0] < 0
    # Children come after their parent, so every walk ends.
    onward = ((children > np.arange(len(cuts))) & (children < len(cuts))).all(axis=0)
    whole = (children % 1 == 0).all()
    if not (len(cuts) and whole and (leaf | onward & (features >= 0) & (features < dims)).all()):
        raise ValueError("a tree index is out of range")
    below, columns = children.astype(np.intp), features.astype(np.intp)

    def walk(rows: Floats) -> Floats:
        nodes = np.zeros(len(rows), np.intp)
        while len(going := np.flatnonzero(~leaf[nodes])):
            at = nodes[going]
            right = rows[going, columns[at]].astype(np.float32) > cuts[at]
            nodes[going] = below[right.astype(np.intp), at]
        return logit(chances[nodes])

    return walk


def _network(state: State, dims: int) -> Member:
    hidden = array(state, "hidden", dims, None)
    biases, output = array(state, "biases", hidden.shape[1]), _linear(state, hidden.shape[1])
    return lambda rows: output(np.maximum(rows @ hidden + biases, 0))


BUILDERS = {
    "linear": _linear,
    "kernel": _kernel,
    "neighbours": _neighbours,
    "gaussian": _gaussian,
    "tree": _tree,
    "network": _network,
}


def member_of(state: State, dims: int) -> Member:
    return BUILDERS[state["kind"]](state, dims)
