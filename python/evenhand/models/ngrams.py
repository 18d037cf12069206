"""The `fast` classifier in use: Rust's n-gram model, and a weight for each tag."""

from collections.abc import Sequence

import numpy as np

from evenhand._core import model as core
from evenhand.models.file import array
from evenhand.plugins.mitigations import Floats, Posts, State, Tags

TABLES = ("words", "pairs", "grams")

Parts = tuple[float, Sequence[tuple[str, float]]]
NO_TAGS: Parts = (0.0, ())


class NgramModel:
    def __init__(self, state: State) -> None:
        tables = [(state[name]["hashes"], state[name]["weights"]) for name in TABLES]
        self.kernel = core.Ngrams(tables, **state["head"])
        weights = array(state, "tag_weights", len(state["tags"])).tolist()
        self.tags: dict[str, float] = dict(zip(state["tags"], weights, strict=True))

    def parts(self, tags: Tags) -> Parts:
        """What the tags add to the logit: in all, and each of those that the model knows."""
        known = self.tags
        each = [(tag, known[tag] * tags[tag]) for tag in sorted(tags) if tag in known]
        return sum([part for _, part in each], 0.0), each

    def extra(self, tags: Tags) -> float:
        return self.parts(tags)[0]

    def extras(self, tags: Sequence[Tags] | None) -> Floats | None:
        return np.array([*map(self.extra, tags)], float) if tags and self.tags else None

    def logits(self, posts: Posts) -> Floats:
        return self.kernel.logits(list(posts.texts), self.extras(posts.tags))
