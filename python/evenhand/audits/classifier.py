"""Any kind of model behind one batched, de-duplicated and checked call."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple, Protocol, runtime_checkable

import numpy as np
from numpy.typing import NDArray

from evenhand.data.cells import distinct, fold
from evenhand.data.dataset import Dataset
from evenhand.data.labels import TRUTH
from evenhand.data.tags import Tags
from evenhand.data.texts import Texts
from evenhand.errors import InputError, MissingDependencyError, listing
from evenhand.metrics.estimates import Floats
from evenhand.plugins.classifiers import checked_scores
from evenhand.plugins.registry import Registry, blamed_on, default_registry
from evenhand.progress import Progress, silent
from evenhand.workers import spread

CALL_BUDGET = 20_000
PIPELINE_CALL_BUDGET = 200_000


@runtime_checkable
class OwnModel(Protocol):
    """What an audit uses of Evenhand's own models, beyond their scores."""

    model_id: str
    needs_scores: bool
    """Whether it corrects the scores of a classifier that it does not hold."""

    def score(
        self, texts: Any, *, tags: Sequence[Tags] | None = None, scores: Any = None
    ) -> Floats: ...

    def trained_on(self, data: Dataset) -> NDArray[np.bool]:
        """Which rows the model was fitted on."""

    def term_changes(self, data: Dataset) -> tuple[Sequence[str], Floats] | None:
        """Each term, with the sum and the sum of squares of what removing it takes off a row's
        score. `None` if that cannot be worked out without scoring again."""


class NamedModel(NamedTuple):
    name: str
    model: Any


def named_model(model: Any, registry: Registry | None = None) -> NamedModel:
    """The model, loaded if it is a reference, and what reports call it."""
    if isinstance(model, NamedModel):
        return model
    if isinstance(model, str | Path):
        return NamedModel(str(model), load_model(str(model), registry or default_registry()))
    return NamedModel(getattr(model, "__name__", type(model).__name__), model)


class Scorer:
    """`classes` tells which of a scikit-learn model's classes are positive."""

    def __init__(
        self,
        model: Any,
        classes: Mapping[str, bool],
        registry: Registry | None = None,
        progress: Progress = silent,
        client: Any = None,
    ) -> None:
        self.name, model = named_model(model, registry)
        self.own = model if isinstance(model, OwnModel) else None
        self.corrects = bool(self.own and self.own.needs_scores)
        self.threshold: float | None = getattr(model, "threshold", None)
        self.batch_size: int = getattr(model, "batch_size", 2_000)
        self.progress, self.client, self.calls = progress, client, 0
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
        scores, start = np.empty(len(texts)), 0
        for part in Texts(texts).parts():
            rows = slice(start, start := start + len(part))
            # Rows with tags are rarely repeated whole, and our own models are quick.
            asked, codes = (part, slice(None)) if self.own else distinct(part.array, "texts")
            batches = [
                slice(at, at + self.batch_size) for at in range(0, len(asked), self.batch_size)
            ]
            its_tags = tags[rows] if tags and self.own else None
            jobs = ((asked[batch], its_tags and its_tags[batch]) for batch in batches)
            self.progress(step, rows.start, len(texts))
            given = []
            for batch in spread(_score, (self._call, self.name), jobs, self.client):
                given.append(batch)
                self.progress(step, rows.start + len(part) * len(given) // len(batches), len(texts))
            scores[rows] = np.concatenate(given)[codes]
            self.calls += len(asked)
        return scores


def _score(model: tuple[Callable[..., Any], str], batch: tuple[list[str], Any]) -> Floats:
    (call, name), (texts, tags) = model, batch
    with blamed_on(f"The model {name}"):
        given = call(texts, **({"tags": tags} if tags else {}))
    return checked_scores(given, len(texts), f"The model {name}")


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
    from scipy import special

    sign = 1 if positive[-1] else -1
    return lambda texts: special.expit(sign * model.decision_function(texts))
