"""The contract of a mitigation, checked by training real models with it."""

from typing import Any

import numpy as np

from evenhand.builtin.encoders.ngrams import HashedNgrams
from evenhand.conformance.part import Part, expect, expect_no_batch_effect, expect_repeatable
from evenhand.conformance.texts import AWKWARD, posts
from evenhand.metrics.estimates import Floats
from evenhand.models.moderator import Moderator
from evenhand.models.training import train
from evenhand.plugins.hooks import Kind
from evenhand.plugins.mitigations import STAGES, stages_of
from evenhand.plugins.registry import BUILT_IN, RESERVED, Entry, Registry

_ENCODER = "conformance"


class _Dense(HashedNgrams):
    """Gives the vectors stage something to act on, with no model to download."""

    semantic = True


class _Watching(Registry):
    """Remembers the attributes that each mitigation was built with."""

    def __init__(self, registry: Registry) -> None:
        vars(self).update(vars(registry))
        self.entries = [*registry.entries, Entry("encoder", _ENCODER, _Dense, BUILT_IN)]
        self.made: list[tuple[Any, dict[str, Any]]] = []

    def create(self, kind: Kind, spec: str, /, **options: Any) -> Any:
        made = super().create(kind, spec, **options)
        if kind == "mitigation":
            self.made.append((made, dict(getattr(made, "__dict__", {}))))
        return made


def _trained(part: Part, registry: Registry | None = None) -> Moderator:
    encoder = f"{_ENCODER}:dims=128" if "vectors" in stages_of(part.built) else None
    registry = registry or _Watching(part.registry)
    return train(posts(), mitigate=part.spec, encoder=encoder, evaluate=False, registry=registry)


def _scores(part: Part) -> Floats:
    """Those of the model as its file holds it."""
    saved = _trained(part).to_bytes()
    return Moderator.from_bytes(saved, registry=_Watching(part.registry)).score(list(AWKWARD))


def has_the_methods_of_a_stage(part: Part) -> None:
    stages = stages_of(part.built)
    for stage in STAGES:
        unused = hasattr(part.built, f"fit_{stage}") and stage not in stages
        expect(not unused, f"It has fit_{stage} but no apply_{stage}.")
    expect(
        stages or part.entry.name in RESERVED,
        "It has none of apply_inputs, fit_rows, apply_vectors and apply_scores.",
    )


def keeps_what_it_learns_in_its_state(part: Part) -> None:
    _trained(part, registry := _Watching(part.registry))
    for mitigation, attributes in registry.made:
        for name, value in attributes.items():
            expect(
                getattr(mitigation, name, None) is value,
                f"It set self.{name} after it was built, and a saved model would lose that. Return "
                "what is learned from the fit_ method.",
            )


def leaves_a_model_that_tells_the_classes_apart(part: Part) -> None:
    data = posts(seed=1)
    scores, labels = _trained(part).score(data.texts, tags=data.tags), data.both_classes() == 1
    auc = np.sign(scores[labels, None] - scores[~labels]).mean() / 2 + 0.5
    expect(auc > 0.7, f"On easy data the model's AUC is {auc:.2f}; without it, over 0.9.")


def ignores_the_rest_of_the_batch(part: Part) -> None:
    expect_no_batch_effect(_trained(part).score, AWKWARD)


def gives_the_same_saved_model_again(part: Part) -> None:
    expect_repeatable(part, _scores)


CHECKS = [
    has_the_methods_of_a_stage,
    keeps_what_it_learns_in_its_state,
    leaves_a_model_that_tells_the_classes_apart,
    ignores_the_rest_of_the_batch,
    gives_the_same_saved_model_again,
]
