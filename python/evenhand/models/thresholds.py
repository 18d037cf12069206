"""The score from which a post is flagged, fitted on scores out of fold."""

from dataclasses import dataclass

import numpy as np

from evenhand.errors import InputError
from evenhand.models.members import sigmoid
from evenhand.models.regression import Labels
from evenhand.plugins.mitigations import Floats


@dataclass(frozen=True)
class Target:
    """What the user wants of the threshold. With nothing given, the best macro-F1."""

    threshold: float | None = None
    fpr: float | None = None
    precision: float | None = None

    def __post_init__(self) -> None:
        given = [value for value in vars(self).values() if value is not None]
        if len(given) > 1:
            raise InputError("Give only one of --threshold, --target-fpr and --target-precision.")
        if given and not 0 <= given[0] <= 1:
            raise InputError("A threshold, false-positive rate or precision is from 0 to 1.")

    def __str__(self) -> str:
        if self.fpr is not None:
            return f"a false-positive rate of {self.fpr:g}"
        if self.precision is not None:
            return f"a precision of {self.precision:g}"
        return "the best macro-F1" if self.threshold is None else "the value given"

    def fit(self, logits: Floats, labels: Labels) -> float:
        if self.threshold is not None:
            return float(self.threshold)
        if self.fpr is None and self.precision is None:
            return float(sigmoid(np.array(_best_f1_logit(logits, labels))))
        values, places = np.unique(-sigmoid(logits), return_inverse=True)
        caught, false = (np.bincount(places, side).cumsum() for side in (labels, ~labels))
        # Half-way to the next score down, so that rounding moves no row across.
        cuts = (-values + np.append(-values[1:], 0)) / 2
        if self.fpr is not None:
            meeting = cuts[false <= self.fpr * false[-1]]
            return float(meeting[-1] if len(meeting) else np.nextafter(-values[0], 2))
        precisions = caught / (caught + false)
        if not len(meeting := cuts[precisions >= self.precision]):
            raise InputError(
                f"No threshold gives a precision of {self.precision:g}; the most is "
                f"{precisions.max():.3f}."
            )
        return float(meeting[-1])

    def flag_rates(self, logits: Floats, labels: Labels) -> Floats:
        """The shares of rows flagged at which the model is to be fair: that of this target and, if
        the user has set none, the share of abusive rows."""
        rate = np.mean(sigmoid(logits) >= self.fit(logits, labels))
        rates = np.array([labels.mean(), rate] if self == Target() else [rate])
        return rates.clip(1 / len(labels), 1 - 1 / len(labels))


def _best_f1_logit(logits: Floats, labels: Labels) -> float:
    """The logit with the best macro-F1. Decisions are softened, which steadies the choice."""
    low, high = np.quantile(logits, [0.001, 0.999])
    if high - low < 1e-9:
        return float(high + (1e-6 if labels.mean() < 0.5 else -1e-6))
    edges = np.linspace(low, high, 801)
    cuts, inside = (edges[1:] + edges[:-1]) / 2, logits.clip(low, high)
    flags = sigmoid((cuts - cuts[:, None]) / (0.08 * inside.std()))
    caught, false = (flags @ np.histogram(inside[side], edges)[0] for side in (labels, ~labels))
    cleared, errors = (~labels).sum() - false, false + labels.sum() - caught
    f1 = caught / (2 * caught + errors) + cleared / (2 * cleared + errors)
    return float(cuts[f1.argmax()])
