"""`train` and `mitigate`: from a data set to a `Moderator` with its model card."""

import copy
import hashlib
from collections.abc import Sequence
from importlib import metadata
from typing import Any

import numpy as np

from evenhand.audits.classifier import NamedModel, Scorer, named_model
from evenhand.audits.identities import groups_of
from evenhand.audits.subjects import scored_rows
from evenhand.data.dataset import Dataset
from evenhand.data.lexicon import Lexicon
from evenhand.data.lexicon_files import as_lexicon
from evenhand.errors import InputError
from evenhand.files import StrPath
from evenhand.metrics.estimates import Record
from evenhand.metrics.groups import Measured
from evenhand.models import file
from evenhand.models.held_out import HeldOut
from evenhand.models.moderator import Moderator
from evenhand.models.needs import packages_of
from evenhand.models.posts import checked_given, fingerprints
from evenhand.models.splits import Sides
from evenhand.models.thresholds import Target
from evenhand.models.trainer import CORRECTION, Fitted, Setup, Trainer
from evenhand.plugins.hooks import Kind
from evenhand.plugins.mitigations import Modality, State
from evenhand.plugins.registry import Registry, default_registry
from evenhand.progress import Progress, silent

RESAMPLES = 300

Specs = str | Sequence[str] | None


def train(
    data: Dataset,
    recipe: str = "fast",
    mitigate: Specs = "auto",
    *,
    encoder: str | None = None,
    modality: Modality | None = None,
    threshold: float | None = None,
    target_fpr: float | None = None,
    target_precision: float | None = None,
    lexicon: Lexicon | StrPath | None = None,
    evaluate: bool = True,
    seed: int = 0,
    registry: Registry | None = None,
    progress: Progress = silent,
) -> Moderator:
    """Train a moderator, with every choice made by cross-validation on the training rows.

    `recipe` is fast, best or bma. `mitigate` names one mitigation or several, or is `None`.
    `modality` keeps to the text or to the tags. The card's figures come from the data's test rows
    or, without a split, from a seeded fifth, after which the model is fitted again on all rows;
    `evaluate=False` leaves them out.
    """
    if recipe == CORRECTION:
        raise InputError("To correct another classifier, use mitigate.")
    target = Target(threshold, target_fpr, target_precision)
    registry = registry or default_registry()
    setup = Setup(recipe, encoder, modality, as_lexicon(lexicon), seed, registry, progress, target)
    return _built(data, setup, as_specs(mitigate), evaluate=evaluate)


def mitigate(
    model: Any = None,
    data: Dataset | None = None,
    mitigate: Specs = "auto",
    *,
    threshold: float | None = None,
    target_fpr: float | None = None,
    target_precision: float | None = None,
    lexicon: Lexicon | StrPath | None = None,
    seed: int = 0,
    registry: Registry | None = None,
    progress: Progress = silent,
) -> Moderator:
    """Correct the scores of a classifier that cannot be retrained.

    `model` is what `audit` takes, or its score for each row, or `None` for the data's own scores.
    Use rows that it was not trained on. The result saves the correction alone.
    """
    if isinstance(model, Dataset):
        model, data = data, model
    if not isinstance(data, Dataset):
        raise InputError("mitigate takes a Dataset; make one with read_dataset or Dataset.")
    target = Target(threshold, target_fpr, target_precision)
    registry = registry or default_registry()
    setup = Setup(CORRECTION, None, None, as_lexicon(lexicon), seed, registry, progress, target)
    specs = as_specs(mitigate)
    for spec in specs:
        setup.mitigation(spec)
    scored, named = with_scores(data, model, registry, progress)
    return _built(scored, setup, specs, model=named)


def with_scores(
    data: Dataset, model: Any, registry: Registry, progress: Progress
) -> tuple[Dataset, NamedModel | None]:
    """The rows that have a score, from `model` or of their own."""
    data.both_classes()
    data, named = copy.copy(data), None
    data.notes = list(data.notes)
    if isinstance(model, list | tuple) or hasattr(model, "__array__"):
        data.scores = checked_given(model, len(data))
    elif model is not None:
        scorer = Scorer(named := named_model(model, registry), data.classes, registry, progress)
        data.scores = scorer(data.texts, data.tags, f"Scoring with {scorer.name}")
        if scorer.own and (seen := int(scorer.own.trained_on(data).sum())):
            data.notes.append(f"Rows that the classifier was trained on, which mislead: {seen:,}.")
    if data.scores is None:
        raise InputError("Give a classifier (--model) or a column of its scores (--scores).")
    if len(outside := data.row_numbers[(data.scores < 0) | (data.scores > 1)]):
        raise InputError(
            f"Row {outside[0]}: the score is not from 0 to 1. Divide percentages by 100, and pass "
            "logits through a sigmoid."
        )
    scored = scored_rows(data, scores=True, baseline=False)
    if len(scored) < len(data):
        scored.notes.append(f"Rows with no score, left out: {len(data) - len(scored):,}.")
    return scored, named


