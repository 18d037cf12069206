"""The whole vocabulary, as a subspace builder sees it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from evenhand._core import vectors as core
from evenhand.metrics.association import faults_of
from evenhand.plugins.subspaces import Floats, Subspace
from evenhand.vectors.embedding import zero_rows
from evenhand.vectors.subspace import project

_VALUES_PER_BLOCK = 1 << 21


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
        dims = self.matrix.shape[1]
        if not self.steps:
            with faults_of("The vectors"):
                total = core.unit_sums([self.matrix], dims)
            return total / (len(self.matrix) - len(zero_rows(self.matrix)))
        parts = [(core.unit_sums([block], dims), len(block)) for block in self._blocks()]
        sums, counts = zip(*parts, strict=True)
        return np.asarray(sum(sums) / sum(counts))

    def covariance(self) -> Floats:
        mean = self.mean()
        total, count = np.zeros((len(mean), len(mean))), 0
        for block in self._blocks():
            block -= mean.astype(np.float32)
            total += block.T @ block
            count += len(block)
        return total / count

    def _blocks(self) -> Iterator[NDArray[np.float32]]:
        size = _VALUES_PER_BLOCK // self.matrix.shape[1] + 1
        for at in range(0, len(self.matrix), size):
            yield self._units(self.matrix[at : at + size].copy())

    def _units(self, copy: NDArray[np.float32]) -> NDArray[np.float32]:
        rows = project(copy, self.steps, out=copy)
        zeros = zero_rows(rows)
        return np.delete(rows, zeros, axis=0) if len(zeros) else rows
