"""What a model loader returns, and what `audit` takes as a model."""

from collections.abc import Sequence
from typing import Any, Protocol

import numpy as np
from numpy.typing import ArrayLike, NDArray

from evenhand.errors import PluginError


class Classifier(Protocol):
    """Gives each text its probability of being abusive.

    Optional attributes: `threshold` (0.5), `batch_size` (texts to a call; 2,000) and `call_budget`
    (how many edited texts an audit may score; 20,000).
    """

    def __call__(self, texts: Sequence[str], /) -> ArrayLike: ...


class ModelLoader(Protocol):
    """Opens the part of a model reference that follows the loader's name and a colon."""

    def __call__(self, reference: str, /) -> Any:
        """A `Classifier`, a scikit-learn pipeline or a `Moderator`."""


def checked_scores(scores: Any, count: int, who: str) -> NDArray[np.float64]:
    """One probability for each of `count` items, or an error that names `who` gave them."""
    try:
        values = np.asarray(scores, np.float64)
    except (TypeError, ValueError):
        raise PluginError(f"{who} must return numbers, one for each text.") from None
    if values.shape not in ((count,), (count, 1)):
        raise PluginError(
            f"{who} returned an array of shape {values.shape} for {count:,} texts; it must return "
            "one score for each, that of the positive class."
        )
    if np.isnan(values).any():
        raise PluginError(f"{who} returned NaN; every text needs a score.")
    if ((values < 0) | (values > 1)).any():
        raise PluginError(
            f"{who} returned scores from {values.min():.3g} to {values.max():.3g}; they must be "
            "probabilities from 0 to 1. Pass logits through a sigmoid."
        )
    return values.reshape(count)
