"""Fits one recipe to one set of rows, under any list of mitigations."""

import functools
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Any

import numpy as np
from scipy import sparse

from evenhand.audits.identities import groups_of
from evenhand.blas import one_blas_thread
from evenhand.data.dataset import Dataset
from evenhand.data.lexicon import Lexicon
from evenhand.data.lexicon_files import default_lexicon
from evenhand.errors import InputError, PluginError, listing
from evenhand.metrics.estimates import Record
from evenhand.models.encoding import Encoding
from evenhand.models.members import logit
from evenhand.models.ngram_training import Design
from evenhand.models.passages import Windows
from evenhand.models.pipeline import OUTSIDE, SCORE_EDGE, Pipeline
from evenhand.models.recipes import DEFAULT_ENCODERS, NGRAMS, RECIPES, Lesson, Trained
from evenhand.models.splits import Folds
from evenhand.models.steps import Step, mitigation_named, who_is
from evenhand.models.thresholds import Target
from evenhand.plugins.encoders import Vectors
from evenhand.plugins.mitigations import (
    Floats,
    Modality,
    Posts,
    Stage,
    State,
    Training,
    UnsuitedError,
    checked_rows,
    stages_of,
)
from evenhand.plugins.options import parse_spec
from evenhand.plugins.registry import Registry, blamed_on, default_registry
from evenhand.progress import Progress, silent

CORRECTION = "correction"
"""The recipe of a model that corrects the data's own scores."""


@dataclass(frozen=True)
class Setup:
    """What stays the same from one set of rows to another."""

    recipe: str = "fast"
    encoder: str | None = None
    modality: Modality | None = None
    lexicon: Lexicon = field(default_factory=default_lexicon)
    seed: int = 0
    registry: Registry = field(default_factory=default_registry)
    progress: Progress = silent
    target: Target = field(default_factory=Target)

    def __post_init__(self) -> None:
        if self.recipe not in (*RECIPES, CORRECTION):
            raise InputError(f"There is no recipe {self.recipe!r}; choose from {listing(RECIPES)}.")
        if self.modality not in (None, "text", "tags"):
            raise InputError("The modality is text or tags. Leave it out to use both.")

    @functools.cached_property
    def encoding(self) -> Encoding | None:
        spec = self.encoder or DEFAULT_ENCODERS.get(self.recipe)
        if spec is None or (self.recipe, spec) == ("fast", NGRAMS):
            return None
        return Encoding(spec, self.registry, remember=True, progress=self.progress)

    def mitigation(self, spec: str) -> Any:
        """The plugin, once it is known to suit the recipe."""
        mitigation = mitigation_named(spec, self.registry)
        stages, who = stages_of(mitigation), who_is(spec)
        if not stages and not hasattr(mitigation, "choose"):
            raise PluginError(f"{who} has no method of any stage, such as apply_scores.")
        if self.recipe == CORRECTION and set(stages) - {"scores"}:
            raise UnsuitedError(f"{who} needs the classifier to be retrained; use offset or auto.")
        if "vectors" in stages and not (self.encoding and self.encoding.semantic):
            raise UnsuitedError(
                f"{who} works on dense vectors, and n-grams are sparse. Choose --encoder sentence "
                "or --encoder vectors:FILE."
            )
        return mitigation


@dataclass(frozen=True)
class Fitted:
    """`logits` are the given rows', from a classifier and steps that never saw them."""

    specs: Sequence[str]
    state: State
    logits: Floats
    trained: Trained
    choice: Record | None = None
    """What `auto` tried, and why it chose as it did."""


