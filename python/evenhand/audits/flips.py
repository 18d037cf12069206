"""Counterfactuals: does the decision change when only the group does?"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from evenhand.audits.identities import mentions
from evenhand.data.dataset import Dataset
from evenhand.data.lexicon import Lexicon
from evenhand.data.membership import Membership
from evenhand.data.tags import Tags
from evenhand.metrics.estimates import Record, records
from evenhand.metrics.rates import Contrast

NO_SWAPS = "no row has an identity term that can be swapped within the call budget"

# An audit holds its swaps in memory, and this many give the flip rate to within 0.005.
MOST_SWAPS, MOST_SWAPPED_BYTES = 50_000, 64 << 20


@dataclass(frozen=True)
class Swaps:
    """Rows rewritten with one group's terms replaced by another's of the same category."""

    rows: NDArray[np.intp]
    texts: list[str]
    tags: list[Tags] | None
    old: list[str]
    new: list[str]

    @classmethod
    def of(cls, data: Dataset, lexicon: Lexicon, most: int, seed: int) -> "Swaps":
        """One swap for each row and group that it mentions, or a random `most` of them."""
        found = mentions(data, lexicon)
        pairs = found.matrix.tocoo()
        random = np.random.default_rng(seed)
        chosen = np.sort(random.permutation(pairs.nnz)[:most])
        rows, texts, old, new = [], [], [], []
        asked = pairs.row[chosen]
        jobs = asked, data.texts.take(asked), pairs.col[chosen].tolist(), random.random(len(asked))
        for row, text, group, draw in zip(*jobs, strict=True):
            if swapped := lexicon.swap(text, found.names[group], draw):
                rows.append(row)
                old.append(found.names[group])
                new.append(swapped[0])
                texts.append(swapped[1])
        tags = data.tags and [data.tags[row] for row in rows]
        return cls(np.array(rows, np.intp), texts, tags, old, new)

    def summary(
        self, data: Dataset, before: NDArray[np.bool], after: NDArray[np.bool]
    ) -> tuple[Record, list[Record]]:
        """The flip rate in all, and for each group among the swaps that it took part in."""
        units = (self.rows if data.clusters is None else data.clusters[self.rows]).astype(np.uint32)
        parts = Membership.from_lists(list(zip(self.old, self.new, strict=True)), "group")
        flipped, everyone = before != after, np.ones(len(before), bool)
        rate = Contrast.of(parts, flipped, everyone, units if len(units) else None)
        worse_for = np.where(before, np.array(self.old, object), np.array(self.new, object))[
            flipped
        ]
        by_group = {
            "name": parts.names,
            "swaps": rate.inside.rows,
            "flip_rate": rate.inside.wilson(NO_SWAPS),
            "flips": rate.inside.hits,
            "flagged_as_this": [int((worse_for == name).sum()) for name in parts.names],
        }
        overall = {"flip_rate": rate.overall.wilson(NO_SWAPS), "swaps": rate.overall.rows}
        return records(overall)[0], records(by_group, np.argsort(-rate.inside.hits, kind="stable"))  # type: ignore[arg-type]
