"""The data score of Balducci, Rizzi and Fersini (2023): leave-one-out under naive Bayes."""

from typing import Literal

import numpy as np
from numpy.typing import NDArray

from evenhand._core import stats
from evenhand.data.blocks import Blocks
from evenhand.data.membership import Membership
from evenhand.errors import InputError
from evenhand.metrics.estimates import Estimates, Z

Smoothing = Literal["default", "clamp"]

MIN_ROWS = 10
SELECTED = 10


def data_scores(
    sets: Membership | Blocks, labels: NDArray[np.int8], min_rows: int, smoothing: Smoothing
) -> tuple[NDArray[np.intp], NDArray[np.int64], Estimates]:
    """The places of the elements in at least `min_rows` labelled rows, those rows, the scores."""
    if smoothing not in ("default", "clamp") or min_rows < 1:
        raise InputError("The smoothing is default or clamp, and the least rows is 1 or more.")
    counts = sets.count((labels + 1).view(np.uint8), 3)[1:]
    kept = np.flatnonzero(counts.sum(axis=0) >= min_rows)
    holding, sizes = counts[:, kept], np.array([[np.sum(labels == 0)], [np.sum(labels == 1)]])
    rows = holding.sum(axis=0)
    if smoothing == "clamp":
        edge = np.minimum(1 / sizes, 0.5)
        chances = np.clip(holding / sizes, edge, 1 - edge)
    else:
        chances = (holding + 1) / (sizes + sizes.sum() / rows)
    log_ratios = np.full(len(sets.names), np.nan)
    log_ratios[kept] = np.log(chances[1] / chances[0])
    sums = np.zeros((len(sets.names), 3))
    for block, csr in sets.blocks():
        sums += stats.leave_one_out_sums(csr, labels[block] >= 0, log_ratios)
    mean, square, slope = sums[kept].T / rows
    # The score varies with the rows that it is a mean over, and with its own log ratio.
    ratio_variance = ((1 - chances) / (holding + 1)).sum(axis=0)
    half = Z * np.sqrt(np.maximum(square - mean**2, 0) / rows + slope**2 * ratio_variance)
    return kept, rows, Estimates(mean, mean - half, mean + half, "").clipped(-1, 1)


def selected(kinds: NDArray[np.str_], scores: NDArray[np.float64]) -> NDArray[np.intp]:
    """The places of the ten highest and the ten lowest terms, and likewise of the tags."""
    chosen = []
    for kind in ("term", "tag"):
        for sign in (1, -1):
            candidates = np.flatnonzero((kinds == kind) & (sign * scores > 0))
            chosen.append(
                candidates[np.argsort(-sign * scores[candidates], kind="stable")][:SELECTED]
            )
    return np.concatenate(chosen)
