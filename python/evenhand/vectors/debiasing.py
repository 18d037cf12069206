"""Debiasing: fit a subspace, neutralise the vocabulary, and equalise the sets."""

import functools
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Literal, get_args

import numpy as np
from numpy.typing import NDArray

from evenhand.blas import one_blas_thread
from evenhand.errors import InputError, listing
from evenhand.plugins.registry import Registry, default_registry
from evenhand.plugins.subspaces import Evidence, Floats, Subspace, checked_build, checked_stages
from evenhand.vectors.embedding import Vectors, as_vectors
from evenhand.vectors.equalizing import equalized, identical_pairs
from evenhand.vectors.lookup import Lookup
from evenhand.vectors.subspace import FittedSubspace, project
from evenhand.vectors.vocabulary import UnitRows
from evenhand.vectors.wordlists import ListsLike, read_word_lists

DEFAULT_METHOD = "ridge"

Equalize = Literal["auto", "always", "never"]


class Debiased(Vectors):
    """Debiased vectors, and what was done to them."""

    subspace: FittedSubspace
    missing: list[str]
    """The words of the lists, keep lists aside, that have no vector."""
    neutralized_sets: list[list[str]]
    """The equality sets that were neutralised, since equalising would have merged two words."""


@dataclass(frozen=True, eq=False)
class Debiasing:
    """A method fitted to one set of vectors: its subspace, and the words that it treats apart."""

    vectors: Vectors
    lookup: Lookup
    subspace: FittedSubspace
    listed_rows: NDArray[np.intp]
    """The rows, in order, of every word that may be kept or equalised."""
    listed: NDArray[np.float32]
    """Their debiased vectors."""
    neutralized_sets: list[list[str]]

    def rows(self, wanted: Sequence[int]) -> NDArray[np.float32]:
        """Some rows of the debiased matrix, without computing the rest."""
        rows = np.array(wanted, np.intp)
        result = self.subspace.apply(self.vectors.matrix[rows], in_place=True)
        listed = np.isin(rows, self.listed_rows)
        result[listed] = self.listed[np.searchsorted(self.listed_rows, rows[listed])]
        return result

    def apply(self, *, in_place: bool = False) -> Debiased:
        """The debiased vectors. `in_place` overwrites the original matrix, to save memory."""
        matrix = self.subspace.apply(self.vectors.matrix, in_place=in_place)
        matrix[self.listed_rows] = self.listed
        result = Debiased.like(self.vectors, matrix)
        result.subspace, result.missing = self.subspace, self.lookup.missing
        result.neutralized_sets = self.neutralized_sets
        return result


def debias(
    vectors: Any,
    method: str = DEFAULT_METHOD,
    k: int = 2,
    *,
    lists: ListsLike = None,
    categories: Iterable[str] = (),
    equalize: Equalize = "auto",
    seed: int = 0,
    in_place: bool = False,
    registry: Registry | None = None,
) -> Debiased:
    """New `Vectors` with the bias of every category taken out, at unit length.

    `vectors` is `Vectors` or gensim `KeyedVectors`. `method` names a subspace builder, and `k` is
    the size of each category's subspace. `equalize="auto"` neutralises a set in which equalising
    would merge two words, "always" is the paper's rule, and "never" leaves the sets as they are.
    """
    lists = read_word_lists(lists, categories)
    fitted = fit_debiasing(
        vectors, method, k, lists=lists, equalize=equalize, seed=seed, registry=registry
    )
    if in_place and hasattr(keyed := getattr(vectors, "wv", vectors), "norms"):
        keyed.norms = None  # gensim keeps the rows' lengths, which are about to change.
    return fitted.apply(in_place=in_place)


def fit_subspace(
    vectors: Any, method: str = DEFAULT_METHOD, k: int = 2, **options: Any
) -> FittedSubspace:
    """The subspace alone, to apply to any array. The options are those of `fit_debiasing`.

    `vectors` needs only `WordLists.fitting_words()`. Its other rows, whatever their words, show
    `ridge`, `leace` and `control-mean` what ordinary rows are like.
    """
    return fit_debiasing(vectors, method, k, **options).subspace


