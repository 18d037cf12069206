"""Mitigations that weight the training rows, or add to them."""

from dataclasses import replace
from typing import Any

import numpy as np
from scipy import special

from evenhand.audits.flips import Swaps
from evenhand.audits.identities import mentions
from evenhand.data.dataset import Dataset
from evenhand.errors import InputError
from evenhand.models.regression import logistic
from evenhand.plugins.mitigations import Training, UnsuitedError


def _share(name: str, value: float) -> float:
    if not 0 <= value <= 1:
        raise InputError(f"The {name} must be from 0 to 1, not {value}.")
    return value


class Swap:
    """Adds copies of rows with one group's terms swapped for another's.

    A row's copies together weigh `strength` times as much as the row.
    """

    def __init__(self, strength: float = 1.0) -> None:
        self.strength = _share("strength", strength)

    def fit_rows(self, training: Training) -> Training:
        swaps = Swaps.of(
            Dataset(training.texts), training.lexicon, 3 * len(training), training.seed
        )
        copies = np.bincount(swaps.rows)[swaps.rows]
        return training.plus(swaps.texts, like=swaps.rows, weight=self.strength / copies)


class Reweight:
    """Weights each row by P(label) / P(label | identity terms), to the power `strength`."""

    def __init__(self, strength: float = 1.0) -> None:
        self.strength = _share("strength", strength)

    def fit_rows(self, training: Training) -> Training:
        labels, weights = training.labels, training.weights
        held = mentions(Dataset(training.texts), training.lexicon).matrix.astype(float)
        slopes, bias = logistic(held, labels, weights, 1.0)
        given = special.expit(np.where(labels, 1, -1) * (held @ slopes + bias))
        share = np.average(labels, weights=weights)
        ratios = np.where(labels, share, 1 - share) / given
        return training.weighted(ratios.clip(0.1, 10) ** self.strength)


class Repair:
    """REPAIR (Li and Vasconcelos 2019): keeps the rows of each class that a linear model finds
    hardest. `keep` is their share."""

    STEPS = 100

    def __init__(self, keep: float = 0.5, modality: str | None = None) -> None:
        if modality not in (None, "text", "tags") or not keep:
            raise InputError("repair takes a keep above 0, and a modality of text or tags.")
        self.keep = _share("share to keep", keep)
        self.modality: Any = modality

    def fit_rows(self, training: Training) -> Training:
        features = training.features(self.modality)
        if not features.shape[1]:
            raise UnsuitedError(f"repair has no {self.modality or 'features'} to work on.")
        labels = training.labels[: features.shape[0]]
        hardness, kept = self._row_logits(features, labels), np.zeros(len(labels))
        for label in (False, True):
            rows = np.flatnonzero(labels == label)
            count = max(int(np.ceil(self.keep * len(rows))), min(len(rows), 10))
            kept[rows[np.argsort(-hardness[rows], kind="stable")[:count]]] = 1
        return replace(training.weighted(kept[training.origins]), weighs=self.modality)

    def _row_logits(self, features: Any, labels: Any) -> Any:
        """ω, by turns of a step of the model on L and a step of ω on 1 − L/H."""
        features = features / (np.sqrt((features * features).sum() / len(labels)) or 1.0)
        slopes, bias, omega = np.zeros(features.shape[1]), 0.0, np.zeros(len(labels))
        speed = np.zeros_like(slopes)
        for _ in range(self.STEPS):
            weights = special.expit(omega)
            shares = weights / weights.sum()
            logits = features @ slopes + bias
            losses = np.logaddexp(0, np.where(labels, -logits, logits))
            residuals = shares * (special.expit(logits) - labels)
            speed = 0.9 * speed + residuals @ features
            slopes, bias = slopes - 4 * speed, bias - residuals.sum()
            positive = shares @ labels
            surprise = -np.log(np.where(labels, positive, 1 - positive))
            loss, entropy = shares @ losses, shares @ surprise
            # The slope of L/H in each weight, times the weights' sum.
            gain = (losses - loss) / entropy - loss * (surprise - entropy) / entropy**2
            omega += 0.1 * gain * weights * (1 - weights)
        return omega
