"""`compare`: each mitigation against none, on the same held-out rows."""

import contextlib
import re
from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy import stats

from evenhand.audits.challenge import ChallengeSet
from evenhand.audits.classifier import Scorer
from evenhand.audits.flips import Swaps
from evenhand.audits.identities import groups_of
from evenhand.data.dataset import Dataset
from evenhand.data.lexicon import Lexicon
from evenhand.data.lexicon_files import as_lexicon
from evenhand.data.membership import Membership
from evenhand.errors import InputError, PluginError
from evenhand.files import StrPath
from evenhand.metrics.estimates import Floats, Record, records
from evenhand.metrics.resampling import Resampled
from evenhand.models.comparison import Comparison
from evenhand.models.ensemble import Ensemble, model_average
from evenhand.models.held_out import HeldOut, Standing, estimates
from evenhand.models.pipeline import Pipeline
from evenhand.models.recipes import class_f1
from evenhand.models.selection import holding, scored_elements
from evenhand.models.splits import Sides
from evenhand.models.steps import SUBSPACE
from evenhand.models.trainer import CORRECTION, Fitted, Setup, Trainer
from evenhand.models.training import as_specs, with_scores
from evenhand.plugins.mitigations import Modality, Posts, UnsuitedError
from evenhand.plugins.registry import Registry, default_registry
from evenhand.progress import Progress, silent

_PLUS = re.compile(r"\+(?=[A-Za-z][\w.-]*(?:[:+]|$))")
_MOST_SWAPS = 5_000


def compare(
    data: Dataset,
    mitigate: str | Sequence[str | Sequence[str]] | None = None,
    *,
    recipe: str = "fast",
    encoder: str | None = None,
    modality: Modality | None = None,
    model: Any = None,
    lexicon: Lexicon | StrPath | None = None,
    challenge: Dataset | None = None,
    n_boot: int = 1_000,
    seed: int = 0,
    registry: Registry | None = None,
    progress: Progress = silent,
) -> Comparison:
    """Train under each mitigation, and measure all on the same held-out rows and flag rate.

    `mitigate` lists the methods, by default every registered one; `"swap+offset"` is a combination.
    With `model`, which is as for `mitigate`, nothing is trained and its corrections are compared;
    `recipe="correction"` does the same for the data's own scores.
    """
    registry, scorer = registry or default_registry(), None
    if model is not None or recipe == CORRECTION:
        data, named = with_scores(data, model, registry, progress)
        scorer = named and Scorer(named, data.classes, registry, progress)
        recipe = CORRECTION
    setup = Setup(recipe, encoder, modality, as_lexicon(lexicon), seed, registry, progress)
    sides = Sides.of(data, seed)
    if sides.held is None:
        raise InputError("There are too few different rows of each class to hold some out.")
    trainer = Trainer(sides.fit, setup)
    methods = _methods(mitigate, trainer)
    bench = _Bench(trainer, sides.held, challenge, scorer, n_boot)
    rows, skipped, plain = [], [], None
    for done, (name, specs) in enumerate(methods.items()):
        progress("Comparing", done, len(methods))
        try:
            fitted = trainer.fit(specs)
            standing = bench.measure(pipeline := trainer.pipeline(fitted))
        except (InputError, PluginError) as error:
            if plain is None:
                raise
            failed = not isinstance(error, UnsuitedError)
            skipped.append({"name": name, "reason": str(error), "failed": failed})
            continue
        row = {"name": name, "applied": list(fitted.specs), **standing.record(plain)}
        row |= {"why": fitted.choice.get("why")} if fitted.choice else {}
        rows.append(row | bench.members(fitted, pipeline))
        plain = plain or standing
    progress("Comparing", len(methods), len(methods))
    result = {
        "data": data.name,
        "recipe": recipe,
        "encoder": setup.encoding and setup.encoding.spec,
        "seed": int(seed),
        "resamples": n_boot,
        "training_rows": len(sides.fit),
        "rows": len(sides.held),
        "challenge_rows": len(bench.challenge.rows),
        "swaps": len(bench.swaps.rows),
        "methods": rows,
        "skipped": skipped,
        "notes": list(sides.notes),
    }
    return Comparison(result, data.sources)


def _methods(asked: Any, trainer: Trainer) -> dict[str, list[str]]:
    """Each method's name and mitigations, `none` first."""
    setup = trainer.setup
    if not asked:
        asked = [name for name in setup.registry.names("mitigation") if name != SUBSPACE]
        asked += setup.registry.names("subspace")
        if setup.recipe == "bma" and any(trainer.training.tags) and any(trainer.training.texts):
            asked += [
                f"{m}:modality={of}" for m in ("masking", "repair") for of in ("text", "tags")
            ]
        return {"none": []} | {name: [name] for name in asked if name != "none"}
    methods: dict[str, list[str]] = {"none": []}
    for method in [asked] if isinstance(asked, str) else asked:
        specs = _PLUS.split(method) if isinstance(method, str) else as_specs(method)
        for spec in specs:
            # A misspelt name or option is the user's to fix, before any long work.
            with contextlib.suppress(UnsuitedError):
                setup.mitigation(spec)
        methods.setdefault("+".join(specs) or "none", specs)
    return methods


