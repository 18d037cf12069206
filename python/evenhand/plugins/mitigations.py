"""What a mitigation may do, and the checks on what it returns.

A mitigation is an object with the methods of one or more stages, which run in this order:

| Stage | In training | In training and in use |
|---|---|---|
| inputs | `fit_inputs` | `apply_inputs` |
| rows | `fit_rows` | |
| vectors | `fit_vectors` | `apply_vectors` |
| scores | `fit_scores` | `apply_scores` |

A `fit_` method returns that stage's state, which is saved with the model and passed to its `apply_`
method. It may be left out if there is nothing to learn. Keep nothing that was learned on `self`.
With a `prepare(state)` method, `apply_` is passed what that returns, worked out once.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Literal, Protocol, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from evenhand.errors import InputError, PluginError
from evenhand.plugins.encoders import Vectors

if TYPE_CHECKING:
    from evenhand.data.lexicon import Lexicon
    from evenhand.data.membership import Membership
    from evenhand.plugins.registry import Registry

Floats = NDArray[np.float64]
Tags = Mapping[str, float]
State = dict[str, Any]
"""JSON values and numeric numpy arrays, nested in dicts and lists."""

Modality = Literal["text", "tags"]
Stage = Literal["inputs", "rows", "vectors", "scores"]
STAGES: tuple[Stage, ...] = ("inputs", "rows", "vectors", "scores")

TEXT_MARK = "TEXT:"
"""A tag that starts so is a feature of the text. Users' tags are lower case, so none does."""


class UnsuitedError(InputError):
    """A mitigation cannot work with this recipe or data. `compare` skips it, and says why."""


@dataclass(frozen=True)
class Posts:
    """A batch: each post's text, and its image's tags with their probabilities."""

    texts: Sequence[str]
    tags: Sequence[Tags]

    def __len__(self) -> int:
        return len(self.texts)

    def at(self, rows: ArrayLike) -> "Posts":
        """The posts at these places."""
        places = np.asarray(rows).tolist()
        return Posts([self.texts[at] for at in places], [self.tags[at] for at in places])


@dataclass(frozen=True)
class Training(Posts):
    """The training rows, as the earlier stages left them."""

    labels: NDArray[np.bool]
    weights: Floats
    """A row of weight 0 is not trained on."""
    origins: NDArray[np.intp]
    """The given row that each row is, or was made from. They stay in one fold."""
    groups: "Membership"
    """The groups of the given rows: `groups.matrix[origins]` has those of these rows."""
    lexicon: "Lexicon"
    features: Callable[[Modality | None], Any]
    """Gives the given rows' features, of one modality or both, as a dense or sparse matrix."""
    flag_rates: Callable[[Floats, NDArray[np.bool]], Floats]
    """From logits and labels, the shares of rows that the model may be set to flag."""
    seed: int
    registry: "Registry"
    weighs: Modality | None = None
    """The one modality that the weights are for, in a recipe that trains the two apart."""

    def weighted(self, factors: ArrayLike) -> Self:
        """With each row's weight multiplied."""
        return replace(self, weights=self.weights * np.asarray(factors, float))

    def plus(self, texts: Sequence[str], *, like: ArrayLike, weight: ArrayLike = 1.0) -> Self:
        """With more rows. Each has the label, tags and weight of the row at its place in `like`."""
        rows = np.asarray(like, np.intp)
        return replace(
            self,
            texts=[*self.texts, *texts],
            tags=[*self.tags, *self.at(rows).tags],
            labels=np.append(self.labels, self.labels[rows]),
            weights=np.append(self.weights, self.weights[rows] * np.asarray(weight, float)),
            origins=np.append(self.origins, self.origins[rows]),
        )

    def take(self, rows: NDArray[np.intp]) -> Self:
        """The rows at these places."""
        columns = {name: getattr(self, name)[rows] for name in ("labels", "weights", "origins")}
        return replace(self, **vars(self.at(rows)), **columns)


class InputMitigation(Protocol):
    def fit_inputs(self, training: Training, /) -> State: ...

    def apply_inputs(self, state: Any, posts: Posts, /) -> Posts:
        """As many posts, edited. Labels are not known here, so none can leak."""


class RowMitigation(Protocol):
    def fit_rows(self, training: Training, /) -> Training:
        """`training.weighted(...)`, `training.plus(...)`, or both."""


class VectorMitigation(Protocol):
    def fit_vectors(
        self, training: Training, vectors: Vectors, encode: Callable[[Sequence[str]], Vectors], /
    ) -> State:
        """`vectors` has the training rows', and `encode` gives those of other texts."""

    def apply_vectors(self, state: Any, vectors: Vectors, /) -> ArrayLike:
        """New vectors, one for each."""


class ScoreMitigation(Protocol):
    """This stage needs no retraining, so it can also correct an outside classifier."""

    def fit_scores(self, training: Training, logits: Floats, /) -> State:
        """Each logit comes from a model that was not trained on that row."""

    def apply_scores(self, state: Any, posts: Posts, logits: Floats, /) -> ArrayLike:
        """New logits, one for each."""


Trial = Callable[[Sequence[str]], Floats]
"""Gives the training rows' logits, out of fold, under some mitigations; or `UnsuitedError`."""


class Chooser(Protocol):
    """A mitigation that stands for others, as `auto` does."""

    def choose(self, training: Training, trial: Trial, /) -> tuple[Sequence[str], State]:
        """The mitigations to apply, and for the model card a record with the key `why`."""


Mitigation = InputMitigation | RowMitigation | VectorMitigation | ScoreMitigation | Chooser


def stages_of(mitigation: object) -> list[Stage]:
    """The stages at which it acts."""
    methods = {stage: "fit_rows" if stage == "rows" else f"apply_{stage}" for stage in STAGES}
    return [stage for stage, name in methods.items() if callable(getattr(mitigation, name, None))]


def checked_posts(result: Any, count: int, who: str) -> Posts:
    if not isinstance(result, Posts) or not len(result.texts) == len(result.tags) == count:
        raise PluginError(f"{who} must return Posts with {count:,} texts and as many tags.")
    if not all(isinstance(text, str) for text in result.texts):
        raise PluginError(f"{who} returned a text that is not a string.")
    for tags in result.tags:
        if not isinstance(tags, Mapping) or not all(0 <= value <= 1 for value in tags.values()):
            raise PluginError(f"{who} must give each post a dict of tag to probability.")
    return Posts(list(result.texts), result.tags)


def checked_rows(result: Any, given: Training, who: str) -> Training:
    kept = isinstance(result, Training) and np.array_equal(
        result.origins[: len(given)], given.origins
    )
    if not kept:
        raise PluginError(f"{who} must return training.weighted(...) or training.plus(...).")
    checked_posts(result, len(result.labels), who)
    weights = result.weights
    if weights.shape != (len(result),) or not (np.isfinite(weights) & (weights >= 0)).all():
        raise PluginError(f"{who} must give each row one finite weight of 0 or more.")
    if not (weights[result.labels].any() and weights[~result.labels].any()):
        raise PluginError(f"{who} left one of the classes without any weight.")
    return result  # type: ignore[no-any-return]


def checked_logits(result: Any, count: int, who: str) -> Floats:
    logits = np.ascontiguousarray(result, np.float64)
    if logits.shape != (count,) or not np.isfinite(logits).all():
        raise PluginError(f"{who} must return one finite logit for each of the {count:,} posts.")
    return logits
