"""What mitigations and `compare` work out from the training rows alone."""

from collections.abc import Sequence

import numpy as np

from evenhand._core import text as core
from evenhand.audits.challenge import matching
from evenhand.audits.data_score import MIN_ROWS, data_scores, selected
from evenhand.audits.elements import find_elements
from evenhand.data.dataset import Dataset
from evenhand.data.membership import Membership
from evenhand.data.tags import present
from evenhand.plugins.mitigations import Floats, Posts, Training


def scored_elements(training: Training) -> tuple[Membership, Floats]:
    """The selected elements, and their data scores."""
    terms = find_elements(Dataset(training.texts), min_rows=MIN_ROWS).sets
    sets = Membership.beside(terms, _tags(training))
    kept, _, scores = data_scores(sets, training.labels.astype(np.int8), MIN_ROWS, "default")
    chosen = selected(np.array(sets.kinds, str)[kept], scores.value)
    return sets.only(kept[chosen]), scores.value[chosen]


def holding(posts: Posts | Dataset, names: Sequence[str], kinds: Sequence[str]) -> Membership:
    """Which of the posts hold each of these terms, phrases and tags."""
    terms = [name for name, kind in zip(names, kinds, strict=True) if kind == "term"]
    rows = core.Phrases(terms).find_all(list(posts.texts))
    found = Membership.from_csr(terms, ["term"] * len(terms), *rows)
    found.matrix.sum_duplicates()
    return matching(Membership.beside(found, _tags(posts)), Membership(names, kinds, None))


def _tags(posts: Posts | Dataset) -> Membership:
    if not posts.tags or not any(posts.tags):
        return Membership.empty(len(posts))
    return Membership.from_lists([*map(present, posts.tags)], "tag")
