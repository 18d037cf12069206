"""A classifier's errors and AUCs by group, on the data and on resamples of it."""

import numpy as np
from numpy.typing import NDArray

from evenhand._core import stats
from evenhand.data.membership import Membership
from evenhand.errors import InputError
from evenhand.metrics.estimates import Floats, ratio

MAX_RESAMPLES = 10_000
GROUP_AUCS = ("subgroup_auc", "bpsn_auc", "bnsp_auc")


def default_resamples(rows: int) -> int:
    """Intervals on large inputs are narrow, and fewer resamples place them well enough."""
    return 1_000 if rows <= 200_000 else 200


class Resampled:
    """Each metric as an array whose first row is the data and whose others are resamples.

    Two of these over the same rows, clusters and seed hold the same resamples, so their difference
    is paired. `overall` has vectors, and `by_group` has a column for each group.
    """

    def __init__(
        self,
        positive: NDArray[np.bool],
        scores: Floats,
        groups: Membership,
        *,
        threshold: float = 0.5,
        clusters: NDArray[np.uint32] | None = None,
        n_boot: int = 0,
        seed: int = 0,
    ) -> None:
        if not 0 <= n_boot <= MAX_RESAMPLES or not 0 <= seed < 2**63:
            raise InputError(f"Give 0 to {MAX_RESAMPLES:,} resamples, and a seed of 0 or more.")
        units = np.arange(len(scores), dtype=np.uint32) if clusters is None else clusters
        arrays = map(np.ascontiguousarray, (positive, scores, units))
        sums = stats.bootstrap_sums(groups.csr(), *arrays, threshold, n_boot, seed)  # type: ignore[call-arg, arg-type]
        pos, neg, caught, false, within, of_pos, of_neg = np.moveaxis(sums, 2, 0)
        all_pos, all_neg = pos[:, -1:], neg[:, -1:]
        missed, cleared = pos - caught, neg - false
        metrics = {
            "fpr": ratio(false, neg),
            "fnr": ratio(missed, pos),
            "flag_rate": ratio(caught + false, pos + neg),
            "subgroup_auc": ratio(within, pos * neg),
            "bpsn_auc": ratio(of_neg - within, neg * (all_pos - pos)),
            "bnsp_auc": ratio(of_pos - within, pos * (all_neg - neg)),
        }
        self.by_group = {name: values[:, :-1] for name, values in metrics.items()}
        self.fewest = np.minimum(pos[0, :-1], neg[0, :-1])
        """How many rows each group has of its rarer class."""
        errors = (false + missed)[:, -1]
        self.overall = {
            "auc": metrics["subgroup_auc"][:, -1],
            **{name: metrics[name][:, -1] for name in ("fpr", "fnr", "flag_rate")},
            "recall": 1 - metrics["fnr"][:, -1],
            "macro_f1": ratio(caught[:, -1], 2 * caught[:, -1] + errors)
            + ratio(cleared[:, -1], 2 * cleared[:, -1] + errors),
        }

    def summaries(self, counted: NDArray[np.bool]) -> dict[str, Floats]:
        """The sums and means over the `counted` groups. All are NaN if there is none."""
        part = {name: values[:, counted] for name, values in self.by_group.items()}
        if not counted.any():
            part = dict.fromkeys(part, np.full((len(self.overall["auc"]), 1), np.nan))
        fped, fned = (
            np.abs(part[rate] - self.overall[rate][:, None]).sum(axis=1) for rate in ("fpr", "fnr")
        )
        # Jigsaw's final score: a quarter each of the AUC and of three power means with p = -5.
        means = [
            np.mean(np.maximum(part[auc], 1e-12) ** -5.0, axis=1) ** -0.2 for auc in GROUP_AUCS
        ]
        return {
            "fped": fped,
            "fned": fned,
            "total_gap": fped + fned,
            "worst_bpsn_auc": part["bpsn_auc"].min(axis=1),
            "power_mean_score": (self.overall["auc"] + sum(means)) / 4,
        }
