"""The gaps between groups that luck alone would give."""

import numpy as np
from numpy.typing import NDArray

from evenhand._core import stats
from evenhand.data.membership import Membership
from evenhand.metrics.estimates import Floats, ratio
from evenhand.metrics.rates import Contrast


def shuffled_gaps(
    groups: Membership, among: NDArray[np.bool], errors: Contrast, shuffles: int, seed: int
) -> Floats:
    """|group rate − overall rate| after each shuffle of the `errors` among one class's rows."""
    counts = stats.shuffled_counts(groups.csr(), among, int(errors.overall.hits[0]), shuffles, seed)
    gaps = np.abs(ratio(counts, errors.inside.rows) - errors.overall.value)
    # Clustered rows stray further than the single rows that are shuffled.
    return gaps * np.sqrt(errors.inside.effect)