def as_specs(mitigate: Specs) -> list[str]:
    specs = [mitigate] if isinstance(mitigate, str) else list(mitigate or ())
    if not all(isinstance(spec, str) for spec in specs):
        raise InputError("Give each mitigation by its name, as in 'blind:terms=zipmeme'.")
    return specs


def _built(
    data: Dataset,
    setup: Setup,
    specs: Sequence[str],
    *,
    evaluate: bool = True,
    model: NamedModel | None = None,
) -> Moderator:
    sides = Sides.of(data, setup.seed)
    held = sides.held if evaluate else None
    trainer = Trainer(sides.fit if held else sides.final, setup)
    fitted = trainer.fit(specs)
    threshold = setup.target.fit(fitted.logits, trainer.training.labels)
    figures: Record = _figures(trainer, fitted, threshold, held) if held else {"metrics": None}
    if not held:
        few = "too few different rows of each class to hold some out"
        figures["metrics_reason"] = few if evaluate else "not asked for"
    choice = fitted.choice
    if held and sides.final is not sides.fit:
        trainer = Trainer(sides.final, setup)
        fitted = trainer.fit(fitted.specs)
        threshold = setup.target.fit(fitted.logits, trainer.training.labels)
    leak = "There are so few different rows that the threshold was fitted on rows also trained on."
    prints = fingerprints(sides.final.texts, sides.final.tags)
    labels = trainer.training.labels
    card = {
        "evenhand_version": metadata.version("evenhand"),
        "recipe": setup.recipe,
        "encoder": (fitted.state["encoder"] or {}).get("spec"),
        "seed": int(setup.seed),
        "data": {
            "name": data.name,
            "rows": len(labels),
            "positives": int(labels.sum()),
            "classes": dict(data.classes),
            "fingerprint": hashlib.sha256(prints.tobytes() + labels.tobytes()).hexdigest(),
        },
        "mitigation": {"asked": list(specs), "applied": list(fitted.specs), **(choice or {})},
        "threshold": threshold,
        "threshold_for": str(setup.target),
        **figures,
        "refitted_on_all_rows": bool(held) and sides.final is not sides.fit,
        "notes": [*sides.notes, *([leak] if trainer.folds.leaky else [])],
    }
    state = {"pipeline": fitted.state, "threshold": threshold, **_plugins(fitted, data, setup)}
    state["model_id"] = file.digest(*file.split(state))[:16]
    state |= {"seen": np.unique(prints), "card": card}
    own = None if setup.registry is default_registry() else setup.registry
    encoding = setup.encoding.forgetful() if fitted.state["encoder"] and setup.encoding else None
    # Through JSON, so that this model is the very one that its file holds.
    made = Moderator(file.joined(*file.split(state)), registry=own, encoder=encoding, model=model)
    made.inputs = data.sources
    return made


def _figures(trainer: Trainer, fitted: Fitted, threshold: float, held: Dataset) -> Record:
    setup = trainer.setup
    scores = trainer.pipeline(fitted).scores(held.texts, held.tags, held.scores)
    groups = groups_of(held, setup.lexicon)
    overall = Measured(held, scores, groups, threshold, RESAMPLES, setup.seed).result().overall
    figures: Record = {"metrics": overall}
    if fitted.specs:
        plain = trainer.pipeline(trainer.fit([])).scores(held.texts, held.tags, held.scores)
        rows = HeldOut(held, groups, RESAMPLES, setup.seed)
        before = rows.measure(plain)
        figures["effect"] = {
            "before": before.record(),
            "after": rows.measure(scores).record(before),
        }
    return figures


def _plugins(fitted: Fitted, data: Dataset, setup: Setup) -> State:
    """The plugins that the model runs, and those that read its images."""
    pipeline, images = fitted.state, data.images
    used: list[tuple[Kind, str]] = [("mitigation", step["spec"]) for step in pipeline["steps"]]
    used += [("subspace", step["spec"]) for step in pipeline["steps"]]
    used += [("encoder", pipeline["encoder"]["spec"])] if pipeline["encoder"] else []
    ocr, tagger = (images.ocr, images.tagger) if images else ("auto", "auto")
    if setup.recipe != CORRECTION and (setup.modality == "text" or not any(data.tags or ())):
        tagger = "none"
    if setup.modality == "tags":
        ocr = "none"
    return {
        "ocr": ocr,
        "tagger": tagger,
        "plugins": packages_of(used, setup.registry),
        "image_plugins": packages_of([("ocr", ocr), ("tagger", tagger)], setup.registry),
    }
