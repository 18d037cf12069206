"""The model score: what a classifier's score loses when an element is taken out of a row."""

from collections.abc import Callable, Mapping, Sequence
from itertools import compress, count, repeat

import numpy as np
from numpy.typing import NDArray

from evenhand._core import text as core
from evenhand.audits.classifier import OwnModel, Scorer
from evenhand.data.blocks import Blocks
from evenhand.data.dataset import Dataset
from evenhand.data.texts import PART_BYTES
from evenhand.metrics.estimates import Estimates, Floats, ratio

_LEAST_SAMPLE = 20
_BATCH = 50_000


def model_scores(
    data: Dataset,
    sets: Blocks,
    spellings: Mapping[str, Sequence[str]],
    scorer: Scorer,
    scores: Callable[[], Floats],
    *,
    priority: Callable[[], NDArray[np.intp]],
    budget: int,
    seed: int,
) -> tuple[Estimates, NDArray[np.int64]]:
    """The scores, and how many rows each rests on.

    At most `budget` edited rows are scored. If that is too few for all, each element's rows are
    sampled, and the elements late in `priority` get none. `scores` gives the unedited rows',
    which exact term scores do without.
    """
    from scipy import special  # Slow to import, and an audit of scores does without it.

    sizes, is_tag = sets.sizes(), np.array(sets.kinds, object) == "tag"
    sums, used = np.zeros((len(sizes), 2)), np.zeros_like(sizes)
    wanted = sizes if scorer.own else np.where(is_tag, 0, sizes)
    if scorer.own and not spellings and (exact := _exact(data, sets, scorer.own)) is not None:
        sums, terms = exact, ~is_tag
        used[terms], wanted = sizes[terms], np.where(is_tag, sizes, 0)
    sampled = wanted if wanted.sum() <= budget else allocate(wanted, priority(), budget)
    if len(asked := np.flatnonzero(sampled)):
        random = np.random.default_rng(seed)
        holders = (held for slab in sets.narrowed(asked).slabs() for held in slab.holders())
        pairs = zip(holders, sampled[asked], strict=True)
        rows = np.concatenate([random.choice(held, size, replace=False) for held, size in pairs])
        elements = np.repeat(asked, sampled[asked])
        batch = min(_BATCH, data.texts.fitting(PART_BYTES))
        for start in range(0, len(rows), batch):
            row, element = rows[start : start + batch], elements[start : start + batch]
            changes = scores()[row] - _score_without(
                data.take(row), sets, element, spellings, scorer
            )
            np.add.at(sums, element, np.stack([changes, changes**2], axis=1))
        used += sampled
    mean = ratio(sums[:, 0], used)
    variance = ratio(np.maximum(sums[:, 1] - used * mean**2, 0), used * (used - 1))
    freedom, of_each = np.unique(np.maximum(used - 1, 1), return_inverse=True)
    half = special.stdtrit(freedom, 0.975)[of_each] * np.sqrt(variance)
    reasons = np.where(wanted == 0, "the model does not read tags", "past the call budget")
    return Estimates(mean, mean - half, mean + half, reasons.tolist()).clipped(-1, 1), used


def _exact(data: Dataset, sets: Blocks, model: OwnModel) -> Floats | None:
    """The sums and the sums of squares of each term's changes, if the model can work them out."""
    places = dict(compress(zip(sets.names, count()), map("term".__eq__, sets.kinds)))
    sums = np.zeros((len(sets.names) + 1, 2))
    for part in data.parts():
        if not (changes := model.term_changes(part)):
            return None
        sums[np.fromiter(map(places.get, changes[0], repeat(-1)), np.intp)] += changes[1]
    return sums[:-1]


def allocate(
    sizes: NDArray[np.int64], priority: NDArray[np.intp], budget: int
) -> NDArray[np.int64]:
    """How many rows of each element to score: as many elements as can have a fair sample, in
    order of priority, and then as many rows of each as the budget leaves."""
    reached = priority[np.cumsum(np.minimum(sizes[priority], _LEAST_SAMPLE)) <= budget]
    low, high = _LEAST_SAMPLE, int(sizes.max(initial=0))
    while low < high:
        cap = (low + high + 1) // 2
        low, high = (
            (cap, high) if np.minimum(sizes[reached], cap).sum() <= budget else (low, cap - 1)
        )
    counts = np.zeros_like(sizes)
    counts[reached] = np.minimum(sizes[reached], low)
    return counts


def _score_without(
    rows: Dataset,
    sets: Blocks,
    elements: NDArray[np.intp],
    spellings: Mapping[str, Sequence[str]],
    scorer: Scorer,
) -> Floats:
    removed = [(sets.names[at], sets.kinds[at] == "tag") for at in elements.tolist()]
    terms = [() if is_tag else spellings.get(name, (name,)) for name, is_tag in removed]
    tags = rows.tags and [
        {tag: chance for tag, chance in held.items() if (tag, True) != element}
        for held, element in zip(rows.tags, removed, strict=True)
    ]
    return scorer(core.without_terms(rows.texts.packed(), terms), tags, "Removing elements")
