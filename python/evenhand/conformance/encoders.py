"""The contract of an encoder."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from evenhand.conformance.part import (
    Part,
    expect,
    expect_no_batch_effect,
    expect_repeatable,
    expect_thread_safe,
    same,
)
from evenhand.conformance.texts import AWKWARD, PLAIN
from evenhand.plugins.encoders import Vectors, checked_vectors


def _encode(part: Part, texts: Sequence[str] = PLAIN) -> Vectors:
    given = list(texts)
    vectors = checked_vectors(part.built.encode(given), len(texts), "It")
    expect(given == list(texts), "It changed the list that it was given.")
    return vectors.copy()


def gives_a_finite_row_for_any_text(part: Part) -> None:
    _encode(part, AWKWARD)


def tells_texts_apart(part: Part) -> None:
    expect(np.ptp(_encode(part), axis=0).any(), "Different texts all got the same vector.")


def ignores_the_rest_of_the_batch(part: Part) -> None:
    expect_no_batch_effect(partial(_encode, part), AWKWARD)


def gives_the_same_vectors_again(part: Part) -> None:
    expect_repeatable(part, _encode)
    if spec := getattr(part.built, "spec", None):
        again = Part(part.entry, spec, part.registry)
        expect(same(_encode(part), _encode(again)), f"Its spec {spec!r} builds another encoder.")


def is_as_thread_safe_as_it_says(part: Part) -> None:
    if getattr(part.built, "thread_safe", False):
        expect_thread_safe(partial(_encode, part), AWKWARD)


CHECKS = [
    gives_a_finite_row_for_any_text,
    tells_texts_apart,
    ignores_the_rest_of_the_batch,
    gives_the_same_vectors_again,
    is_as_thread_safe_as_it_says,
]
