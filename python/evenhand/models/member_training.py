"""Fits classifiers of vectors, and keeps nothing of them but arrays."""

from collections.abc import Callable, Mapping
from functools import partial

import numpy as np

from evenhand.models.members import squared_distances
from evenhand.models.regression import Labels, logistic
from evenhand.plugins.mitigations import Floats, State

Fit = Callable[[Floats, Labels, Floats, int], State]
"""From rows, labels, weights above 0 with a mean of 1, and a seed."""

LANDMARKS = 2_000


def linear(rows: Floats, labels: Labels, weights: Floats, seed: int, freedom: float = 4.0) -> State:
    centre = rows.mean(axis=0)
    size = np.sqrt(rows.var(axis=0).sum()) or 1.0
    found, bias = logistic((rows - centre) / size, labels, weights, freedom)
    return {"kind": "linear", "weights": found / size, "bias": bias - centre @ found / size}


def kernel(rows: Floats, labels: Labels, weights: Floats, seed: int) -> State:
    """Logistic regression under a Gaussian kernel, by Nyström's approximation."""
    random = np.random.default_rng(seed)
    # The rarer class gets half of the landmarks.
    chosen = [random.permutation(np.flatnonzero(labels == c))[: LANDMARKS // 2] for c in (0, 1)]
    landmarks = rows[np.concatenate(chosen)].astype(np.float32)
    gamma, squares = 0.5 / (rows.var(axis=0).sum() or 1.0), (landmarks**2).sum(axis=1)

    def near(some: Floats) -> Floats:
        distances = squared_distances(some.astype(np.float32), landmarks, squares)
        return np.exp(np.float32(-gamma) * distances)

    lower = np.linalg.cholesky(near(landmarks) + 1e-2 * np.eye(len(landmarks)))
    whiten = np.linalg.inv(lower).T.astype(np.float32)
    found, bias = logistic(near(rows) @ whiten, labels, weights, 8.0)
    fitted = {"landmarks": landmarks, "gamma": gamma, "weights": whiten @ found, "bias": bias}
    return {"kind": "kernel", **fitted}


def _svm(rows: Floats, labels: Labels, weights: Floats, seed: int, freedom: float) -> State:
    from sklearn.svm import LinearSVC

    svm = LinearSVC(C=freedom, dual=False).fit(rows, labels, weights)
    return {"kind": "linear", "weights": svm.coef_[0], "bias": svm.intercept_[0]}


def _neighbours(rows: Floats, labels: Labels, weights: Floats, seed: int, count: int) -> State:
    known = {"rows": rows.astype(np.float32), "labels": labels, "weights": weights}
    return {"kind": "neighbours", **known, "count": min(count, len(rows))}


def _gaussian(rows: Floats, labels: Labels, weights: Floats, seed: int) -> State:
    from sklearn.naive_bayes import GaussianNB

    bayes = GaussianNB().fit(rows, labels, weights)
    bias = np.log(bayes.class_prior_[1] / bayes.class_prior_[0])
    spread = np.maximum(bayes.var_, 1e-12)
    return {"kind": "gaussian", "means": bayes.theta_, "variances": spread, "bias": bias}


def _multinomial(rows: Floats, labels: Labels, weights: Floats, seed: int) -> State:
    from sklearn.naive_bayes import MultinomialNB

    bayes = MultinomialNB().fit(rows, labels, weights)
    (against, towards), priors = bayes.feature_log_prob_, bayes.class_log_prior_
    return {"kind": "linear", "weights": towards - against, "bias": priors[1] - priors[0]}


def _tree(rows: Floats, labels: Labels, weights: Floats, seed: int, depth: int) -> State:
    from sklearn.tree import DecisionTreeClassifier

    tree = DecisionTreeClassifier(max_depth=depth, random_state=seed).fit(rows, labels, weights)
    nodes = tree.tree_
    return {
        "kind": "tree",
        "children": np.stack([nodes.children_left, nodes.children_right]),
        "features": nodes.feature.copy(),
        "cuts": nodes.threshold.copy(),
        "chances": nodes.value[:, 0, 1] / nodes.value[:, 0].sum(axis=1),
    }


def _network(rows: Floats, labels: Labels, weights: Floats, seed: int) -> State:
    from sklearn.neural_network import MLPClassifier

    random = np.random.RandomState(seed)
    size = min(200, len(rows))
    network = MLPClassifier((100,), alpha=0.05, batch_size=size, random_state=random)
    # About 2,500 steps: small sets need more passes, and large ones overfit in as many.
    passes, rows32 = int(np.clip(2_500 * size / len(rows), 5, 200)), rows.astype(np.float32)
    order = np.tile(np.arange(len(rows)), passes)
    for part in np.array_split(order, min(passes, len(order) // 20_000 + 1)):
        network.partial_fit(rows32[part], labels[part], weights[part], classes=[False, True])
    (hidden, output), (biases, bias) = network.coefs_, network.intercepts_
    layers = {"hidden": hidden, "biases": biases, "weights": output[:, 0], "bias": bias[0]}
    return {"kind": "network", **layers}


PAPER: Mapping[str, Mapping[str, Fit]] = {
    "text": {
        "svm": partial(_svm, freedom=10),
        "knn": partial(_neighbours, count=21),
        "naive-bayes": _gaussian,
        "tree": partial(_tree, depth=3),
        "mlp": _network,
    },
    "tags": {
        "svm": partial(_svm, freedom=1),
        "knn": partial(_neighbours, count=23),
        "naive-bayes": _multinomial,
        "tree": partial(_tree, depth=6),
        "mlp": _network,
    },
}
"""The members and settings of Balducci, Rizzi and Fersini (2023)."""
