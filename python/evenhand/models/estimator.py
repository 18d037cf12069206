"""A moderator as a scikit-learn classifier of texts."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted, column_or_1d

from evenhand.data.dataset import Dataset
from evenhand.errors import InputError, listing
from evenhand.models.training import train
from evenhand.plugins.registry import Registry


class ModeratorClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """`X` is a sequence of texts, or a table of one column; `y` has two classes.

    The parameters are those of `train`. `predict` uses the fitted threshold, not one half, and
    `moderator_` is the fitted model.
    """

    def __init__(
        self,
        recipe: str = "fast",
        mitigate: str | Sequence[str] | None = "auto",
        *,
        positive: object = None,
        encoder: str | None = None,
        threshold: float | None = None,
        target_fpr: float | None = None,
        target_precision: float | None = None,
        lexicon: Any = None,
        seed: int = 0,
        registry: Registry | None = None,
    ) -> None:
        self.recipe = recipe
        self.mitigate = mitigate
        self.positive = positive
        self.encoder = encoder
        self.threshold = threshold
        self.target_fpr = target_fpr
        self.target_precision = target_precision
        self.lexicon = lexicon
        self.seed = seed
        self.registry = registry

    def fit(self, X: Any, y: Any, sensitive_features: Any = None) -> Self:
        """`sensitive_features` are the rows' groups, if not the identity terms of their text."""
        classes, codes = np.unique(column_or_1d(y), return_inverse=True)
        if len(classes) != 2:
            raise InputError(f"y must have two classes, and has {listing(classes)}.")
        options = self.get_params(deep=False)
        # As everywhere else, so that no order of the alphabet decides which class is flagged.
        flagged = Dataset(["", ""], classes, positive=options.pop("positive")).both_classes()
        data = Dataset(_texts(X), flagged[codes], groups=sensitive_features)
        self.moderator_ = train(data, **options, evaluate=False)
        self.classes_, self.positive_index_ = classes, int(flagged.argmax())
        return self

    def predict_proba(self, X: Any) -> NDArray[np.float64]:
        check_is_fitted(self)
        scores = self.moderator_.score(_texts(X))
        return np.column_stack([1 - scores, scores][:: 1 if self.positive_index_ else -1])

    def predict(self, X: Any) -> NDArray[Any]:
        flagged = self.predict_proba(X)[:, self.positive_index_] >= self.moderator_.threshold
        return self.classes_[np.where(flagged, self.positive_index_, 1 - self.positive_index_)]

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string, tags.input_tags.two_d_array = True, False
        tags.classifier_tags.multi_class = False
        return tags


def _texts(X: Any) -> Any:
    return column_or_1d(np.asarray(X, object)) if len(getattr(X, "shape", ())) > 1 else X
