"""Columns of estimates, and their plain form in results."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Record = dict[str, Any]

Z = 1.959963984540054
"""Every interval is a 95% one."""


@dataclass(frozen=True)
class Estimates:
    """Values with their intervals. NaN stands for a value that is null for `reason`."""

    value: Floats
    low: Floats
    high: Floats
    reason: str | Sequence[str]

    @classmethod
    def null(cls, count: int, reason: str) -> "Estimates":
        blank = np.full(count, np.nan)
        return cls(blank, blank, blank, reason)

    @classmethod
    def resampled(cls, draws: Floats, reason: str, *, recentre: bool = False) -> "Estimates":
        """From the values on the data (the first row) and on resamples, by percentiles.

        Resampling inflates a sum of absolute gaps; `recentre` moves the interval back by that.
        """
        draws = draws.reshape(len(draws), -1)
        low, middle, high = _percentiles(draws[1:], (0.025, 0.5, 0.975))
        shift = draws[0] - middle if recentre else 0.0
        return cls(draws[0], low + shift, high + shift, reason)

    def clipped(self, low: float, high: float) -> "Estimates":
        ends = self.low.clip(low, high), self.high.clip(low, high)
        return Estimates(self.value, *ends, self.reason)


def _percentiles(draws: Floats, shares: Sequence[float]) -> list[Floats]:
    """Over the resamples in which a value is defined."""
    if not len(draws):
        return [np.full(draws.shape[1], np.nan) for _ in shares]
    ordered = np.sort(draws, axis=0)
    last = np.maximum((~np.isnan(ordered)).sum(axis=0) - 1, 0)
    columns = np.arange(draws.shape[1])
    return [ordered[np.rint(share * last).astype(int), columns] for share in shares]


def ratio(top: Any, bottom: Any) -> Floats:
    """`top / bottom`, and NaN where the bottom is 0."""
    out = np.full(np.broadcast_shapes(np.shape(top), np.shape(bottom)), np.nan)
    return np.divide(top, bottom, out=out, where=np.asarray(bottom) != 0)  # type: ignore[no-any-return]


def mean_defined(values: Floats, axis: int) -> Floats:
    return ratio(np.nansum(values, axis), (~np.isnan(values)).sum(axis))


Columns = Mapping[str, Estimates | NDArray[Any] | Sequence[Any]]


def records(columns: Columns, rows: Any = slice(None)) -> list[Record]:
    """One dict a row. An estimate `x` gives `x`, `x_interval` and, where it is null, `x_reason`."""
    plain: dict[str, list[Any]] = {}
    for name, column in columns.items():
        if isinstance(column, Estimates):
            plain[name] = _plain(column.value[rows])
            ends = np.stack([column.low[rows], column.high[rows]], axis=1)
            absent = np.isnan(column.value[rows] + ends.sum(axis=1)).tolist()
            pairs = zip(ends.tolist(), absent, strict=True)
            plain[f"{name}_interval"] = [None if gone else pair for pair, gone in pairs]
        else:
            values = column if isinstance(column, np.ndarray) else np.array(column, object)
            plain[name] = _plain(values[rows])
    made = [dict(zip(plain, row, strict=True)) for row in zip(*plain.values(), strict=True)]
    for name, column in columns.items():
        if isinstance(column, Estimates):
            reasons = np.broadcast_to(np.array(column.reason, object), column.value.shape)[rows]
            for at in np.flatnonzero(np.isnan(column.value[rows])).tolist():
                made[at][f"{name}_reason"] = reasons[at]
    return made


def _plain(values: NDArray[Any]) -> list[Any]:
    if values.dtype.kind == "f":
        values = np.where(np.isnan(values), np.array(None), values)
    return list(values.tolist())