class Trainer:
    """`data` has no missing label."""

    def __init__(self, data: Dataset, setup: Setup | None = None, **options: Any) -> None:
        self.setup = setup = setup or Setup(**options)
        self.folds, self._scores = Folds.of(data, setup.seed), data.scores
        if setup.modality == "tags" and not any(data.tags or ()):
            raise InputError("No row has a tag. Give --tags, or --image with a tagger installed.")
        texts = [""] * len(data) if setup.modality == "tags" else list(data.texts)
        tags = data.tags if data.tags and setup.modality != "text" else [{}] * len(data)
        if not any(map(str.strip, texts)) and not any(tags) and setup.recipe != CORRECTION:
            raise InputError("No row has a text or a tag to learn from; check --text.")
        self.training = Training(
            texts,
            tags,
            labels=data.both_classes() == 1,
            weights=np.ones(len(data)),
            origins=np.arange(len(data)),
            groups=groups_of(data, setup.lexicon),
            lexicon=setup.lexicon,
            features=functools.partial(self._features, Posts(texts, tags)),
            flag_rates=setup.target.flag_rates,
            seed=setup.seed,
            registry=setup.registry,
        )
        self.windows = Windows.suiting(texts, self.training.labels)
        self._encoding = setup.encoding if any(map(str.strip, texts)) else None
        self._classifiers: dict[tuple[str, ...], tuple[list[Step], Training, Trained]] = {}

    def fit(self, specs: Sequence[str]) -> Fitted:
        """The model under these mitigations, with one that chooses replaced by its choice."""
        plugins = {spec: self.setup.mitigation(spec) for spec in specs}
        plain = [spec for spec, plugin in plugins.items() if not hasattr(plugin, "choose")]
        choice = None
        with one_blas_thread():
            for spec in [spec for spec in plugins if spec not in plain]:
                trial = functools.partial(self._trial, tuple(plain))
                with blamed_on(who_is(spec)):
                    chosen, why = plugins[spec].choose(self.training, trial)
                plain, choice = [*plain, *chosen], why or choice
            return replace(self._fit(plain), choice=choice)

    def pipeline(self, fitted: Fitted) -> Pipeline:
        return Pipeline(fitted.state, self.setup.registry, self._encoding)

    def _trial(self, fixed: Sequence[str], more: Sequence[str]) -> Floats:
        if again := {parse_spec(s)[0] for s in fixed} & {parse_spec(s)[0] for s in more}:
            raise UnsuitedError(f"{listing(again)} is applied already.")
        return self._fit([*fixed, *more], final=False).logits

    def _fit(self, specs: Sequence[str], *, final: bool = True) -> Fitted:
        stages = {spec: stages_of(self.setup.mitigation(spec)) for spec in specs}
        early = {spec: found for spec, found in stages.items() if found != ["scores"]}
        if (key := tuple(early)) not in self._classifiers:
            step = " ".join(["Training", *key])
            self.setup.progress(step, 0, 1)
            self._classifiers[key] = self._classifier(early)
            self.setup.progress(step, 1, 1)
        steps, rows, trained = self._classifiers[key]
        logits, registry = trained.logits, self.setup.registry
        for spec in (spec for spec in specs if "scores" in stages[spec]):
            crossed = np.empty_like(logits)
            for held in self.folds.parts():
                rest = np.setdiff1d(rows.origins, held, assume_unique=True)
                part = Step.fitted(spec, "scores", registry, rows.take(rest), logits[rest])
                crossed[held] = part.logits(rows.at(held), logits[held])
            if final:
                steps = [*steps, Step.fitted(spec, "scores", registry, rows, logits.copy())]
            logits = crossed
        state = {
            "steps": [step.saved() for step in steps],
            "encoder": self._encoding and self._encoding.state(),
            "classifier": trained.state,
            "windows": asdict(self.windows),
        }
        return Fitted(list(stages), state, logits, trained)

    def _classifier(self, stages: dict[str, list[Stage]]) -> tuple[list[Step], Training, Trained]:
        """The steps before the scores, the given rows as they edit them, and the classifier."""
        setup, training, steps = self.setup, self.training, []
        if setup.recipe == CORRECTION:
            assert self._scores is not None
            return [], training, Trained(OUTSIDE, logit(self._scores, SCORE_EDGE))

        def at(stage: Stage) -> list[str]:
            return [spec for spec, found in stages.items() if stage in found]

        for spec in at("inputs"):
            steps.append(Step.fitted(spec, "inputs", setup.registry, training))
            posts = steps[-1].posts(training)
            features = functools.partial(self._features, posts)
            training = replace(training, **vars(posts), features=features)
        given = training
        for spec in at("rows"):
            with blamed_on(who := who_is(spec)):
                training = checked_rows(setup.mitigation(spec).fit_rows(training), training, who)
        if training.weighs and setup.recipe != "bma":
            raise UnsuitedError("Only the bma recipe can weight the rows of one modality alone.")
        if steps and len(training) > len(given):
            # An added row may hold what the input steps take out.
            added = training.at(np.arange(len(given), len(training)))
            added = functools.reduce(lambda posts, step: step.posts(posts), steps, added)
            texts, tags = [*given.texts, *added.texts], [*given.tags, *added.tags]
            training = replace(training, texts=texts, tags=tags)
        vectors = self._encoding(training.texts) if self._encoding else None
        for spec in at("vectors"):
            if vectors is None:
                raise UnsuitedError(f"{who_is(spec)} works on the text, and there is none.")
            encode = functools.partial(self._encode, [s for s in steps if s.stage == "vectors"])
            steps.append(Step.fitted(spec, "vectors", setup.registry, training, vectors, encode))
            vectors = steps[-1].vectors(vectors)
        lesson = Lesson(training, vectors, self.folds, self.windows)
        return steps, given, RECIPES[setup.recipe](lesson)

    def _encode(self, steps: Sequence[Step], texts: Sequence[str]) -> Vectors:
        assert self._encoding
        return functools.reduce(lambda rows, step: step.vectors(rows), steps, self._encoding(texts))

    def _features(self, posts: Posts, modality: Modality | None = None) -> Any:
        design = Design(posts)
        text = self._encoding(posts.texts) if self._encoding else design.text
        if modality or not design.tag_names:
            return design.tags if modality == "tags" else text
        return sparse.hstack([sparse.csr_array(text), design.tags], "csr")
