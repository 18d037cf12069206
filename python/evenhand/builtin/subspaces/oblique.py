"""Oblique projections, which use the vocabulary's covariance as well as the groups' offsets."""

import math

import numpy as np

from evenhand._core import vectors as core
from evenhand.errors import InputError
from evenhand.plugins.subspaces import Evidence, Floats, Subspace, orthonormal
from evenhand.vectors.directions import group_offsets

SAMPLE = 32_768


def _offsets(evidence: Evidence) -> Floats:
    return orthonormal(np.vstack([group_offsets(s) for s in evidence.defining_sets.values()]))


class Ridge:
    """The groups' offsets, and what a ridge regression predicts of a word from them."""

    def __init__(self, penalty: float = 2.5) -> None:
        if not 0 <= penalty < math.inf:
            raise InputError(f"The penalty must be 0 or more, not {penalty}.")
        self.penalty = penalty

    def build(self, evidence: Evidence) -> Subspace:
        offsets = _offsets(evidence)
        rows, narrow = evidence.vocabulary.sample(SAMPLE), offsets.astype(np.float32)
        # Only O·Σ is needed, which costs far less than Σ. A block stays in cache for both products.
        moments = np.zeros_like(offsets)
        for block in np.array_split(rows, rows.size // 2**16 + 1):
            moments += narrow @ block.T @ block
        mean = core.unit_sums([rows], evidence.dims) / len(rows)
        covariances = moments / len(rows) - np.outer(offsets @ mean, mean)
        variance = max(1 - float(mean @ mean), 0) / evidence.dims  # Unit rows: tr Σ = 1 − ‖mean‖².
        slopes = covariances + (self.penalty * variance + 1e-12) * offsets
        basis = np.linalg.solve(slopes @ offsets.T, slopes)
        return Subspace(np.asarray(basis, float), readout=offsets)


class Leace:
    """LEACE (Belrose et al. 2023): the least change that gives every group the same mean."""

    def build(self, evidence: Evidence) -> Subspace:
        offsets = _offsets(evidence)
        # With W = Σ^-½ and U an orthonormal basis of W·Oᵀ, W·U·Uᵀ·W⁻¹ = Σ⁻¹Oᵀ (O Σ⁻¹ Oᵀ)⁻¹ O.
        whitened = offsets @ np.linalg.pinv(evidence.vocabulary.covariance(), 1e-6, hermitian=True)
        readout = np.linalg.pinv(whitened @ offsets.T, hermitian=True) @ whitened
        return Subspace(offsets, readout, evidence.vocabulary.mean(), spares="nothing")
