"""A subspace builder that one badly chosen defining set cannot sway."""

import numpy as np
from numpy.typing import NDArray

from evenhand.plugins import Evidence


class Median:
    """For each group, the median over the sets of how far its word lies from the first group's."""

    def build(self, evidence: Evidence) -> NDArray[np.float64]:
        offsets = [sets[:, 1:] - sets[:, :1] for sets in evidence.defining_sets.values()]
        return np.vstack([np.median(category, axis=0) for category in offsets])
