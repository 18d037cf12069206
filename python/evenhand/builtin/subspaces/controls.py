"""Directions that owe nothing to any group. What they do to a measure is not debiasing."""

import numpy as np

from evenhand.plugins.subspaces import Evidence, Floats


class RandomDirection:
    """Control: a random direction."""

    def build(self, evidence: Evidence) -> Floats:
        return np.random.default_rng(evidence.seed).standard_normal(evidence.dims)


class MeanDirection:
    """Control: the mean of the vocabulary."""

    def build(self, evidence: Evidence) -> Floats:
        return evidence.vocabulary.mean()
