"""Any kind of model behind one batched, de-duplicated and checked call."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, Protocol, runtime_checkable

import numpy as np
from numpy.typing import NDArray
from scipy import special

from evenhand.data.cells import fold
from evenhand.data.dataset import Dataset
from evenhand.data.labels import TRUTH
from evenhand.data.tags import Tags
from evenhand.errors import InputError, MissingDependencyError, listing
from evenhand.metrics.estimates import Floats
from evenhand.plugins.classifiers import checked_scores
from evenhand.plugins.registry import Registry, blamed_on, default_registry
from evenhand.progress import Progress, silent

CALL_BUDGET = 20_000
PIPELINE_CALL_BUDGET = 200_000


@runtime_checkable
class OwnModel(Protocol):
    """What an audit uses of Evenhand's own models, beyond their scores."""

    model_id: str

    def score(self, texts: Any, *, tags: Sequence[Tags] | None = None) -> Floats: ...

    def trained_on(self, data: Dataset) -> NDArray[np.bool]:
        """Which rows the model was fitted on."""

    def term_changes(self, data: Dataset) -> tuple[Sequence[str], Floats] | None:
        """Each term, with the sum and the sum of squares of what removing it takes off a row's
        score. `None` if that cannot be worked out without scoring again."""


class Scorer:
    """`classes` tells which of a scikit-learn model's classes are positive."""

    def __init__(
        self,
        model: Any,
        classes: Mapping[str, bool],
        registry: Registry | None = None,
        progress: Progress = silent,
    ) -> None:
        self.name = getattr(model, "__name__", type(model).__name__)
        if isinstance(model, str | Path):
            self.name, model = str(model), load_model(str(model), registry or default_registry())
        self.own = model if isinstance(model, OwnModel) else None
        self.threshold: float | None = getattr(model, "threshold", None)
        self.batch_size: int = getattr(model, "batch_size", 2_000)
        self.progress, self.calls = progress, 0
        budget = CALL_BUDGET
        self._call: Callable[..., Any]
        if self.own:
            self._call = self.own.score
        elif hasattr(model, "predict_proba") or hasattr(model, "decision_function"):
            self._call, budget = _of_estimator(model, classes), PIPELINE_CALL_BUDGET
        elif callable(model):
            self._call = model
        else:
            raise InputError(
                f"The model {self.name} cannot score texts. Give a Moderator, a scikit-learn "
                "pipeline, a function from a list of texts to scores, or a reference to one."
            )
        self.call_budget: int = getattr(model, "call_budget", budget)

    def __call__(self, texts: Sequence[str], tags: Sequence[Tags] | None, step: str) -> Floats:
        """The scores. Only Evenhand's own models are shown the tags."""
        if not self.own:
            tags = None
        # Rows with tags are rarely repeated whole.
        places: dict[str, int] = {}
        codes = None if self.own else [places.setdefault(text, len(places)) for text in texts]
        asked = texts if self.own else list(places)
        scores, who = np.empty(len(asked)), f"The model {self.name}"
        for start in range(0, len(asked), self.batch_size):
            self.progress(step, start, len(asked))
            batch = slice(start, start + self.batch_size)
            with blamed_on(who):
                given = self._call(asked[batch], **({"tags": tags[batch]} if tags else {}))
            scores[batch] = checked_scores(given, len(scores[batch]), who)
        self.progress(step, len(asked), len(asked))
        self.calls += len(asked)
        return scores if codes is None else scores[np.array(codes, np.intp)]


def load_model(reference: str, registry: Registry) -> Any:
    """The model of `LOADER:REST`, `package.module:name`, or the path of an Evenhand model."""
    name, colon, rest = reference.partition(":")
    if name == "hf" and name not in registry.names("loader") and not registry.broken:
        raise MissingDependencyError(
            "hf: models need their plugin. In Evenhand's source folder, run: "
            "pip install ./plugins/evenhand-hf"
        )
    if not colon or Path(reference).is_file():
        name, rest = "evenhand", reference
    elif name != "hf" and name not in registry.names("loader"):
        name, rest = "python", reference
    loader = registry.factory("loader", name)
    with blamed_on(f"Loading the model {reference}"):
        return loader(rest)


def _of_estimator(model: Any, known: Mapping[str, bool]) -> Callable[[Sequence[str]], Any]:
    if not hasattr(model, "classes_"):
        raise InputError("The scikit-learn model has no classes_; fit it first.")
    classes = [fold(name) for name in model.classes_]
    # The data's own reading of its labels holds if the model was fitted on the same ones.
    meaning = known if known and set(known) <= set(classes) else TRUTH
    positive = np.array([meaning.get(name, False) for name in classes])
    if positive.all() or not positive.any() or (meaning is TRUTH and set(classes) - set(TRUTH)):
        raise InputError(
            f"Cannot tell which of the model's classes {listing(classes)} are positive. Audit it "
            "on data with those labels, or pass a function that returns the right column."
        )
    if hasattr(model, "predict_proba"):
        return lambda texts: np.minimum(model.predict_proba(texts)[:, positive].sum(axis=1), 1)
    sign = 1 if positive[-1] else -1
    return lambda texts: special.expit(sign * model.decision_function(texts))