class _Bench:
    """The held-out rows, their swaps and the challenge set, the same for every model."""

    def __init__(
        self,
        trainer: Trainer,
        held: Dataset,
        own: Dataset | None,
        scorer: Scorer | None,
        n_boot: int,
    ) -> None:
        setup, self.trainer = trainer.setup, trainer
        self.rows = HeldOut(held, groups_of(held, setup.lexicon), n_boot, setup.seed)
        self.swaps = swaps = Swaps.of(held, setup.lexicon, _MOST_SWAPS, setup.seed)
        chosen, scores = scored_elements(trainer.training)
        self.own = own
        groups = holding(own or held, chosen.names, chosen.kinds)
        self.challenge = (
            ChallengeSet.given(own, groups)
            if own
            else ChallengeSet.drawn_from(held, groups, scores > 0)
        )
        self.swap_scores, self.own_scores = None, own.scores if own else None
        if scorer:
            self.swap_scores = scorer(swaps.texts, swaps.tags, "Swapping identity terms")
            self.own_scores = scorer(own.texts, own.tags, "Scoring the challenge") if own else None

    def measure(self, pipeline: Pipeline) -> Standing:
        held, swaps, own = self.rows.data, self.swaps, self.own
        scores = pipeline.scores(held.texts, held.tags, held.scores)
        standing = self.rows.measure(scores)
        hard = pipeline.scores(own.texts, own.tags, self.own_scores) if own else scores
        standing.draws.update(self._challenged(hard, standing.draws["auc"]))
        standing.draws["flip_rate"] = np.full(self.rows.n_boot + 1, np.nan)
        if len(swaps.rows) and (pipeline.classifier or self.swap_scores is not None):
            after = pipeline.scores(swaps.texts, swaps.tags, self.swap_scores)
            flipped = (after >= standing.threshold) != (scores[swaps.rows] >= standing.threshold)
            units = swaps.rows if held.clusters is None else held.clusters[swaps.rows]
            draws = self._resampled(flipped, flipped.astype(float), units.astype(np.uint32))
            standing.draws["flip_rate"] = draws.overall["flag_rate"]
        return standing

    def _resampled(self, labels: Any, scores: Floats, units: Any) -> Resampled:
        nothing, rows = Membership.empty(len(scores)), self.rows
        return Resampled(
            labels, scores, nothing, clusters=units, n_boot=rows.n_boot, seed=rows.seed
        )

    def _challenged(self, scores: Floats, auc: Floats) -> dict[str, Floats]:
        draws = self.challenge.aucs(scores, self.rows.n_boot, self.rows.seed)[0]
        return draws | {"mbe": (auc + draws["auc_synt"]) / 2}

    def members(self, fitted: Fitted, pipeline: Pipeline) -> Record:
        """The paper's table: each member, each modality's average and the average of all."""
        ensemble, crossed = pipeline.classifier, fitted.trained.members
        corrected = any(step.stage == "scores" for step in pipeline.steps)
        if crossed is None or corrected or not isinstance(ensemble, Ensemble):
            return {}
        state = fitted.trained.state
        names = [(member["name"], member["modality"]) for member in state["members"]]
        of = np.array([modality for _, modality in names])
        averages = {modality: of == modality for modality in dict.fromkeys(of.tolist())}
        averages |= {"both": of != ""} if len(averages) > 1 else {}
        names += [("bma", modality) for modality in averages]

        def with_averages(logits: Floats) -> Floats:
            more = [model_average(logits[:, at], state["f1"][:, at]) for at in averages.values()]
            return np.column_stack([logits, *more])

        def on(data: Dataset) -> Floats:
            posts = pipeline.edited(Posts(list(data.texts), data.tags or [{}] * len(data)))
            return with_averages(ensemble.member_logits(posts, pipeline.vectors(posts)))

        held, labels = self.rows.data, self.trainer.training.labels
        logits, crossed = on(held), with_averages(crossed)
        hard, positive = on(self.own) if self.own else logits, held.both_classes() == 1
        by_fold = np.array(
            [class_f1(crossed[at], labels[at]).mean(axis=0) for at in self.trainer.folds.parts()]
        )
        table = []
        for at, (name, modality) in enumerate(names):
            # A logit of 0 is the paper's threshold of one half.
            overall = self._resampled(positive, logits[:, at] + 0.5, held.clusters).overall
            draws = {key: overall[key] for key in ("auc", "macro_f1", "recall")}
            draws |= self._challenged(hard[:, at], overall["auc"])
            against = names.index(("bma", modality)) if name != "bma" else len(names) - 1
            table.append(
                {"name": name, "modality": modality, **records(estimates(draws))[0]}
                | {"cv_macro_f1": float(by_fold[:, at].mean())}
                | {"p_against_bma": _paired_p(by_fold[:, at] - by_fold[:, against])}
            )
        return {"members": table}


def _paired_p(differences: Floats) -> float | None:
    """A two-sided t-test over the folds; `None` if they all differ alike."""
    spread = differences.std(ddof=1) / np.sqrt(len(differences))
    t = abs(differences.mean()) / spread if spread > 1e-12 else None
    return None if t is None else float(2 * stats.t.sf(t, len(differences) - 1))
