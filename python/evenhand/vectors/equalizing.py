"""Equalising: the words of a set keep only their differences inside the subspace."""

import numpy as np

from evenhand.plugins.subspaces import Floats, Subspace, orthonormal

SAME = 1e-3
"""Unit vectors closer than this count as one."""


def equalized(words: Floats, subspace: Subspace) -> Floats:
    """w' = ν + √(1 − ‖ν‖²) (w_B − μ_B) / ‖w_B − μ_B‖, with μ the set's mean and ν = μ − μ_B."""
    # Neutral rows end up orthogonal to the readout, so that is where the words may differ.
    basis = subspace.basis if subspace.readout is None else orthonormal(subspace.readout)
    mean = words.mean(axis=0)
    shared = mean - mean @ basis.T @ basis
    apart = (words - mean) @ basis.T @ basis
    lengths = np.linalg.norm(apart, axis=1, keepdims=True)
    apart = np.divide(apart, lengths, out=np.zeros_like(apart), where=lengths > 1e-7)
    # ‖ν‖ can pass 1 when the basis is not orthonormal.
    return np.asarray(shared + np.sqrt(abs(1 - shared @ shared)) * apart)


def identical_pairs(rows: Floats) -> set[tuple[int, int]]:
    """The pairs of rows that point the same way."""
    lengths = np.linalg.norm(rows, axis=1, keepdims=True)
    units = rows / np.maximum(lengths, 1e-30)
    return {
        (at, at + 1 + int(other))
        for at in range(len(units))
        for other in np.flatnonzero(units[at + 1 :] @ units[at] > 1 - SAME**2 / 2)
    }
