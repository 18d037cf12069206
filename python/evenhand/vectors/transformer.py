"""A fitted subspace as a step of a scikit-learn pipeline."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin
from sklearn.utils.validation import validate_data

from evenhand.vectors.subspace import FittedSubspace


class SubspaceRemover(OneToOneFeatureMixin, TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Neutralises each row and brings it to unit length. It learns nothing from `fit`."""

    def __init__(self, subspace: FittedSubspace) -> None:
        self.subspace = subspace

    def fit(self, X: ArrayLike, y: object = None) -> Self:
        validate_data(self, X)
        return self

    def transform(self, X: ArrayLike) -> NDArray[np.float32]:
        return self.subspace.apply(X)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.requires_fit, tags.transformer_tags.preserves_dtype = False, ["float32"]
        return tags
