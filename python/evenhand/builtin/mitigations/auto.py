"""`auto` tries mitigations by cross-validation, and `none` does nothing."""

import contextlib
from collections.abc import Sequence

import numpy as np

from evenhand.audits.baseline import threshold_flagging
from evenhand.audits.identities import phrases_in
from evenhand.data.dataset import Dataset
from evenhand.data.membership import Membership
from evenhand.errors import InputError
from evenhand.metrics.estimates import Record
from evenhand.metrics.groups import MIN_CLASS_ROWS, NO_LARGE_GROUP
from evenhand.metrics.resampling import Resampled
from evenhand.models.selection import scored_elements
from evenhand.plugins.mitigations import Floats, State, Training, Trial, UnsuitedError

RETRAININGS = ("reweight", "swap")
MOST_RETRAINED = 10_000_000
"""In characters. Past it, the little that retraining adds is not worth four times the time."""
COSTS = (60, 40, 25, 16, 11, 8, 6, 4, 3, 2, 1.4, 1, 0.7, 0.4, 0.1)
"""The offset's, from the mildest to the strongest."""
LEAST_GAIN = 0.01
"""The share of the gap that is worth any loss of accuracy."""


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
        judge = _Judge(training, trial, self.auc, self.recall)
        if not judge.counted.any():
            return [], {"why": f"Nothing could be compared: {NO_LARGE_GROUP}.", "tried": []}
        judge.allows([])
        strongest = _strongest_offset(judge)
        for retraining in RETRAININGS if sum(map(len, training.texts)) <= MOST_RETRAINED else ():
            with contextlib.suppress(UnsuitedError):
                if judge.allows([retraining]) and strongest is not None:
                    # The retraining has spent some of the accuracy, so a milder offset may fit.
                    for at in dict.fromkeys(max(strongest - step, 0) for step in (0, 2)):
                        if judge.allows([retraining, _offset(at)]):
                            break
        none, allowed = judge.tried[0], [row for row in judge.tried if row["allowed"]]
        near = min(row["gap"] for row in allowed) + LEAST_GAIN * none["gap"]
        best = max((row for row in allowed if row["gap"] <= near), key=lambda row: row["auc"])
        limits = f"{self.auc:g} AUC and {self.recall:g} recall on the most abusive terms"
        if none["gap"] <= near:
            why = f"In cross-validation nothing lowered FPED + FNED within the limits of {limits}."
            return [], {"why": why, "tried": judge.tried}
        why = (
            f"Of {len(judge.tried) - 1} tried in cross-validation, it gave about the least FPED + "
            f"FNED within the limits of {limits}: over groups and identity terms, from "
            f"{none['gap']:.2f} to {best['gap']:.2f}, with the AUC from {none['auc']:.3f} to "
            f"{best['auc']:.3f}."
        )
        return best["mitigations"], {"why": why, "tried": judge.tried}


def _offset(at: int) -> str:
    return f"offset:cost={COSTS[at]:g}"


def _strongest_offset(judge: "_Judge") -> int | None:
    """The place of the last cost within the limits, by bisection."""
    low, high = -1, len(COSTS)
    with contextlib.suppress(UnsuitedError):
        while high - low > 1:
            middle = (low + high) // 2
            low, high = (middle, high) if judge.allows([_offset(middle)]) else (low, middle)
    return low if low >= 0 else None


class _Judge:
    """Measures logits out of fold, at the flag rates of the unmitigated ones."""

    def __init__(self, training: Training, trial: Trial, auc: float, recall: float) -> None:
        self.trial, self.auc, self.recall, self.seed = trial, auc, recall, training.seed
        self.labels, plain = training.labels, trial([])
        self.tried: list[Record] = []
        self.counts = np.rint(training.flag_rates(plain, self.labels) * len(plain)).astype(int)
        self.plain_aucs = self._aucs(plain)
        terms = phrases_in(Dataset(training.texts), training.lexicon)
        named = [at for at, group in enumerate(terms.kinds) if group]
        sets = Membership.beside(training.groups, terms.only(named))
        self.counted = sets.count(self.labels.view(np.uint8), 2).min(axis=0) >= MIN_CLASS_ROWS
        self.sets = sets.only(np.flatnonzero(self.counted))
        elements, scores = scored_elements(training)
        # An identity term may be among the most telling, and that is the bias to be taken out.
        raising = [
            at
            for at, (name, kind) in enumerate(zip(elements.names, elements.kinds, strict=True))
            if scores[at] > 0 and kind == "term" and not training.lexicon.group_of(name)
        ]
        guarded = self.labels & (np.diff(elements.only(raising).matrix.indptr) > 0)
        self.guarded = guarded if guarded.any() else self.labels

    def _aucs(self, logits: Floats) -> Floats:
        nothing = Membership.empty(len(logits))
        return Resampled(self.labels, logits, nothing, n_boot=100, seed=self.seed).overall["auc"]

    def allows(self, specs: Sequence[str]) -> bool:
        """Try the mitigations, and tell whether they keep to the limits."""
        logits, gaps, recalls = self.trial(specs), [], []
        for count in self.counts:
            cut = threshold_flagging(logits, count)
            draws = Resampled(self.labels, logits, self.sets, threshold=cut)
            gaps.append(draws.summaries(np.ones(len(self.sets.names), bool))["total_gap"][0])
            recalls.append(np.mean(logits[self.guarded] >= cut))
        aucs, recall = self._aucs(logits), float(np.mean(recalls))
        losses = self.plain_aucs - aucs
        # With half a standard error to spare, so that the limit holds on new rows too.
        allowed = losses[0] + np.nanstd(losses[1:]) / 2 <= self.auc and (
            not self.tried or self.tried[0]["guarded_recall"] - recall <= self.recall
        )
        figures = {"auc": float(aucs[0]), "gap": float(np.mean(gaps)), "guarded_recall": recall}
        self.tried.append({"mitigations": list(specs), **figures, "allowed": bool(allowed)})
        return bool(allowed)
