"""`auto` tries mitigations by cross-validation, and `none` does nothing."""

from collections.abc import Sequence

import numpy as np

from evenhand.audits.baseline import threshold_flagging
from evenhand.errors import InputError
from evenhand.metrics.estimates import Record
from evenhand.metrics.groups import MIN_CLASS_ROWS, NO_LARGE_GROUP
from evenhand.metrics.resampling import Resampled
from evenhand.models.selection import flag_rates, scored_elements
from evenhand.plugins.mitigations import Floats, State, Training, Trial, UnsuitedError

RETRAININGS: Sequence[Sequence[str]] = ((), ("swap:strength=0.3",), ("reweight:strength=0.3",))
COSTS = (10, 4, 2, 1, 0.3, 0.05)
LEAST_GAIN = 0.02
"""The share of the gap that a mitigation must remove to be worth having."""


class Nothing:
    def choose(self, training: Training, trial: Trial) -> tuple[Sequence[str], State]:
        return [], {}


class Auto:
    """The least FPED + FNED that costs at most `auc` of the AUC, and at most `recall` of the recall
    on rows that hold the terms which most point to abuse."""

    def __init__(self, auc: float = 0.01, recall: float = 0.02) -> None:
        if not (0 <= auc <= 1 and 0 <= recall <= 1):
            raise InputError("The auc and the recall that auto may spend are from 0 to 1.")
        self.auc, self.recall = auc, recall

    def choose(self, training: Training, trial: Trial) -> tuple[Sequence[str], State]:
        plain = trial([])
        judge = _Judge(training, plain)
        if not judge.counted.any():
            return [], {"why": f"Nothing could be compared: {NO_LARGE_GROUP}.", "tried": []}
        none = judge([], plain)
        tried: list[Record] = [none | {"allowed": True}]
        for first in RETRAININGS:
            options = [first] * bool(first) + [[*first, f"offset:cost={c:g}"] for c in COSTS]
            for specs in options:
                try:
                    result = judge(specs, trial(specs))
                except UnsuitedError:
                    break
                losses = [none[name] - result[name] for name in ("auc", "guarded_recall")]
                allowed = losses[0] <= self.auc and losses[1] <= self.recall
                tried.append(result | {"allowed": allowed})
                if not allowed:
                    break  # The options that follow are stronger.
        best = min((row for row in tried if row["allowed"]), key=lambda row: row["total_gap"])
        limits = f"{self.auc:g} AUC and {self.recall:g} recall on the most abusive terms"
        if best["total_gap"] >= (1 - LEAST_GAIN) * none["total_gap"]:
            why = f"In cross-validation nothing lowered FPED + FNED within the limits of {limits}."
            return [], {"why": why, "tried": tried}
        why = (
            f"Of {len(tried) - 1} tried in cross-validation, it gave the least FPED + FNED within "
            f"the limits of {limits}: from {none['total_gap']:.2f} to {best['total_gap']:.2f}, "
            f"with the AUC from {none['auc']:.3f} to {best['auc']:.3f}."
        )
        return best["mitigations"], {"why": why, "tried": tried}


class _Judge:
    """Measures logits out of fold, at the flag rates of the unmitigated ones."""

    def __init__(self, training: Training, plain: Floats) -> None:
        self.labels, self.groups = training.labels, training.groups
        self.counts = np.rint(flag_rates(plain, self.labels) * len(plain)).astype(int)
        self.counted = (
            self.groups.count(self.labels.view(np.uint8), 2).min(axis=0) >= MIN_CLASS_ROWS
        )
        elements, scores = scored_elements(training)
        # An identity term may be among the most telling, and that is the bias to be taken out.
        raising = [
            at
            for at, (name, kind) in enumerate(zip(elements.names, elements.kinds, strict=True))
            if scores[at] > 0 and kind == "term" and not training.lexicon.group_of(name)
        ]
        guarded = self.labels & (np.diff(elements.only(raising).matrix.indptr) > 0)
        self.guarded = guarded if guarded.any() else self.labels

    def __call__(self, specs: Sequence[str], logits: Floats) -> Record:
        gaps, recalls = [], []
        for count in self.counts:
            cut = threshold_flagging(logits, count)
            draws = Resampled(self.labels, logits, self.groups, threshold=cut)
            gaps.append(draws.summaries(self.counted)["total_gap"][0])
            recalls.append(np.mean(logits[self.guarded] >= cut))
        return {
            "mitigations": list(specs),
            "auc": float(draws.overall["auc"][0]),
            "total_gap": float(np.mean(gaps)),
            "guarded_recall": float(np.mean(recalls)),
        }
