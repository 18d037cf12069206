"""Finds the shifts of the `offset` mitigation."""

import math

import numpy as np
from numpy.typing import NDArray
from scipy import optimize, sparse, special

from evenhand.audits.identities import phrases_in
from evenhand.data.dataset import Dataset
from evenhand.metrics.groups import MIN_CLASS_ROWS
from evenhand.models.regression import stacked
from evenhand.plugins.mitigations import Floats, State, Training

# In logits of a calibrated classifier.
CAP = 1.2
REACH = 1.3
SOFTNESS = 0.4

TERM_ROWS = 30
MOST_ROWS = 60_000
GROUP_RIDGE, TERM_RIDGE = 0.02, 0.08


def sample_of(training: Training) -> NDArray[np.intp]:
    """The rows to fit on. Both classes keep their share, and the rarer one at least 2,000 rows."""
    order = np.random.default_rng(training.seed).permutation(len(training))
    labels = training.labels[order]
    share = max(MOST_ROWS / len(order), 2_000 / max(min(labels.sum(), (~labels).sum()), 1))
    sides = order[labels], order[~labels]
    return np.sort(np.concatenate([side[: math.ceil(share * len(side))] for side in sides]))


class Problem:
    """The unknowns are a shift for each of the lexicon's groups, then one for each common term."""

    def __init__(self, training: Training, logits: Floats) -> None:
        self.labels, self.phrases = training.labels, training.lexicon.phrases
        spread = logits.std() or 1.0
        (slope,), _ = stacked(logits[:, None] / spread, self.labels, [1.5], [0.1])
        self.scale = spread / min(slope, 4.0)
        self.logits = logits / self.scale

        terms = phrases_in(Dataset(training.texts), training.lexicon)
        self.names = sorted({entry.group for entry in self.phrases})
        places = {name: at for at, name in enumerate(self.names)}
        self.group_of = np.array([places[entry.group] for entry in self.phrases], np.uint32)
        named = np.array([bool(entry.group) for entry in self.phrases])
        homes = sparse.csr_array(
            (named, self.group_of.astype(np.intp), np.arange(len(named) + 1)),
            shape=(len(named), len(places)),
        )
        self.common = np.flatnonzero(named & (terms.sizes() >= TERM_ROWS))
        own = terms.matrix[:, self.common]
        self.held = sparse.hstack([terms.matrix @ homes, own], "csr").astype(float)
        self.ridges = np.repeat([GROUP_RIDGE, TERM_RIDGE], [len(places), len(self.common)])

        # The gaps to close are those of the audit's groups, and those of each identity term.
        groups = training.groups.matrix[training.origins]
        self.sets = sparse.hstack([groups, own], "csr").astype(float)
        self.rates = training.flag_rates(logits, self.labels)

    def ridge(self) -> Floats:
        """The groups' part in a ridge fit of the logits on the label and the groups."""
        groups = self.held[:, : len(self.names)]
        design = sparse.hstack([np.column_stack([self.labels, ~self.labels]), groups], "csr")
        normal = (design.T @ design).toarray() + np.diag([1e-9] * 2 + [10.0] * len(self.names))
        found = np.linalg.solve(normal, design.T @ self.logits)[2:]
        return np.append(found, np.zeros(len(self.common)))

    def least_gaps(self, cost: float) -> Floats:
        """The least Σ |rate in a set − overall rate| + cost × variance of the shifts.

        The rates are of softened decisions within each class, at fixed overall flag rates.
        """
        classes = np.column_stack([~self.labels, self.labels]).astype(float)
        across = self.sets.T.tocsr()
        sizes, totals = across @ classes, np.maximum(classes.sum(axis=0), 1)
        fewest = sizes.min(axis=1)
        # A small set's gap is mostly luck, and a gap below its standard error is hardly chased.
        trust = (fewest / (fewest + 2 * MIN_CLASS_ROWS))[:, None] / len(self.rates)
        sizes = np.maximum(sizes, 1)
        noise = 0.01**2 + 0.2 / sizes

        def objective(point: Floats) -> tuple[float, Floats]:
            total = self.held @ point
            shifts = total.clip(-CAP, CAP)
            moved, away = self.logits - shifts, shifts - shifts.mean()
            value = cost * np.mean(away**2) + self.ridges @ point**2
            pull = 2 * cost * away / len(away)
            for cut in np.quantile(moved, 1 - self.rates):
                flags = special.expit((moved - cut) / SOFTNESS)
                gaps = across @ (classes * flags[:, None]) / sizes - flags @ classes / totals
                lengths = np.sqrt(gaps**2 + noise)
                value += (trust * lengths).sum()
                signs, steep = trust * gaps / lengths, flags * (1 - flags) / SOFTNESS
                by_class = self.sets @ (signs / sizes) - signs.sum(axis=0) / totals
                slopes = np.where(self.labels, by_class[:, 1], by_class[:, 0]) * steep
                # The cut follows the logits, since the flag rate is fixed.
                pull -= slopes - steep * slopes.sum() / max(steep.sum(), 1e-12)
            return value, (pull * (total == shifts)) @ self.held + 2 * self.ridges * point

        # Scaled so that common and rare terms take about as many steps.
        units = 1 / np.sqrt(0.2 + self.held.sum(axis=0) / len(self.labels))

        def scaled(point: Floats) -> tuple[float, Floats]:
            value, slope = objective(point * units)
            return value, slope * units

        options = {"maxiter": 40, "ftol": 1e-5}
        found = optimize.minimize(scaled, 0 * units, jac=True, method="L-BFGS-B", options=options)
        return found.x * units  # type: ignore[no-any-return]

    def state(self, shifts: Floats) -> State:
        of_terms = np.zeros(len(self.phrases))
        of_terms[self.common] = shifts[len(self.names) :]
        moved = self.logits - (self.held @ shifts).clip(-CAP, CAP)
        return {
            "terms": [entry.term for entry in self.phrases],
            "groups": self.names,
            "group_of_term": self.group_of,
            "term_shifts": self.scale * of_terms,
            "group_shifts": self.scale * shifts[: len(self.names)],
            "limits": [-self.scale * CAP, self.scale * CAP],
            "pivot": self.scale * np.quantile(moved, 1 - self.rates).mean(),
            "reach": self.scale * REACH,
        }
