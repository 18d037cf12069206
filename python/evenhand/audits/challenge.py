"""The challenge set and the Multimodal Bias Estimation of Balducci, Rizzi and Fersini (2023)."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from evenhand.data.dataset import Dataset
from evenhand.data.membership import Membership
from evenhand.metrics.estimates import Estimates, Floats, Record, mean_defined, records
from evenhand.metrics.resampling import GROUP_AUCS, Resampled

NO_CHALLENGE = "no selected element has rows of both classes to compare"


@dataclass(frozen=True)
class ChallengeSet:
    """Some rows of a data set, and a group of them for each selected element."""

    rows: NDArray[np.intp]
    positive: NDArray[np.bool]
    units: NDArray[np.uint32]
    groups: Membership

    @classmethod
    def drawn_from(
        cls, data: Dataset, held: Membership, raises: NDArray[np.bool]
    ) -> "ChallengeSet":
        """The rows in which one selected element stands alone, for or against the label.

        `held` has the selected elements of `data`'s rows; `raises` marks those scored above 0.
        """
        labels = data.both_classes()
        pairs = held.matrix.tocoo()
        raising, lowering = (
            np.bincount(pairs.row[side[pairs.col]], minlength=len(data))
            for side in (raises, ~raises)
        )
        # Either way, the row holds no other selected element that points to its own label.
        towards_label = np.where(labels == 1, raising, lowering)[pairs.row]
        is_one = raises[pairs.col] == (labels[pairs.row] == 1)
        keep = (labels[pairs.row] >= 0) & (towards_label == is_one)
        matrix = sparse.csr_array(
            (keep[keep], (pairs.row[keep], pairs.col[keep])), shape=pairs.shape
        )
        rows = np.flatnonzero(np.diff(matrix.indptr))
        return cls._of(data, rows, Membership(held.names, held.kinds, matrix))

    @classmethod
    def given(cls, data: Dataset, held: Membership) -> "ChallengeSet":
        """A user's own set: every labelled row, grouped by the selected elements that it holds."""
        return cls._of(data, np.flatnonzero(data.both_classes() >= 0), held)

    @classmethod
    def _of(cls, data: Dataset, rows: NDArray[np.intp], groups: Membership) -> "ChallengeSet":
        labels = data.both_classes()
        # The same units as the labelled rows have in `Measured`, so that resamples are shared.
        units = np.cumsum(labels >= 0) - 1 if data.clusters is None else data.clusters
        return cls(rows, labels[rows] == 1, units[rows].astype(np.uint32), groups.take(rows))

    def aucs(self, scores: Floats, n_boot: int, seed: int) -> tuple[dict[str, Floats], Floats]:
        """`challenge_auc` and `auc_synt` by resample, and the groups' three AUCs by resample."""
        draws = Resampled(
            self.positive,
            scores[self.rows],
            self.groups,
            clusters=self.units,
            n_boot=n_boot,
            seed=seed,
        )
        three = np.stack([draws.by_group[name] for name in GROUP_AUCS])
        by_element, kinds = mean_defined(three, 0), np.array(self.groups.kinds, object)
        by_modality = [mean_defined(by_element[:, kinds == kind], 1) for kind in ("term", "tag")]
        synthetic = mean_defined(np.stack(by_modality), 0)
        return {"challenge_auc": draws.overall["auc"], "auc_synt": synthetic}, three

    def summary(self, scores: Floats, test_auc: Floats, seed: int) -> Record:
        """`test_auc` has the AUC on the test rows, and then on resamples under the same seed."""
        draws, three = self.aucs(scores, len(test_auc) - 1, seed)
        draws["mbe"] = (test_auc + draws["auc_synt"]) / 2
        aucs = zip(GROUP_AUCS, three, strict=True)
        by_element = {
            name: Estimates.resampled(values, "a class is absent") for name, values in aucs
        }
        names = {"name": self.groups.names, "kind": self.groups.kinds, "n": self.groups.sizes()}
        return {
            "rows": len(self.rows),
            **records({name: Estimates.resampled(d, NO_CHALLENGE) for name, d in draws.items()})[0],
            "undefined_aucs": int(np.isnan(three[:, 0]).sum()),
            "elements": records({**names, **by_element}),  # type: ignore[dict-item]
        }


def matching(sets: Membership, chosen: Membership) -> Membership:
    """Which rows of `sets` hold each of the `chosen` elements, which come from other rows."""
    places = {element: at for at, element in enumerate(zip(sets.names, sets.kinds, strict=True))}
    nowhere = Membership.from_mask("", "", np.zeros(sets.matrix.shape[0], bool))
    wanted = [places.get(key, len(places)) for key in zip(chosen.names, chosen.kinds, strict=True)]
    return Membership(
        chosen.names, chosen.kinds, Membership.beside(sets, nowhere).only(wanted).matrix
    )
