"""One stage of one mitigation, with its fitted state."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from evenhand.errors import PluginError
from evenhand.models.file import joined, split
from evenhand.plugins.encoders import Vectors, checked_vectors
from evenhand.plugins.mitigations import Floats, Posts, Stage, State, checked_logits, checked_posts
from evenhand.plugins.options import parse_spec
from evenhand.plugins.registry import Registry, blamed_on

SUBSPACE = "subspace"


def mitigation_named(spec: str, registry: Registry) -> Any:
    """A mitigation, or a subspace builder made into one."""
    name = parse_spec(spec)[0]
    if name not in registry.names("mitigation") and name in registry.names("subspace"):
        return registry.create("mitigation", SUBSPACE, method=spec)
    return registry.create("mitigation", spec)


def who_is(spec: str) -> str:
    return f"The mitigation {parse_spec(spec)[0]!r}"


@dataclass(frozen=True)
class Step:
    spec: str
    stage: Stage
    state: State
    mitigation: Any
    prepared: Any

    @classmethod
    def of(cls, spec: str, stage: Stage, state: State, registry: Registry) -> "Step":
        """Built afresh from the state alone, in training as after loading, so the two agree."""
        mitigation = mitigation_named(spec, registry)
        if not callable(getattr(mitigation, f"apply_{stage}", None)):
            raise PluginError(f"{who_is(spec)} has no apply_{stage} method, which the model needs.")
        prepared = mitigation.prepare(state) if hasattr(mitigation, "prepare") else state
        return cls(spec, stage, state, mitigation, prepared)

    @classmethod
    def fitted(cls, spec: str, stage: Stage, registry: Registry, *evidence: Any) -> "Step":
        fit: Any = getattr(mitigation_named(spec, registry), f"fit_{stage}", lambda *_: {})
        with blamed_on(who_is(spec)):
            return cls.of(spec, stage, joined(*split(fit(*evidence))), registry)

    def saved(self) -> State:
        return {"spec": self.spec, "stage": self.stage, "state": self.state}

    def posts(self, posts: Posts) -> Posts:
        with blamed_on(who := who_is(self.spec)):
            given = Posts(list(posts.texts), posts.tags)
            return checked_posts(
                self.mitigation.apply_inputs(self.prepared, given), len(posts), who
            )

    def vectors(self, vectors: Vectors) -> Vectors:
        with blamed_on(who := who_is(self.spec)):
            result = self.mitigation.apply_vectors(self.prepared, vectors.copy())
            return checked_vectors(result, len(vectors), who)

    def logits(self, posts: Posts, logits: Floats) -> Floats:
        with blamed_on(who := who_is(self.spec)):
            result = self.mitigation.apply_scores(self.prepared, posts, np.array(logits))
            return checked_logits(result, len(posts), who)
