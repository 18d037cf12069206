"""MAC and WEAT over word lists."""

from collections.abc import Callable, Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

from evenhand.metrics.association import leanings, mac_cells, weat
from evenhand.plugins.subspaces import Floats
from evenhand.vectors.equalizing import identical_pairs
from evenhand.vectors.lookup import Lookup
from evenhand.vectors.measures.estimates import Record, estimate, mean_of, null
from evenhand.vectors.wordlists import WeatSet

Rows = Callable[[Sequence[int]], NDArray[np.float32]]
"""Gives rows of one version of the vectors, at unit length."""

RESAMPLES = 1000
_ABSENT = "the lists or the vectors have no words for it"


def _mac(targets: list[int], sets: Iterable[list[int]], rows: Rows, before: Rows | None) -> Record:
    sets = [found for found in sets if found]
    if not targets or not sets:
        return null(_ABSENT)

    def cells(version: Rows) -> Floats:
        return mac_cells(version(targets), map(version, sets))

    return mean_of(cells(rows), None if before is None else cells(before))


def joint_mac(lookup: Lookup, rows: Rows, before: Rows | None) -> dict[str, Record]:
    """Each category's MAC, with a paired t-test over its cells."""
    return {
        name: _mac(lookup.rows(c.targets), map(lookup.rows, c.stereotypes.values()), rows, before)
        for name, c in lookup.lists.categories.items()
    }


def total_mac(macs: Iterable[Record]) -> Record:
    """The sum of the MACs that could be computed. Their errors are taken as independent."""
    known = [mac for mac in macs if mac["value"] is not None]
    if not known:
        return null(_ABSENT)
    total, interval = sum(mac["value"] for mac in known), None
    if all(mac["interval"] for mac in known):
        half = np.linalg.norm([mac["interval"][1] - mac["value"] for mac in known])
        interval = [total - half, total + half]
    return estimate(total, interval, sum(mac["n"] for mac in known))


def intersectional_mac(lookup: Lookup, rows: Rows, before: Rows | None) -> Record:
    """MAC from the given names of the intersectional groups to their stereotypes."""
    if lookup.lists.intersections is None:
        return null(_ABSENT)
    groups, stereotypes = lookup.name_groups(), lookup.lists.intersections.stereotypes
    sets = [lookup.rows(stereotypes.get(group, ())) for group in groups]
    return _mac([row for names in groups.values() for row in names], sets, rows, before)


def weat_effect(test: WeatSet, lookup: Lookup, rows: Rows, seed: int) -> Record:
    """The effect size, with an interval from resampling the target words."""
    lists = (test.x, test.y, test.a, test.b)
    found = [lookup.rows(words) for words in lists]
    if any(len(some) < max(2, len(words) / 2) for some, words in zip(found, lists, strict=True)):
        return null("one of its lists has under half of its words, or under two, in the vectors")
    x, y, a, b = map(rows, found)
    result = weat(x, y, a, b, seed=seed)
    if result.effect_size is None:
        return null("every target word leans by the same amount")
    rng = np.random.default_rng(seed)
    first, second = (rng.choice(leanings(side, a, b), (len(side), RESAMPLES)) for side in (x, y))
    spread = np.maximum(np.vstack([first, second]).std(axis=0), 1e-12)
    interval = np.quantile((first.mean(axis=0) - second.mean(axis=0)) / spread, [0.025, 0.975])
    tests = {"p_value": result.p_value, "p_two_sided": result.p_two_sided}
    # The effect size has no scale, so it stays high when every leaning shrinks. The gap does not.
    gap = float(leanings(x, a, b).mean() - leanings(y, a, b).mean())
    return estimate(result.effect_size, interval, len(x) + len(y), gap=gap, **tests)


def merged_words(lookup: Lookup, words: Sequence[str], rows: Rows, before: Rows) -> list[list[str]]:
    """The pairs of defining words and names that had vectors of their own, and now share one."""
    listed = sorted(set(lookup.rows(lookup.lists.fitting_words())))
    now, then = (identical_pairs(version(listed).astype(float)) for version in (rows, before))
    return [[words[listed[one]], words[listed[other]]] for one, other in sorted(now - then)]
