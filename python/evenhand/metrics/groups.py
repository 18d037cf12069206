"""Error rates and AUCs by group (Dixon et al. 2018; Borkan et al. 2019)."""

import math
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from evenhand.data.blocks import Blocks
from evenhand.data.dataset import Dataset
from evenhand.data.groups import intersections
from evenhand.data.membership import Membership
from evenhand.errors import InputError
from evenhand.metrics.chance import shuffled_gaps
from evenhand.metrics.estimates import Columns, Estimates, Floats, Record, records
from evenhand.metrics.rates import Contrast, q_values
from evenhand.metrics.resampling import Resampled

MIN_CLASS_ROWS = 15
NO_LARGE_GROUP = f"no group has {MIN_CLASS_ROWS} rows of each class"
GAPS = ("fped", "fned", "total_gap")
_UNDEFINED = {
    "positive_rate": "no labelled rows",
    "flag_rate": "no rows",
    "fpr": "no negative rows",
    "fnr": "no positive rows",
    "subgroup_auc": "the group lacks one of the classes",
    "bpsn_auc": "no negative rows in the group, or no positive rows outside it",
    "bnsp_auc": "no positive rows in the group, or no negative rows outside it",
}


@dataclass(frozen=True)
class GroupMetrics:
    """Plain records. A metric `x` has `x_interval` beside it, and `x_reason` where it is null."""

    overall: Record
    categories: list[Record]
    groups: list[Record]
    intersections: list[Record]

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)


def group_metrics(
    *,
    y_true: Any,
    y_score: Any,
    groups: Any,
    threshold: float = 0.5,
    n_boot: int = 1_000,
    positive: object = None,
    clusters: Any = None,
    seed: int = 0,
) -> GroupMetrics:
    """Rates, AUCs, FPED and FNED with intervals and the chance floor.

    `groups` holds a name, a list of names or nothing for each row, or maps categories to such
    columns. A row is flagged when its score is at least `threshold`.
    """
    data = Dataset(
        [""] * len(y_score),
        y_true,
        positive=positive,
        groups=groups,
        scores=y_score,
        clusters=clusters,
    )
    if data.scores is None or np.isnan(data.scores).any():
        raise InputError("y_score has missing values; give every row a score.")
    data.both_classes()
    found = data.groups or Membership.empty(len(data))
    return Measured(data, data.scores, found, threshold, n_boot, seed).result()


