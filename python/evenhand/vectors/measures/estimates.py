"""A measure as a report holds it: `value`, `interval` and `n`, or a null with its `reason`."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

Record = dict[str, Any]


def estimate(value: float, interval: ArrayLike | None, n: int, **more: Any) -> Record:
    ends = None if interval is None else np.asarray(interval, float).tolist()
    return {"value": float(value), "interval": ends, "n": n, **more}


def null(reason: str) -> Record:
    return {"value": None, "interval": None, "n": 0, "reason": reason}


def mean_of(samples: ArrayLike, before: ArrayLike | None = None) -> Record:
    """A mean with Student's interval, and the two-sided paired t-test against `before`."""
    values = np.ravel(samples)
    n, mean = len(values), values.mean()
    if n < 2:
        return estimate(mean, None, n, p_value=None)
    half = special.stdtrit(n - 1, 0.975) * values.std(ddof=1) / np.sqrt(n)
    p_value = None
    if before is not None:
        changes = values - np.ravel(before)
        if (error := changes.std(ddof=1) / np.sqrt(n)) > 1e-9:
            p_value = float(2 * special.stdtr(n - 1, -abs(changes.mean()) / error))
    return estimate(mean, [mean - half, mean + half], n, p_value=p_value)
