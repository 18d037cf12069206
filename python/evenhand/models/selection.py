"""What mitigations and `compare` work out from the training rows alone."""

from collections.abc import Collection

import numpy as np

from evenhand._core import text as core
from evenhand.audits.data_score import MIN_ROWS, data_scores, selected
from evenhand.data.membership import Membership
from evenhand.data.tags import present
from evenhand.models.regression import Labels
from evenhand.models.thresholds import best_f1_logit
from evenhand.plugins.mitigations import Floats, Training


def scored_elements(
    training: Training, named: Collection[tuple[str, str]] = ()
) -> tuple[Membership, Floats]:
    """The selected elements and their data scores; or the `named` ones, given with their kind,
    and a number with the sign of each one's score."""
    texts, labels = list(training.texts), training.labels
    tags = Membership.from_lists([present(held) for held in training.tags], "tag")
    if not named:
        names, rows = core.index_terms(texts)
        sets = Membership.beside(Membership.from_csr(names, ["term"] * len(names), *rows), tags)
        kept, _, scores = data_scores(sets, labels.astype(np.int8), MIN_ROWS, "default")
        chosen = selected(np.array(sets.kinds, str)[kept], scores.value)
        return sets.only(kept[chosen]), scores.value[chosen]
    terms = sorted(name for name, kind in named if kind == "term")
    found = Membership.from_csr(terms, ["term"] * len(terms), *core.Phrases(terms).find_all(texts))
    found.matrix.sum_duplicates()
    wanted = [at for at, name in enumerate(tags.names) if (name, "tag") in named]
    sets = Membership.beside(found, tags.only(wanted))
    negatives, positives = sets.count(labels.view(np.uint8), 2)
    return sets, positives / labels.sum() - negatives / (~labels).sum()


def flag_rates(logits: Floats, labels: Labels) -> Floats:
    """The two that matter: the share of abusive rows, and that of the best macro-F1."""
    return np.array([labels.mean(), np.mean(logits >= best_f1_logit(logits, labels))])
