"""`Moderator`: a trained model, ready to judge posts."""

import copy
import functools
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from evenhand.data.tags import as_tags
from evenhand.errors import EvenhandError, InputError, PluginError
from evenhand.files import StrPath, existing_file, replacing
from evenhand.models import file
from evenhand.models.decision import Decision
from evenhand.models.encoding import Encoding
from evenhand.models.needs import check_installed
from evenhand.models.ngrams import NO_TAGS, NgramModel
from evenhand.models.pipeline import Pipeline
from evenhand.models.posts import Post, as_texts, checked_given, fingerprints
from evenhand.models.reasons import reason_count, reasons_of
from evenhand.plugins.mitigations import Floats, State, Tags
from evenhand.plugins.registry import Registry
from evenhand.progress import Progress, silent
from evenhand.unicode import valid_text

if TYPE_CHECKING:
    from evenhand.data.dataset import Dataset
    from evenhand.images.reader import ImageReader

REASONS = 5


class Moderator:
    """Made by `train`, `mitigate` or `Moderator.load`.

    It never changes, and can be shared by threads, used after a fork and pickled.
    """

    def __init__(
        self,
        state: State,
        *,
        registry: Registry | None = None,
        encoder: Encoding | str | None = None,
        model: Any = None,
        ocr: str | None = None,
        tagger: str | None = None,
    ) -> None:
        self._state = state
        check_installed(state["plugins"], registry)
        self._pipeline = Pipeline(state["pipeline"], registry, encoder)
        spec = encoder if isinstance(encoder, str) else None
        self._options: dict[str, Any] = {"registry": registry, "encoder": spec, "model": model}
        self._options |= {"ocr": ocr, "tagger": tagger}
        self._threshold = float(file.array(state, "threshold"))
        if not 0 <= self._threshold <= 1 + 1e-9 or not isinstance(state["card"], dict):
            raise ValueError("the threshold is out of range, or the card is missing")
        self._seen = np.asarray(state["seen"], np.uint64)
        self.model_id: str = str(state["model_id"])
        """Changes whenever a decision could."""
        self.ocr, self.tagger = ocr or str(state["ocr"]), tagger or str(state["tagger"])
        """The plugins that read images for it."""
        self.inputs: Sequence[StrPath] = ()
        """The files that it was trained on, which `save` will not replace."""
        self.instant = self._pipeline.whole is not None
        """Whether a short text takes microseconds, so that an event loop need not use a thread."""
        quick = isinstance(self._pipeline.classifier, NgramModel)
        self.batch_size, self.call_budget = (100_000, 2_000_000) if quick else (2_000, 20_000)
        self._outside = None
        if model is not None:
            from evenhand.audits.classifier import Scorer

            self._takes_scores()
            classes = state["card"]["data"]["classes"]
            self._outside = Scorer(model, classes, registry)
            self.batch_size, self.call_budget = self._outside.batch_size, self._outside.call_budget

    @property
    def threshold(self) -> float:
        """A post is flagged from this score up."""
        return self._threshold

    @property
    def needs_scores(self) -> bool:
        """Whether it corrects a classifier that it does not hold."""
        return not (self._pipeline.classifier or self._outside)

    @property
    def card(self) -> dict[str, Any]:
        """How the model was made, and how it did on held-out rows."""
        return {"model_id": self.model_id, **copy.deepcopy(self._state["card"])}

    def moderate(
        self,
        text: str | None = None,
        image: Any = None,
        *,
        tags: Mapping[str, float] | Sequence[str] | None = None,
        score: float | None = None,
        reasons: int | None = REASONS,
    ) -> Decision:
        """Judge one post, or raise.

        `image` is a path, bytes or a PIL image. `score` is the outside classifier's, for a model
        from `mitigate`. `reasons` is how many to give; `None` gives all.
        """
        whole = self._pipeline.whole
        if whole and type(text) is str and image is None and tags is None and score is None:
            text = valid_text(text)
            value = whole.kernel.explain(text, NO_TAGS, self._pipeline.offset, 0)[0]
            return self._deciding({}, None, reason_count(reasons))(text, value)
        item = {"text": text, "image": image, "tags": tags, "score": score}
        (decision,) = self.moderate_many([item], reasons=reasons)
        if decision.error:
            raise decision.error
        return decision

    def moderate_many(
        self, items: Iterable[Any], *, reasons: int | None = REASONS, progress: Progress = silent
    ) -> list[Decision]:
        """A decision for each item, in order. One that fails has an `error`; the rest go on.

        An item is a text, an image (a `Path`, bytes or a PIL image), a (text, image) pair, or a
        dict of `moderate`'s arguments.
        """
        if isinstance(items, str | bytes | Mapping) or hasattr(items, "columns"):
            raise InputError("Give moderate_many a list of items, or give one to moderate.")
        most, items = reason_count(reasons), list(items)
        if self.instant and all(type(item) is str for item in items):
            texts = [*map(valid_text, items)]
            return [*map(self._deciding({}, None, most), texts, self.score(texts).tolist())]
        posts = [*map(self._post, items)]
        views = [[post] if isinstance(post, Post) else post for post in posts]
        notes: dict[int, Sequence[str]] = {}
        shown = {at: p for at, p in enumerate(posts) if isinstance(p, Post) and p.image is not None}
        if shown:
            readings = self._reader.stream([post.image for post in shown.values()], progress)
            for (at, post), reading in zip(shown.items(), readings, strict=True):
                if isinstance(reading, EvenhandError):
                    views[at] = reading
                else:
                    views[at] = [post.showing(frame.text, frame.tags) for frame in reading.frames]
                    notes[at] = reading.notes
        scored = iter(self._each([v for some in views if isinstance(some, list) for v in some]))
        decisions = []
        for at, some in enumerate(views):
            results: list[Any] = [next(scored) for _ in some] if isinstance(some, list) else [some]
            errors = [result for result in results if isinstance(result, EvenhandError)]
            if errors or not isinstance(some, list):
                decisions.append(Decision(self.model_id, self._threshold, error=errors[0]))
                continue
            value = max(results)
            text, _, tags, given = some[results.index(value)]
            decisions.append(self._deciding(tags, given, most)(text, value))
            decisions[-1].notes = notes.get(at, ())
        return decisions

    def score(self, texts: Any, *, tags: Sequence[Any] | None = None, scores: Any = None) -> Floats:
        """A score from 0 to 1 for each text of a list or a column.

        `scores` are the outside classifier's, for a model from `mitigate`.
        """
        if self._pipeline.whole and type(texts) is list and tags is None and scores is None:
            try:
                return self._pipeline.scores(texts, None)
            except (TypeError, UnicodeError):
                pass  # Only a list with a missing text or a lone surrogate needs the pass below.
        texts = as_texts(texts)
        if tags is not None and len(tags) != len(texts):
            raise InputError(f"There are {len(texts):,} texts but tags for {len(tags):,}.")
        if scores is not None:
            self._takes_scores()
            scores = checked_given(scores, len(texts))
        return self._scores(texts, None if tags is None else [*map(as_tags, tags)], scores)

    def trained_on(self, data: "Dataset") -> NDArray[np.bool]:
        """Which rows the model was fitted on."""
        return np.isin(fingerprints(data.texts, data.tags), self._seen)

    def term_changes(self, data: "Dataset") -> tuple[Sequence[str], Floats] | None:
        """Each term, with the sum and the sum of squares of what it adds to its rows' scores."""
        if not (whole := self._pipeline.whole):
            return None
        texts, extras = data.texts.packed(), whole.extras(data.tags)
        found = whole.kernel.term_changes(texts, extras, self._pipeline.offset)
        return found and (found[0], found[1].reshape(-1, 2))

    def to_bytes(self) -> bytes:
        """The content of the model file."""
        return file.pack(self._state)

    def save(self, path: StrPath) -> None:
        with replacing(path, inputs=self.inputs) as draft:
            draft.write_bytes(self.to_bytes())

    @classmethod
    def from_bytes(cls, content: bytes, name: str = "The model", **options: Any) -> "Moderator":
        """The inverse of `to_bytes`. The options are those of `load`."""
        with file.damage_of(name):
            return cls(file.unpack(content, name), **options)

    @classmethod
    def load(
        cls,
        path: StrPath,
        *,
        registry: Registry | None = None,
        encoder: str | None = None,
        model: Any = None,
        ocr: str | None = None,
        tagger: str | None = None,
    ) -> "Moderator":
        """Open a model file.

        `encoder` says where its encoder is, if that has moved. `model` is the classifier that a
        file from `mitigate` corrects, so that texts alone can be scored. `ocr` and `tagger` read
        images in place of the plugins that it was trained with.
        """
        with existing_file(path).open("rb") as stream:
            file.check_start(start := stream.read(64), str(path))
            content = start + stream.read()
        options = {"encoder": encoder, "model": model, "ocr": ocr, "tagger": tagger}
        return cls.from_bytes(content, str(path), registry=registry, **options)

    def __reduce__(self) -> tuple[Any, ...]:
        return functools.partial(Moderator.from_bytes, **self._options), (self.to_bytes(),)

    def __repr__(self) -> str:
        card = self._state["card"]
        made = "+".join([card["recipe"], *card["mitigation"]["applied"]])
        return f"<Moderator {self.model_id}: {made}, flagging from {self._threshold:.3f}>"

    @functools.cached_property
    def _reader(self) -> "ImageReader":
        from evenhand.images.reader import ImageReader

        needs = [n for n in self._state["image_plugins"] if not self._options[n["kind"]]]
        check_installed(needs, self._options["registry"])
        return ImageReader(ocr=self.ocr, tagger=self.tagger, registry=self._options["registry"])

    def _takes_scores(self) -> None:
        if self._pipeline.classifier:
            raise InputError("This model scores posts itself, and takes no other model or score.")

    def _post(self, item: Any) -> Post | EvenhandError:
        try:
            post = Post.from_item(item)
            if post.score is not None:
                self._takes_scores()
        except InputError as error:
            return error
        return post

    def _scores(
        self, texts: Sequence[str], tags: Sequence[Tags] | None, given: Floats | None
    ) -> Floats:
        if given is None and self._outside:
            given = self._outside(texts, tags, "Scoring")
        return self._pipeline.scores(texts, tags, given)

    def _each(self, posts: Sequence[Post]) -> list[Any]:
        """A score or an error for each post. A batch that fails is halved, to find the cause."""
        given = [post.score for post in posts if post.score is not None]
        if len(given) in (0, len(posts)):
            try:
                texts, tags = [post.text for post in posts], [post.tags for post in posts]
                return list(self._scores(texts, tags, np.array(given) if given else None).tolist())
            except (InputError, PluginError) as error:
                if len(posts) == 1:
                    return [error]
        return self._each(posts[: len(posts) // 2]) + self._each(posts[len(posts) // 2 :])

    def _deciding(
        self, tags: Tags, given: float | None, most: int
    ) -> Callable[[str, float], Decision]:
        """Makes decisions from a text and its score."""
        why = functools.partial(reasons_of, self._pipeline, self._scores, tags, given, most)
        return lambda text, score: Decision(self.model_id, self._threshold, text, score, why)