class Measured:
    """One classifier's scores on rows in groups. The labels or the scores may be absent."""

    def __init__(
        self,
        data: Dataset,
        scores: Floats | None,
        groups: Membership,
        threshold: float,
        n_boot: int,
        seed: int,
    ) -> None:
        if not math.isfinite(threshold):
            raise InputError("The threshold must be a finite number.")
        self.sets = Membership.beside(groups, intersections(groups, 2 * MIN_CLASS_ROWS))
        self.single = np.arange(len(self.sets.names)) < len(groups.names)
        labels = np.full(len(data), -1, np.int8) if data.labels is None else data.labels
        self.positive, self.negative, known = labels == 1, labels == 0, labels >= 0
        self.n_boot, self.seed, self.rows = n_boot, seed, len(data)
        self.lacking = "no scores" if scores is None else "no labels"
        self.rates = error_rates(data, self.sets, None if scores is None else scores >= threshold)
        self.draws = None
        if scores is not None and known.any():
            self.draws = Resampled(
                self.positive[known],
                scores[known],
                self.sets.take(known),
                threshold=threshold,
                clusters=None if data.clusters is None else data.clusters[known],
                n_boot=n_boot,
                seed=seed,
            )
        share = self.rates["positive_rate"].inside
        self.small = np.minimum(share.hits, share.rows - share.hits) < MIN_CLASS_ROWS
        self.counted = self.single & ~self.small

    def result(self) -> GroupMetrics:
        rows = records(self._by_group())
        luck = self.luck()
        kinds = np.array(self.sets.kinds, object)
        categories = [
            {"name": kind, **self._summary(self.counted & (kinds == kind), luck)}
            for kind in dict.fromkeys(kinds[self.single])
        ]
        overall = {**self._overall(), **self._summary(self.counted, luck)}
        singles = int(self.single.sum())
        overall["groups_left_out"] = singles - overall["groups_counted"]
        return GroupMetrics(overall, categories, rows[:singles], rows[singles:])

    def luck(self) -> Floats | None:
        """Each group's two gaps, summed, after each shuffle."""
        if self.draws is None:
            return None
        shuffles = max(self.n_boot, 200)
        negatives = shuffled_gaps(self.sets, self.negative, self.rates["fpr"], shuffles, self.seed)
        fnr = self.rates["fnr"]
        return negatives + shuffled_gaps(self.sets, self.positive, fnr, shuffles, self.seed + 1)

    def _by_group(self) -> Columns:
        share = self.rates["positive_rate"].inside
        columns: dict[str, Any] = {
            "name": self.sets.names,
            "category": self.sets.kinds,
            "n": self.sets.sizes(),
            "positives": share.hits,
            "negatives": share.rows - share.hits,
            "small": self.small,
        }
        for name, reason in _UNDEFINED.items():
            if rate := self.rates.get(name):
                columns[name] = rate.inside.wilson(reason)
                columns[f"{name}_elsewhere"] = rate.outside.value
                columns[f"{name}_q"] = q_values(rate.p_values())
            elif self.draws:
                columns[name] = Estimates.resampled(self.draws.by_group[name], reason)
            else:
                columns[name] = Estimates.null(len(self.small), self.lacking)
        return columns

    def _overall(self) -> Record:
        columns: dict[str, Any] = {
            "n": [self.rows],
            "positives": [int(self.positive.sum())],
            "negatives": [int(self.negative.sum())],
        }
        for name in ("positive_rate", "flag_rate", "fpr", "fnr", "auc", "recall", "macro_f1"):
            if rate := self.rates.get(name):
                columns[name] = rate.overall.wilson(_UNDEFINED[name])
            elif self.draws:
                columns[name] = Estimates.resampled(self.draws.overall[name], "one class only")
            else:
                columns[name] = Estimates.null(1, self.lacking)
        return records(columns)[0]

    def _summary(self, counted: NDArray[np.bool], luck: Floats | None) -> Record:
        names = (*GAPS, "worst_bpsn_auc", "power_mean_score", "chance_floor", "excess")
        reason = self.lacking if self.draws is None else NO_LARGE_GROUP
        columns: dict[str, Any] = dict.fromkeys(names, Estimates.null(1, reason))
        columns.update(chance_p=[None], groups_counted=[int(counted.sum())])
        if self.draws and luck is not None and counted.any():
            draws = self.draws.summaries(counted)
            for name, values in draws.items():
                estimate = Estimates.resampled(values, reason, recentre=name in GAPS)
                columns[name] = estimate.clipped(0, np.inf)
            shuffled, gap = luck[:, counted].sum(axis=1), columns["total_gap"]
            floor = shuffled.mean()
            columns["chance_floor"] = Estimates.resampled(np.append(floor, shuffled), reason)
            columns["excess"] = Estimates(gap.value - floor, gap.low - floor, gap.high - floor, "")
            as_large = int((shuffled >= gap.value - 1e-12).sum())
            columns["chance_p"] = [(1 + as_large) / (1 + len(shuffled))]
        return records(columns)[0]


def error_rates(
    data: Dataset, sets: Membership | Blocks, flagged: NDArray[np.bool] | None
) -> dict[str, Contrast]:
    """Each rate that the labels and the decisions allow, inside each set and outside it."""
    labels = np.full(len(data), -1, np.int8) if data.labels is None else data.labels
    asked = {"positive_rate": (labels == 1, labels >= 0)}
    if flagged is not None:
        asked["flag_rate"] = (flagged, np.ones(len(data), bool))
    if flagged is not None and data.labels is not None:
        asked |= {"fpr": (flagged, labels == 0), "fnr": (~flagged, labels == 1)}
    return {name: Contrast.of(sets, *rows, data.clusters) for name, rows in asked.items()}
