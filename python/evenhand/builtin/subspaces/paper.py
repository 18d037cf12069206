"""JoSEC and its baselines (Cheng, Kim and Liu 2022), and the union of their subspaces."""

from collections.abc import Sequence

import numpy as np

from evenhand.errors import InputError, listing
from evenhand.plugins.subspaces import Evidence, Floats, Subspace
from evenhand.vectors.directions import josec_direction, principal_directions


def _bases(evidence: Evidence) -> list[Floats]:
    return [principal_directions(sets, evidence.k) for sets in evidence.defining_sets.values()]


def _row_sum(evidence: Evidence) -> Floats:
    bases = _bases(evidence)
    total = np.zeros((max(map(len, bases)), evidence.dims))
    for basis in bases:
        total[: len(basis)] += basis
    return total


class Josec:
    """The one direction that lies closest to every category's subspace."""

    def build(self, evidence: Evidence) -> Floats:
        return josec_direction(_bases(evidence))


class Union:
    """Every category's subspace at once."""

    def build(self, evidence: Evidence) -> Floats:
        return np.vstack(_bases(evidence))


class Sequential(Union):
    """One whole debiasing for each category in turn."""

    def __init__(self, order: Sequence[str] = ()) -> None:
        self.order = order

    def stages(self, categories: Sequence[str]) -> list[list[str]]:
        if self.order and sorted(self.order) != sorted(categories):
            raise InputError(f"The order must name each of {listing(categories)} once.")
        return [[name] for name in self.order or categories]


class Intersectional:
    """The subspace of the given names of the intersectional groups."""

    def build(self, evidence: Evidence) -> Subspace:
        if not len(evidence.name_sets):
            raise InputError(
                "The method 'intersectional' needs the given names of two or more intersectional "
                "groups, in the word lists and in the vectors."
            )
        return Subspace(principal_directions(evidence.name_sets, evidence.k), spares="name_sets")


class Sum:
    """The row-wise sum of the categories' bases: a baseline, and not a projection."""

    def build(self, evidence: Evidence) -> Subspace:
        return Subspace(_row_sum(evidence))


class Mean:
    """The row-wise mean of the categories' bases: a baseline, and not a projection."""

    def build(self, evidence: Evidence) -> Subspace:
        return Subspace(_row_sum(evidence) / len(evidence.defining_sets))
