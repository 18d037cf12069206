"""How closely sets of vectors go together: MAC and WEAT. A zero vector has cosine 0 to all."""

import math
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from evenhand._core import vectors as core
from evenhand.errors import InputError

MAX_PERMUTATIONS = 100_000_000


@dataclass(frozen=True)
class Weat:
    """The result of a word embedding association test."""

    effect_size: float | None
    """From −2 to 2, and ideally 0. `None` if every target word leans by the same amount."""
    statistic: float
    p_value: float
    """One-sided, as in the paper: the chance that X leans to A this much more than Y does."""
    p_two_sided: float
    splits: int
    exact: bool
    """Whether every split of the target words was tried."""


def as_rows(values: ArrayLike, what: str, dims: int | None = None) -> NDArray[np.float32]:
    """The values as the kernels take them. A float32 matrix in row order is not copied."""
    try:
        with np.errstate(over="ignore"):
            rows = np.require(values, np.float32, ["C", "A", "E"])
    except (TypeError, ValueError):
        raise InputError(f"{what} must be numbers, in rows of one length.") from None
    if rows.ndim != 2 or rows.shape[1] == 0 or dims not in (None, rows.shape[1]):
        raise InputError(f"{what} must be rows × {dims or 'dimensions'}, not {rows.shape}.")
    return rows


@contextmanager
def faults_of(what: str) -> Iterator[None]:
    """Start a kernel's complaint with `what`. One about a row becomes an `InputError`."""
    try:
        yield
    except ValueError as error:
        raise InputError(f"{what}: {error}.") from None
    except OSError as error:
        raise type(error)(f"{what}: {error}.") from None


def _word_set(values: ArrayLike, what: str, dims: int | None) -> NDArray[np.float32]:
    rows = as_rows(values, what, dims)
    if not len(rows):
        raise InputError(f"{what} must have at least one row.")
    return rows


def _attribute_sets(sets: Iterable[ArrayLike], dims: int) -> list[NDArray[np.float32]]:
    if not (matrices := [_word_set(values, "An attribute set", dims) for values in sets]):
        raise InputError("Give at least one attribute set.")
    return matrices


def _centres(sets: list[NDArray[np.float32]], what: str) -> NDArray[np.float64]:
    """The mean of each set's rows at unit length."""
    with faults_of(what):
        sums = core.unit_sums(sets, sets[0].shape[1]).reshape(len(sets), -1)
    return np.asarray(sums / [[len(rows)] for rows in sets])


def _mean_cosines(rows: NDArray[np.float32], centres: NDArray[np.float64]) -> NDArray[np.float64]:
    with faults_of("The targets"):
        dots = core.unit_dots(rows, centres.astype(np.float32))
    return dots.reshape(len(rows), -1).astype(float)


def mac(targets: ArrayLike, attribute_sets: Iterable[ArrayLike]) -> float:
    """Mean average cosine distance from the targets to the attribute sets. 1 means unrelated."""
    rows = _word_set(targets, "The targets", None)
    sets = [rows, *_attribute_sets(attribute_sets, rows.shape[1])]
    centres = _centres(sets, "The targets or an attribute set")
    return float(1 - (centres[1:] @ centres[0]).mean())


def mac_cells(targets: ArrayLike, attribute_sets: Iterable[ArrayLike]) -> NDArray[np.float64]:
    """The mean cosine distance of each target to each attribute set, whose mean is `mac`."""
    rows = _word_set(targets, "The targets", None)
    centres = _centres(_attribute_sets(attribute_sets, rows.shape[1]), "An attribute set")
    return 1 - _mean_cosines(rows, centres)


def leanings(targets: ArrayLike, a: ArrayLike, b: ArrayLike) -> NDArray[np.float64]:
    """For each target, its mean cosine to the attributes `a` less that to `b`."""
    rows = _word_set(targets, "The targets", None)
    centres = _centres(_attribute_sets([a, b], rows.shape[1]), "An attribute set")
    return _mean_cosines(rows, centres[:1] - centres[1:])[:, 0]


def weat(
    x: ArrayLike,
    y: ArrayLike,
    a: ArrayLike,
    b: ArrayLike,
    *,
    permutations: int = 10_000,
    seed: int = 0,
) -> Weat:
    """Whether the targets `x` lean to the attributes `a`, away from `b`, more than `y` do.

    The test is exact if the targets can be split in no more than `permutations` ways.
    """
    if not 1 <= permutations <= MAX_PERMUTATIONS:
        raise InputError(f"permutations must be from 1 to {MAX_PERMUTATIONS:,}.")
    first = _word_set(x, "The targets", None)
    scores = leanings(np.vstack([first, _word_set(y, "The targets", first.shape[1])]), a, b)
    size, smaller = len(first), min(len(first), len(scores) - len(first))
    exact = smaller < 30 and math.comb(len(scores), smaller) <= permutations
    draws = None if exact else permutations
    splits, greater, further = core.count_splits(scores, size, draws, seed % 2**64)
    observed = 0 if exact else 1  # A sample may miss the observed split, which always counts.
    gap, spread = scores[:size].mean() - scores[size:].mean(), scores.std()
    return Weat(
        effect_size=float(gap / spread) if spread > 1e-6 else None,
        statistic=float(scores[:size].sum() - scores[size:].sum()),
        p_value=(greater + observed) / (splits + observed),
        p_two_sided=(further + observed) / (splits + observed),
        splits=splits,
        exact=exact,
    )
