"""Directions that defining sets give. `sets` is an array of sets × groups × dimensions."""

from collections.abc import Sequence

import numpy as np

from evenhand.plugins.subspaces import Floats, orthonormal


def _centred(sets: Floats) -> Floats:
    return np.asarray(sets - sets.mean(axis=1, keepdims=True))


def principal_directions(sets: Floats, k: int) -> Floats:
    """A category's subspace: the top `k` directions in which the words of a set differ, or all of
    them if there are fewer."""
    return orthonormal(_centred(sets).reshape(-1, sets.shape[2]))[:k]


def group_offsets(sets: Floats) -> Floats:
    """For each group, how far its word lies from the mean of its set, on average."""
    return np.asarray(_centred(sets).mean(axis=0))


def josec_direction(bases: Sequence[Floats]) -> Floats:
    """The unit u that maximises Σ (u·v)² over every basis vector v.

    The stack is not centred: that would make u depend on each v's sign, which is arbitrary.
    """
    return np.asarray(orthonormal(np.vstack(bases))[0])
