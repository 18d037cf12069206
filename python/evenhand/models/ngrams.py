"""The `fast` classifier in use: Rust's n-gram model, and a weight for each tag."""

from collections.abc import Sequence

import numpy as np

from evenhand._core import model as core
from evenhand.models.file import array
from evenhand.plugins.mitigations import Floats, Posts, State, Tags

TABLES = ("words", "pairs", "grams")


class NgramModel:
    def __init__(self, state: State) -> None:
        tables = [(state[name]["hashes"], state[name]["weights"]) for name in TABLES]
        self.kernel = core.Ngrams(tables, **state["head"])
        weights = array(state, "tag_weights", len(state["tags"])).tolist()
        self.tags: dict[str, float] = dict(zip(state["tags"], weights, strict=True))

    def extra(self, tags: Tags) -> float:
        """What the tags add to the logit."""
        return sum(self.tags.get(tag, 0.0) * chance for tag, chance in sorted(tags.items()))

    def extras(self, tags: Sequence[Tags] | None) -> Floats | None:
        return np.array([*map(self.extra, tags)], float) if tags and self.tags else None

    def logits(self, posts: Posts) -> Floats:
        return self.kernel.logits(list(posts.texts), self.extras(posts.tags))
