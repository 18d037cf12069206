"""The contract of a model loader. Its spec is a whole model reference."""

from collections.abc import Sequence
from functools import partial

from evenhand.audits.classifier import Scorer
from evenhand.conformance.part import Part, expect_no_batch_effect, expect_repeatable
from evenhand.conformance.texts import AWKWARD, PLAIN
from evenhand.metrics.estimates import Floats


def _scores(part: Part, texts: Sequence[str] = PLAIN) -> Floats:
    return Scorer(part.built, {})(texts, None, "")


def gives_a_probability_for_any_text(part: Part) -> None:
    _scores(part, AWKWARD)


def ignores_the_rest_of_the_batch(part: Part) -> None:
    expect_no_batch_effect(partial(_scores, part), AWKWARD)


def gives_the_same_scores_again(part: Part) -> None:
    expect_repeatable(part, _scores)


CHECKS = [
    gives_a_probability_for_any_text,
    ignores_the_rest_of_the_batch,
    gives_the_same_scores_again,
]
