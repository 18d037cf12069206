"""The contract of a subspace builder."""

from contextlib import suppress
from copy import deepcopy
from typing import Any

import numpy as np

from evenhand.conformance.part import Part, expect, expect_repeatable
from evenhand.errors import InputError
from evenhand.plugins.subspaces import Evidence, checked_build
from evenhand.vectors import Vectors, debias, read_word_lists
from evenhand.vectors.vocabulary import UnitRows

DIMS = 40


def _debiased(part: Part, k: int = 2) -> Any:
    words = [*dict.fromkeys(read_word_lists().words()), *(f"word{n}" for n in range(500))]
    vectors = Vectors(words, np.random.default_rng(0).normal(size=(len(words), DIMS)))
    return debias(vectors, part.spec, k, registry=part.registry).matrix


def _evidence(*, sets: int, names: int) -> Evidence:
    random = np.random.default_rng(0)

    def rows(*shape: int) -> Any:
        values = random.normal(size=(*shape, DIMS))
        return values / np.linalg.norm(values, axis=-1, keepdims=True)

    defining_sets = {"gender": rows(sets, 2), "religion": rows(sets, 3)}
    vocabulary = UnitRows(rows(300).astype(np.float32), ())
    return Evidence(defining_sets, rows(names, 4), vocabulary, k=2, seed=0)


def debiases_vectors(part: Part) -> None:
    for k in (1, 2, 3):
        _debiased(part, k)


def leaves_the_evidence_unchanged(part: Part) -> None:
    evidence = _evidence(sets=5, names=5)
    before = deepcopy([*evidence.defining_sets.values(), evidence.name_sets])
    checked_build(part.built, part.entry.name, evidence)
    after = [*evidence.defining_sets.values(), evidence.name_sets]
    unchanged = len(before) == len(after) and all(map(np.array_equal, before, after))
    expect(unchanged, "It changed the evidence that it was given.")


def works_from_little_evidence_or_raises_input_error(part: Part) -> None:
    with suppress(InputError):
        checked_build(part.built, part.entry.name, _evidence(sets=1, names=0))


def gives_the_same_subspace_again(part: Part) -> None:
    expect_repeatable(part, _debiased)


CHECKS = [
    debiases_vectors,
    leaves_the_evidence_unchanged,
    works_from_little_evidence_or_raises_input_error,
    gives_the_same_subspace_again,
]
