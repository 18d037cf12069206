"""Paired changes from a baseline model to the audited one."""

from collections.abc import Mapping

import numpy as np

from evenhand.data.dataset import Dataset
from evenhand.metrics.estimates import Estimates, Floats, Record, records
from evenhand.metrics.groups import Measured
from evenhand.metrics.resampling import Resampled

_UNDEFINED = "undefined for one of the models"
_MOST_ROWS_LISTED = 10_000


def threshold_flagging(scores: Floats, count: int) -> float:
    """The threshold that flags closest to `count` rows. Tied scores are flagged together."""
    values, ties = np.unique(scores, return_counts=True)
    flagged = np.append(np.cumsum(ties[::-1])[::-1], 0)
    candidates = np.append(values, np.nextafter(values[-1], np.inf))
    return float(candidates[np.abs(flagged - count).argmin()])


def changes(new: Mapping[str, Floats], old: Mapping[str, Floats]) -> dict[str, Estimates]:
    return {name: Estimates.resampled(new[name] - old[name], _UNDEFINED) for name in new}


def against_baseline(
    data: Dataset, measured: Measured, new: tuple[Floats, float], old: tuple[Floats, float]
) -> Record:
    """`new` and `old` are each model's scores and threshold. A change is new minus old."""
    now, before = (scores >= threshold for scores, threshold in (new, old))
    result: Record = {"threshold": old[1]}
    for name, rows in (("newly_flagged", now & ~before), ("newly_cleared", before & ~now)):
        result[name] = int(rows.sum())
        result[f"{name}_rows"] = data.row_numbers[rows][:_MOST_ROWS_LISTED].tolist()
    known = measured.positive | measured.negative
    # With no labels every row counts as negative, and the flag rate is all that means anything.
    rows = known if measured.draws else ~known

    def resample(scores: Floats, threshold: float) -> Resampled:
        return Resampled(
            measured.positive[rows],
            scores[rows],
            measured.sets.take(rows),
            threshold=threshold,
            clusters=None if data.clusters is None else data.clusters[rows],
            n_boot=measured.n_boot,
            seed=measured.seed,
        )

    def wanted(draws: Mapping[str, Floats]) -> Mapping[str, Floats]:
        return draws if measured.draws else {"flag_rate": draws["flag_rate"]}

    def overall(draws: Resampled) -> Mapping[str, Floats]:
        return wanted(draws.overall | draws.summaries(measured.counted))

    ours, theirs = measured.draws or resample(*new), resample(*old)
    values = {name: Estimates.resampled(d, _UNDEFINED) for name, d in overall(theirs).items()}
    by_group = changes(wanted(ours.by_group), theirs.by_group)
    result |= {
        "overall": records({name: estimate.value for name, estimate in values.items()})[0],
        "change": records(changes(overall(ours), overall(theirs)))[0],
        "groups": records(
            {"name": measured.sets.names, "n": measured.sets.sizes(), **by_group}, measured.single
        ),
    }
    if measured.draws:
        matched = resample(old[0], threshold_flagging(old[0][rows], int(now[rows].sum())))
        result["change_at_same_flag_rate"] = records(changes(overall(ours), overall(matched)))[0]
    return result
