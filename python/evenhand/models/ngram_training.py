"""Trains the `fast` classifier.

A logistic regression gives each word, pair of words and character n-gram a weight. Features are
scaled by their naive Bayes log ratio (Wang and Manning 2012) and their rarity. A small head,
fitted out of fold, then turns a text's sums of weights into a calibrated logit.
"""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

import numpy as np
from scipy import sparse

from evenhand._core import model as core
from evenhand.models.ngrams import TABLES, NgramModel
from evenhand.models.passages import Windows
from evenhand.models.regression import Labels, logistic, stacked
from evenhand.models.splits import Folds, Places
from evenhand.plugins.mitigations import Floats, Posts, State, Tags, Training

FREEDOM = 6.0
SMOOTHING = 3.0
GRAM_SCALE = 0.5
TAG_SCALE = 1.0
MOST_TAGS = 5_000

# The head's inputs are those of the kernel, and then the tags' part. These are the least slopes.
_LEAST = np.array([0.05, 0.05, 0, 0, 0, 0, -np.inf, 0.25])
_PLAIN = np.array([1.0, 1, 0, 0, 0, 0, 0, 1])


def tag_names(tags: Sequence[Tags]) -> list[str]:
    """The tags that are features: the commonest, in alphabetical order."""
    totals: dict[str, float] = {}
    for held in tags:
        for name, chance in held.items():
            totals[name] = totals.get(name, 0) + chance
    return sorted(sorted(sorted(totals), key=totals.__getitem__, reverse=True)[:MOST_TAGS])


def count_matrix(held: Any) -> Any:
    hashes, starts, ids = held
    shape = (len(starts) - 1, len(hashes))
    matrix = sparse.csr_array((np.ones(len(ids)), ids.astype(np.int32), starts), shape=shape)
    matrix.sum_duplicates()
    return matrix


class Design:
    """The features of some posts. Character n-grams are kept by word, not by post."""

    def __init__(self, posts: Posts) -> None:
        held, shares = core.index(list(posts.texts))
        words, pairs, grams = map(count_matrix, held)
        # What only one post or one word has tells nothing that the word does not.
        repeated = [
            np.flatnonzero(np.bincount(m.indices, minlength=m.shape[1]) > 1) for m in (pairs, grams)
        ]
        self.hashes = [held[0][0], held[1][0][repeated[0]], held[2][0][repeated[1]]]
        self.words, self.pairs = words.sign(), pairs[:, repeated[0]].sign()
        self.grams = grams[:, repeated[1]]
        self.spelling = sparse.diags_array(shares) @ self.grams if len(shares) else self.grams
        self.tag_names = tag_names(posts.tags)
        places = {name: at for at, name in enumerate(self.tag_names)}
        cells = [
            (chance, row, places[name])
            for row, tags in enumerate(posts.tags)
            for name, chance in tags.items()
            if name in places
        ]
        chances, *where = np.array(cells, float).reshape(-1, 3).T
        shape = (len(posts), len(places))
        self.tags = sparse.csr_array((chances, np.array(where, np.intp)), shape=shape)
        lengths = np.maximum(np.diff(self.words.indptr), 1) ** core.LENGTH_POWER
        self.text = sparse.diags_array(lengths) @ sparse.hstack([self.words, self.pairs], "csr")
        self.matrix = sparse.hstack([self.text, self.tags], "csr")
        # Made here, because SciPy sorts a matrix in place for these, and threads share it.
        self.text_squares, self.spelling_squares = self.text**2, self.spelling**2
        self.has_gram = self.grams.sign()

    def fit(self, labels: Labels, weights: Floats) -> State:
        """The tables of weights, with the regression's own bias."""
        weights = weights / weights[weights > 0].mean()
        classes = np.column_stack([weights * ~labels, weights * labels])
        of_words, totals = self.words.T @ classes, classes.sum(axis=0)
        scales = [
            _scale(of_words, totals, 0.0),
            _scale(self.pairs.T @ classes, totals, 1.01),
            _scale(self.has_gram.T @ of_words, totals, 1.01) * GRAM_SCALE,
        ]
        squares = np.append(scales[0] ** 2 + self.spelling_squares @ scales[2] ** 2, scales[1] ** 2)
        size = np.sqrt(weights @ (self.text_squares @ squares) / weights.sum()) or 1.0
        word, pair, gram = (_diagonal(scale / size) for scale in scales)
        tag = _diagonal(np.full(len(self.tag_names), TAG_SCALE))
        through = sparse.block_diag([sparse.hstack([word, self.spelling @ gram]), pair, tag], "csr")
        used = weights > 0
        found, bias = logistic(
            self.matrix[used], labels[used], weights[used], FREEDOM, through=through
        )
        words, pairs, tags = np.split(through @ found, np.cumsum([len(s) for s in scales[:2]]))
        grams = gram @ found[len(words) : len(words) + len(scales[2])]
        tables = {
            name: {"hashes": hashes[scale > 0], "weights": values[scale > 0].astype(np.float32)}
            for name, hashes, scale, values in zip(
                TABLES, self.hashes, scales, (words, pairs, grams), strict=True
            )
        }
        return {
            "kind": "ngrams",
            **tables,
            "tags": self.tag_names,
            "tag_weights": tags,
            "bias": bias,
        }


def _diagonal(values: Floats) -> Any:
    places = np.arange(len(values) + 1)
    return sparse.csr_array((values, places[:-1], places), shape=(len(values),) * 2)


def _scale(counts: Floats, totals: Floats, more_than: float) -> Floats:
    """(|log ratio| + ½) × √idf, or 0 for a feature that too few rows hold."""
    rates = counts / totals + SMOOTHING / totals.sum()
    held = counts.sum(axis=1)
    rarity = np.log(np.maximum((totals.sum() + 1) / (held + 1), 1.2))
    return (np.abs(np.log(rates[:, 1] / rates[:, 0])) + 0.5) * np.sqrt(rarity) * (held > more_than)  # type: ignore[no-any-return]


def _with_head(tables: State, slopes: Floats, bias: float, windows: Windows) -> State:
    head = {"bias": bias, "slopes": slopes[:-1].tolist(), **asdict(windows)}
    rest = {key: value for key, value in tables.items() if key != "bias"}
    return rest | {"head": head, "tag_weights": tables["tag_weights"] * slopes[-1]}


def train_ngrams(training: Training, folds: Folds, windows: Windows) -> tuple[State, Floats]:
    """The model, and the given rows' logits out of fold."""
    design, fold_tables = Design(training), []

    def head_inputs(tables: State, held: Places) -> Floats:
        fold_tables.append((tables, held))
        model = NgramModel(_with_head(tables, _PLAIN, 0.0, windows))
        posts = training.at(held)
        inputs = model.kernel.head_inputs(list(posts.texts)).reshape(len(held), -1)
        return np.column_stack([inputs, [*map(model.extra, posts.tags)]])

    tables, inputs = folds.cross(training, lambda w: design.fit(training.labels, w), head_inputs)
    short = ~np.isnan(inputs[:, 0])
    labels = training.labels[: len(inputs)][short]
    slopes, bias = _PLAIN, tables["bias"]
    if min(labels.sum(), (~labels).sum()) >= 20:
        slopes, bias = stacked(inputs[short], labels, _PLAIN, _LEAST)
    logits = inputs @ slopes + bias
    for its_tables, held in fold_tables:
        if len(long := held[~short[held]]):
            model = NgramModel(_with_head(its_tables, slopes, bias, windows))
            logits[long] = model.logits(training.at(long))
    return _with_head(tables, slopes, bias, windows), logits
