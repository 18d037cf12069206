"""A mitigation for a classifier that takes long posts, or short ones, for abusive."""

import numpy as np
from numpy.typing import NDArray

from evenhand.plugins import Posts, State, Training

Floats = NDArray[np.float64]


class Length:
    """Fits how harmless posts' logits move with their length, and takes `strength` of that off."""

    def __init__(self, strength: float = 1.0) -> None:
        self.strength = strength

    def fit_scores(self, training: Training, logits: Floats) -> State:
        harmless = ~training.labels
        sizes = _sizes(training)[harmless]
        # Beyond the usual lengths the correction stops growing, so padding a post buys little.
        bounds = np.quantile(sizes, [0.05, 0.95])
        sizes = sizes.clip(*bounds)
        centred = sizes - sizes.mean()
        slope = centred @ logits[harmless] / (centred @ centred + 1)
        return {"bounds": bounds, "mean": float(sizes.mean()), "slope": float(slope)}

    def apply_scores(self, state: State, posts: Posts, logits: Floats) -> Floats:
        centred = _sizes(posts).clip(*state["bounds"]) - state["mean"]
        return np.asarray(logits - self.strength * state["slope"] * centred)


def _sizes(posts: Posts) -> Floats:
    return np.log1p([len(text.split()) for text in posts.texts])
