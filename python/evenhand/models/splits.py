"""Which rows are trained on and which are held out. Duplicates and clusters stay together."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.sparse import csgraph

from evenhand.data.dataset import DEV, TEST, Dataset
from evenhand.errors import InputError
from evenhand.models.posts import fingerprints
from evenhand.models.threads import threaded
from evenhand.plugins.mitigations import Floats, Training

FOLDS = 5

Places = NDArray[np.intp]
M = TypeVar("M")


def units_of(data: Dataset) -> Places:
    """A number for each row, shared by rows with the same terms or the same cluster."""
    prints = fingerprints(data.texts, data.tags)
    if data.tags:
        # Many images have no text and the same few tags, without being copies of each other.
        blank = data.texts.blank()
        prints[blank] = np.flatnonzero(blank)
    units = np.unique(prints, return_inverse=True)[1]
    if data.clusters is not None:
        others = units.max() + 1 + data.clusters.astype(np.int64)
        shape = (others.max() + 1,) * 2
        links = sparse.coo_array((np.ones(len(data)), (units, others)), shape=shape)
        units = np.unique(
            csgraph.connected_components(links, directed=False)[1][units], return_inverse=True
        )[1]
    return units


def dealt(units: Places, labels: NDArray[np.bool], seed: int) -> Places | None:
    """A fold for each row, with about the same share of each class in each.

    `None` if some fold's other rows would lack a class.
    """
    sizes, positives = np.bincount(units), np.bincount(units, labels)
    order = np.random.default_rng(seed).permutation(len(sizes))
    # Dealt in turn, within each class from the largest unit down.
    order = order[np.lexsort((-sizes[order], 2 * positives[order] >= sizes[order]))]
    folds = (np.argsort(order) % FOLDS)[units]
    return folds if all(len(np.unique(folds[labels == c])) > 1 for c in (False, True)) else None


@dataclass(frozen=True)
class Sides:
    """`final` has the rows of the saved model: `fit`, or all rows if the split was ours."""

    fit: Dataset
    held: Dataset | None
    final: Dataset
    notes: Sequence[str]

    @classmethod
    def of(cls, data: Dataset, seed: int) -> "Sides":
        if not isinstance(data, Dataset):
            raise InputError("Give a Dataset; make one with read_dataset or Dataset.")
        if not isinstance(seed, int | np.integer) or not 0 <= seed < 2**32:
            raise InputError(f"The seed must be a whole number from 0 to {2**32 - 1:,}.")
        notes, known = list(data.notes), data.both_classes() >= 0
        if not known.all():
            notes.append(f"Rows with no label, left out: {(~known).sum():,}.")
            data = data.take(known)
        if blank := int(data.texts.blank().sum()):
            notes.append(f"Rows with an empty text, kept: {blank:,}.")
        units, labels = units_of(data), data.both_classes() == 1
        if data.split is not None and data.split.any():
            held = data.split == (TEST if (data.split == TEST).any() else DEV)
            if len(set(labels[~held].tolist())) < 2:
                raise InputError("The train rows of --split must hold both classes.")
            fit = final = data.take(~held)
            if copies := int((held & (seen := np.isin(units, units[~held]))).sum()):
                notes.append(
                    f"Held-out rows that share a text or cluster with a training row, left out of "
                    f"the figures: {copies:,}."
                )
            held &= ~seen
        else:
            folds = dealt(units, labels, seed)
            enough = min(len(np.unique(units[labels == c])) for c in (False, True)) >= FOLDS
            held = folds == 0 if enough and folds is not None else np.zeros(len(data), bool)
            fit, final = data.take(~held) if held.any() else data, data
        measurable = len(set(labels[held].tolist())) == 2
        return cls(fit, data.take(held) if measurable else None, final, notes)


@dataclass(frozen=True)
class Folds:
    """The fold of each given row."""

    of_row: Places
    leaky: bool
    """Copies of a row stand in other folds, since there are too few different ones."""

    @classmethod
    def of(cls, data: Dataset, seed: int) -> "Folds":
        labels = data.both_classes() == 1
        if (folds := dealt(units_of(data), labels, seed)) is not None:
            return cls(folds, False)
        if (folds := dealt(np.arange(len(data)), labels, seed)) is None:
            raise InputError(
                "Training needs at least two rows of each class, and far more to do well."
            )
        return cls(folds, True)

    def parts(self) -> list[Places]:
        return [np.flatnonzero(self.of_row == fold) for fold in np.unique(self.of_row)]

    def cross(
        self, training: Training, fit: Callable[[Floats], M], score: Callable[[M, Places], Floats]
    ) -> tuple[M, Floats]:
        """The model of all rows, and each given row's outputs from a model that never saw it.

        `fit` takes a weight for each training row.
        """

        def run(held: Places | None) -> tuple[M | None, Floats]:
            if held is None:
                return fit(training.weights), np.empty(0)
            weights = training.weights * ~np.isin(training.origins, held)
            if not (weights[training.labels].any() and weights[~training.labels].any()):
                raise InputError("The mitigations leave too few rows of one class to train on.")
            return None, score(fit(weights), held)

        parts = self.parts()
        (model, _), *scored = threaded(run, [None, *parts])
        assert model is not None
        return model, np.concatenate([out for _, out in scored])[np.argsort(np.concatenate(parts))]
