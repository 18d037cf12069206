"""Several models on the same rows, groups and resamples, each flagging as many as are positive."""

from dataclasses import dataclass

import numpy as np

from evenhand.audits.baseline import threshold_flagging
from evenhand.audits.challenge import NO_CHALLENGE
from evenhand.data.dataset import Dataset
from evenhand.data.membership import Membership
from evenhand.metrics.estimates import Estimates, Floats, Record, records
from evenhand.metrics.groups import GAPS, NO_LARGE_GROUP, Measured

_GAPS = (*GAPS, "excess")
_REASONS = {
    "flip_rate": "needs the classifier itself, and rows with an identity term to swap",
    **dict.fromkeys(("challenge_auc", "auc_synt", "mbe"), NO_CHALLENGE),
}


def estimates(draws: dict[str, Floats]) -> dict[str, Estimates]:
    return {
        name: Estimates.resampled(
            values, _REASONS.get(name, NO_LARGE_GROUP), recentre=name in _GAPS
        )
        for name, values in draws.items()
    }


@dataclass(frozen=True)
class Standing:
    """One model's metrics, each on the rows and then on their resamples."""

    threshold: float
    draws: dict[str, Floats]
    summary: Record
    """What has no resamples of its own, such as the gaps of each category."""

    def record(self, against: "Standing | None" = None) -> Record:
        """The metrics, and under `change` their paired differences from those of `against`."""
        values = estimates(self.draws)
        values |= {name: values[name].clipped(0, np.inf) for name in GAPS}
        record = {"threshold": self.threshold, **records(values)[0], **self.summary}
        if against:
            changes = {name: draws - against.draws[name] for name, draws in self.draws.items()}
            record["change"] = records(estimates(changes))[0]
        return record


@dataclass(frozen=True)
class HeldOut:
    data: Dataset
    groups: Membership
    n_boot: int
    seed: int

    def measure(self, scores: Floats) -> Standing:
        threshold = threshold_flagging(scores, int(self.data.both_classes().sum()))
        measured = Measured(self.data, scores, self.groups, threshold, self.n_boot, self.seed)
        assert measured.draws
        result = measured.result()
        draws = measured.draws.overall | measured.draws.summaries(measured.counted)
        floor = result.overall["chance_floor"]
        draws["excess"] = draws["total_gap"] - (np.nan if floor is None else floor)
        summary = {
            **{key: value for key, value in result.overall.items() if key.startswith("chance_")},
            "groups_counted": result.overall["groups_counted"],
            "categories": result.categories,
        }
        return Standing(threshold, draws, summary)
