"""The whole vocabulary, as a subspace builder sees it."""

import functools
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from evenhand._core import threads
from evenhand._core import vectors as core
from evenhand.metrics.association import faults_of
from evenhand.plugins.subspaces import Floats, Subspace
from evenhand.vectors.embedding import zero_rows
from evenhand.vectors.subspace import project

_VALUES_PER_BLOCK, _MOST_THREADS = 1 << 20, 16


@dataclass(frozen=True)
class UnitRows:
    """The rows after the steps so far, made block by block so that the matrix is never copied.
    Zero rows are left out."""

    matrix: NDArray[np.float32]
    steps: Sequence[Subspace]

    def sample(self, most: int) -> NDArray[np.float32]:
        count = min(most, len(self.matrix))
        chosen = np.arange(count) * len(self.matrix) // max(count, 1)
        return self._units(self.matrix.take(chosen, axis=0))

    def mean(self) -> Floats:
        return self._mean.copy()

    def covariance(self) -> Floats:
        return self._covariance.copy()

    @functools.cached_property
    def _mean(self) -> Floats:
        if not self.steps:
            with faults_of("The vectors"):
                total = core.unit_sums([self.matrix], self.matrix.shape[1])
            return total / (len(self.matrix) - len(zero_rows(self.matrix)))
        return self._average(lambda rows: core.unit_sums([rows], rows.shape[1]))

    @functools.cached_property
    def _covariance(self) -> Floats:
        mean = self._mean.astype(np.float32)

        def scatter(rows: NDArray[np.float32]) -> NDArray[np.float32]:
            rows -= mean
            return rows.T @ rows

        return self._average(scatter)

    def _average(self, total_of: Callable[[NDArray[np.float32]], NDArray[Any]]) -> Floats:
        """Blocks are shared between threads, and their totals added in order."""
        size = _VALUES_PER_BLOCK // self.matrix.shape[1] + 1

        def block(at: int) -> tuple[NDArray[Any], int]:
            rows = self._units(self.matrix[at : at + size].copy())
            return total_of(rows), len(rows)

        total, count = np.zeros(1), 0
        with ThreadPoolExecutor(min(threads(), _MOST_THREADS)) as pool:
            for part, rows in pool.map(block, range(0, len(self.matrix), size)):
                total, count = total + part, count + rows
        return total / count

    def _units(self, copy: NDArray[np.float32]) -> NDArray[np.float32]:
        rows = project(copy, self.steps, out=copy)
        zeros = zero_rows(rows)
        return np.delete(rows, zeros, axis=0) if len(zeros) else rows
