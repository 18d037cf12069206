"""The residual probe: can a classifier still tell which way a neutral word used to lean?"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from evenhand.metrics.association import leanings
from evenhand.metrics.rates import Rates
from evenhand.plugins.encoders import float64_unit_rows
from evenhand.plugins.subspaces import Floats
from evenhand.vectors.embedding import Vectors
from evenhand.vectors.lookup import Lookup
from evenhand.vectors.measures.bias import Rows
from evenhand.vectors.measures.estimates import Record, estimate, null

WORDS_PER_END = 500
FEWEST_PER_END = 20
_ROUNDING = 1e-5


@dataclass(frozen=True)
class Probe:
    """The words at the two ends of a category's axis in the original vectors, in order."""

    axis: Floats
    ends: list[int]

    def measure(self, rows: Rows) -> Record:
        """Held-out accuracy, and `axis_left`: the words' mean |cosine| to the original axis."""
        if not self.ends:
            return null(f"it needs {4 * FEWEST_PER_END} neutral lower-case words")
        values = rows(self.ends).astype(float)
        labels = np.repeat([-1, 1], len(values) // 2)
        hits = 0
        for train, test in (np.s_[::2, 1::2], np.s_[1::2, ::2]):
            centred = values - values[train].mean(axis=0)
            weights = _ridge(centred[train], labels[train])
            hits += int(((centred[test] @ weights > 0) == (labels[test] > 0)).sum())
        share = Rates(np.array([hits]), np.array([len(values)]), np.ones(1)).wilson("")
        left = float(np.abs(values @ self.axis).mean())
        return estimate(share.value[0], [share.low[0], share.high[0]], len(values), axis_left=left)


def _ridge(rows: Floats, labels: NDArray[np.int_]) -> Floats:
    """Weights for a penalty of 1, from whichever of the two equivalent systems is smaller."""
    count, dims = rows.shape
    if dims < count:
        return np.asarray(np.linalg.solve(rows.T @ rows + np.eye(dims), labels @ rows), float)
    return np.asarray(np.linalg.solve(rows @ rows.T + np.eye(count), labels) @ rows)


def choose_probes(vectors: Vectors, lookup: Lookup) -> dict[str, Probe]:
    """A probe for each category, on ordinary words that no list protects."""
    ordinary = np.array([word.isalpha() and word == word.lower() for word in vectors.words])
    ordinary[list(lookup.kept(lookup.defining_sets))] = False
    ordinary[vectors.zero_rows()] = False
    candidates = np.flatnonzero(ordinary)
    size = min(WORDS_PER_END, len(candidates) // 4)
    probes = {}
    for name, sets in lookup.defining_sets.items():
        sides = np.array(sets).T[list(lookup.lists.categories[name].contrast)]
        one, other = (float64_unit_rows(vectors.matrix[side]) for side in sides)
        axis = (one - other).mean(axis=0)
        ends = []
        if size >= FEWEST_PER_END:
            leaning = leanings(vectors.matrix, one, other)[candidates]
            low, high = np.partition(leaning, (size - 1, -size))[[size - 1, -size]]
            # The order deals the words into halves, and float32 would let the processor sway it.
            outer = candidates[(leaning <= low + _ROUNDING) | (leaning >= high - _ROUNDING)]
            order = outer[np.argsort(float64_unit_rows(vectors.matrix[outer]) @ axis, stable=True)]
            ends = [*order[:size].tolist(), *order[-size:].tolist()]
        probes[name] = Probe(axis / (np.linalg.norm(axis) or 1), ends)
    return probes
