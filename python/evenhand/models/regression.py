"""The logistic regressions that training needs."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import optimize, special

from evenhand.plugins.mitigations import Floats

Labels = NDArray[np.bool]


def _loss(logits: Floats, labels: Labels, weights: Floats) -> float:
    return float(weights @ np.logaddexp(0, np.where(labels, -logits, logits)))


def logistic(
    design: Any, labels: Labels, weights: Floats, freedom: float, *, through: Any = None
) -> tuple[Floats, float]:
    """Coefficients and a bias that minimise the log loss + ‖coefficients‖² / (2 × freedom).

    The features are `design @ through`, a product that is never formed.
    """
    forward: Callable[[Floats], Floats]
    backward: Callable[[Floats], Floats]
    if through is None:
        kind = design.dtype
        forward, backward = (lambda v: design @ v.astype(kind)), (lambda r: r.astype(kind) @ design)
    else:
        across, back = design.T, through.T
        forward, backward = (lambda v: design @ (through @ v)), (lambda r: back @ (across @ r))
    last: dict[str, Floats] = {}

    def pulled(residuals: Floats, point: Floats) -> Floats:
        return np.append(backward(residuals) + point[:-1] / freedom, residuals.sum())

    def objective(point: Floats) -> tuple[float, Floats]:
        logits = forward(point[:-1]) + point[-1]
        chances = special.expit(logits)
        last["curvature"] = weights * chances * (1 - chances)
        loss = _loss(logits, labels, weights) + float(point[:-1] @ point[:-1]) / (2 * freedom)
        return loss, pulled(weights * (chances - labels), point)

    def curved(_: Floats, step: Floats) -> Floats:
        return pulled(last["curvature"] * (forward(step[:-1]) + step[-1]), step)

    start = np.zeros((design if through is None else through).shape[1] + 1)
    start[-1] = np.log(weights[labels].sum() / weights[~labels].sum())
    options = {"gtol": 2e-3 * weights.sum() ** 0.5, "initial_trust_radius": 30, "maxiter": 100}
    found = optimize.minimize(
        objective, start, jac=True, hessp=curved, method="trust-ncg", options=options
    ).x
    return found[:-1], float(found[-1])


def stacked(
    inputs: Floats, labels: Labels, prior: ArrayLike, least: ArrayLike, firmness: float = 5.0
) -> tuple[Floats, float]:
    """Slopes of at least `least`, and a bias, for a few inputs that were scored out of fold.

    On few rows the slopes stay near `prior`.
    """
    centre, spread = inputs.mean(axis=0), inputs.std(axis=0)
    spread[spread < 1e-9] = 1.0
    standard, start = (inputs - centre) / spread, np.asarray(prior) * spread
    weights = np.ones(len(labels))

    def objective(point: Floats) -> tuple[float, Floats]:
        logits, away = standard @ point[:-1] + point[-1], point[:-1] - start
        residuals = special.expit(logits) - labels
        slope = np.append(residuals @ standard + firmness * away, residuals.sum())
        return _loss(logits, labels, weights) + firmness * (away @ away) / 2, slope

    bounds = optimize.Bounds(np.append(np.asarray(least) * spread, -np.inf), np.inf)
    found = optimize.minimize(objective, np.append(start, 0), jac=True, bounds=bounds).x
    slopes = found[:-1] / spread
    return slopes, float(found[-1] - slopes @ centre)