def fit_debiasing(
    vectors: Any,
    method: str = DEFAULT_METHOD,
    k: int = 2,
    *,
    lists: ListsLike = None,
    categories: Iterable[str] = (),
    equalize: Equalize = "auto",
    seed: int = 0,
    registry: Registry | None = None,
) -> Debiasing:
    """Everything that `debias` does but the pass over the whole matrix."""
    vectors = as_vectors(vectors)
    lookup = Lookup(read_word_lists(lists, categories), vectors)
    return Fitter(vectors, k, equalize, seed, registry).fit(method, lookup)


@dataclass(frozen=True)
class Fitter:
    """Fits any method to one set of vectors, with one set of options."""

    vectors: Vectors
    k: int
    equalize: Equalize
    seed: int
    registry: Registry | None

    def __post_init__(self) -> None:
        if not isinstance(self.k, int | np.integer) or not 1 <= self.k < self.vectors.dims:
            raise InputError(f"k must be from 1 to {self.vectors.dims - 1}, not {self.k!r}.")
        if self.equalize not in get_args(Equalize):
            raise InputError(f"equalize must be one of {listing(get_args(Equalize))}.")
        if self.seed < 0:
            raise InputError(f"The seed must be 0 or more, not {self.seed}.")

    @functools.cached_property
    def _original(self) -> UnitRows:
        return UnitRows(self.vectors.matrix, ())

    @one_blas_thread()
    def fit(self, method: str, lookup: Lookup, categories: Sequence[str] = ()) -> Debiasing:
        builder = (self.registry or default_registry()).create("subspace", method)
        rows = np.unique(list(lookup.found.values()))
        listed = _Listed(rows, project(self.vectors.matrix[rows]).astype(float))
        steps: list[Subspace] = []
        neutralized: list[list[int]] = []
        for stage in checked_stages(builder, method, categories or list(lookup.defining_sets)):
            evidence = Evidence(
                defining_sets={
                    name: listed.sets(lookup.defining_sets[name], name) for name in stage
                },
                name_sets=listed.sets(lookup.name_sets()),
                vocabulary=UnitRows(self.vectors.matrix, tuple(steps)) if steps else self._original,
                k=self.k,
                seed=self.seed,
            )
            steps.append(step := checked_build(builder, method, evidence))
            sets = {"defining_sets": lookup.equality_sets(stage), "name_sets": lookup.name_sets()}
            kept = lookup.kept(stage) if step.spares == "defining_sets" else set()
            neutralized += listed.debias(step, kept, sets.get(step.spares, []), self.equalize)
        words = [[self.vectors.words[row] for row in rows] for rows in neutralized]
        subspace = FittedSubspace(method, tuple(steps))
        values = project(listed.values.astype(np.float32))
        return Debiasing(self.vectors, lookup, subspace, rows, values, words)


@dataclass
class _Listed:
    """The vectors of the lists' words, as each stage leaves them."""

    rows: NDArray[np.intp]
    values: Floats

    def sets(self, sets: Sequence[Sequence[int]], category: str | None = None) -> Floats:
        if not sets:
            return np.empty((0, 0, self.values.shape[1]))
        found = self.values[np.searchsorted(self.rows, sets)]
        if category is not None and np.ptp(found, axis=1).max() < 1e-6:
            raise InputError(f"The words of each defining set of {category!r} have one vector.")
        return found

    def debias(
        self, step: Subspace, kept: set[int], sets: list[list[int]], equalize: Equalize
    ) -> list[list[int]]:
        """Neutralise and equalise. Returns the sets that had to be neutralised."""
        neutral = project(self.values.astype(np.float32), [step]).astype(float)
        spared = np.isin(self.rows, list(kept.union(*sets)))
        self.values = np.where(spared[:, None], self.values, neutral)
        merging = []
        # In order and in place: a later set sees what an earlier one wrote.
        for rows in sets if equalize != "never" else ():
            at = np.searchsorted(self.rows, rows)
            equal = equalized(self.values[at], step)
            if equalize == "auto" and identical_pairs(equal):
                merging.append(rows)
                equal = neutral[at]
            self.values[at] = equal
        return merging
