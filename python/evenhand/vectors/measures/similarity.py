"""Word similarity: how well cosines rank the pairs that people have scored."""

import math
from dataclasses import dataclass

import numpy as np

from evenhand.files import StrPath
from evenhand.metrics.estimates import Z
from evenhand.vectors.embedding import Vectors
from evenhand.vectors.measures.bias import Rows
from evenhand.vectors.measures.estimates import Record, estimate, null
from evenhand.vectors.measures.pairs import read_pairs


@dataclass(frozen=True)
class Similarity:
    """The scored pairs whose words both have vectors."""

    first: list[int]
    second: list[int]
    scores: list[float]
    missing: int

    @classmethod
    def read(cls, path: StrPath, vectors: Vectors) -> "Similarity":
        pairs = read_pairs(path)
        found = vectors.find(word for pair in pairs for word in pair[:2])
        known = [pair for pair in pairs if pair[0] in found and pair[1] in found]
        first, second = [found[p[0]] for p in known], [found[p[1]] for p in known]
        return cls(first, second, [p[2] for p in known], len(pairs) - len(known))

    def measure(self, rows: Rows) -> Record:
        """Spearman's correlation, with Fisher's interval."""
        from scipy.stats import spearmanr

        # Rounded, so that a word paired with itself ties with every other such pair.
        cosines = np.vecdot(rows(self.first).astype(float), rows(self.second)).round(6)
        if len(cosines) < 4 or not (np.ptp(cosines) and np.ptp(self.scores)):
            reason = "it needs four pairs in the vectors, whose scores and cosines differ"
            return null(reason) | {"missing_pairs": self.missing}
        rho = spearmanr(cosines, self.scores).statistic
        half = Z * math.sqrt(1.06 / (len(cosines) - 3))
        interval = np.tanh(np.arctanh(rho * (1 - 1e-12)) + np.array([-half, half]))
        return estimate(rho, interval, len(cosines), missing_pairs=self.missing)
