"""`audit`: from a data set and a model, or its scores, to a report."""

from collections.abc import Collection, Sequence
from typing import Any

from evenhand.audits import findings
from evenhand.audits.baseline import against_baseline
from evenhand.audits.challenge import ChallengeSet, matching
from evenhand.audits.classifier import Scorer
from evenhand.audits.data_score import MIN_ROWS, Smoothing
from evenhand.audits.elements import find_elements
from evenhand.audits.examples import (
    behind_findings,
    changed_from_baseline,
    flipped_by_swaps,
    pictures_of,
)
from evenhand.audits.flips import MOST_SWAPPED_BYTES, MOST_SWAPS, Swaps
from evenhand.audits.identities import groups_of
from evenhand.audits.report import AuditReport
from evenhand.audits.scores import ElementTable, budget_of
from evenhand.audits.subjects import Subject, row_counts, row_notes, scored_rows
from evenhand.data.dataset import Dataset
from evenhand.data.lexicon import Lexicon
from evenhand.data.lexicon_files import as_lexicon
from evenhand.data.templates import template_dataset
from evenhand.errors import InputError
from evenhand.files import StrPath
from evenhand.metrics.estimates import Estimates, Record, records
from evenhand.metrics.groups import Measured
from evenhand.metrics.resampling import default_resamples
from evenhand.plugins.registry import Registry
from evenhand.progress import Progress, silent


def audit(
    data: Dataset | None = None,
    model: Any = None,
    *,
    baseline: Any = None,
    threshold: float | None = None,
    lexicon: Lexicon | StrPath | None = None,
    tag_groups: Sequence[str] = (),
    challenge: Dataset | None = None,
    examples: bool = True,
    max_calls: int | None = None,
    n_boot: int | None = None,
    min_rows: int = MIN_ROWS,
    smoothing: Smoothing = "default",
    lemmatize: str | None = None,
    stop_words: bool | Collection[str] = False,
    drop_urls: bool = False,
    seed: int = 0,
    registry: Registry | None = None,
    progress: Progress = silent,
    client: Any = None,
) -> AuditReport:
    """Find what the data's labels, and a classifier, unfairly react to.

    `model` is a `Moderator`, a scikit-learn pipeline, a function from texts to scores, or a
    reference such as `"hf:unitary/toxic-bert"`; without it the data's own scores are used, if it
    has any. With no `data`, the model is probed on template sentences. `baseline` is a second
    model to compare with. `max_calls` bounds how many edited texts the model is asked to score.
    A Dask `client` shares out the scoring and the reading of terms.
    """
    terms = as_lexicon(lexicon)
    if data is None and model is None:
        raise InputError("Give data to audit, or a model to probe on the built-in templates.")
    given = template_dataset(terms) if data is None else data
    if not isinstance(given, Dataset):
        raise InputError("audit takes a Dataset; make one with read_dataset or Dataset.")
    scorer, old_scorer = (
        None if one is None else Scorer(one, given.classes, registry, progress, client)
        for one in (model, baseline)
    )
    data = scored_rows(given, scores=not scorer or scorer.corrects, baseline=baseline is None)
    if data.labels is not None or (model is None and data.scores is None):
        data.both_classes()
    groups = groups_of(data, terms, tag_groups, client)
    new = Subject.of(data, scorer, data.scores, threshold)
    old = Subject.of(data, old_scorer, data.baseline, threshold)
    if (old or challenge) and not new:
        raise InputError("A baseline or a challenge set needs --scores or --model beside it.")

    progress("Measuring", 0, 3)
    resamples = default_resamples(len(data)) if n_boot is None else n_boot
    scores, cut = (new.scores, new.threshold) if new else (None, 0.5)
    measured = Measured(data, scores, groups, cut, resamples, seed)
    result: Record = {
        "data": given.name,
        "rows": len(given),
        "row_counts": row_counts(given, data, groups, new),
        "model": scorer and {"name": scorer.name},
        "threshold": new and new.threshold,
        "resamples": resamples,
        "seed": seed,
        **vars(measured.result()),
        "counterfactuals": [],
        "challenge": None,
        "baseline": None,
    }
    overall, shown = result["overall"], {}
    progress("Measuring", 1, 3)

    options: Record = {"lemmatize": lemmatize, "stop_words": stop_words, "drop_urls": drop_urls}
    table = ElementTable(
        data, find_elements(data, min_rows=min_rows, client=client, **options), min_rows
    )
    table.add_rates(new.flagged if new else None)
    if data.labels is not None:
        table.add_data_scores(data.labels, smoothing)
    progress("Measuring", 2, 3)

    if new and scorer and not scorer.corrects:
        budget = budget_of(scorer, max_calls)
        flips, more, flipped = _probe(data, new, scorer, table, terms, budget, seed)
        overall |= flips
        result |= more
        shown["Decisions that a swap changes"] = flipped
    else:
        overall |= records({"flip_rate": Estimates.null(1, "needs the model itself")})[0]

    overall |= records({"mbe": Estimates.null(1, measured.lacking)})[0]
    if new and measured.draws:
        held, raises = table.selected()
        if challenge is None:
            hard, its_scores = ChallengeSet.drawn_from(data, held, raises), new.scores
        else:
            its_elements = matching(find_elements(challenge, **options).sets, held)
            hard, its_scores = ChallengeSet.given(challenge, its_elements), new.on(challenge)
        result["challenge"] = hard.summary(its_scores, measured.draws.overall["auc"], seed)
        del overall["mbe_reason"]
        overall |= {key: value for key, value in result["challenge"].items() if key[:3] == "mbe"}

    if new and old:
        pair = (new.scores, new.threshold), (old.scores, old.threshold)
        result["baseline"] = against_baseline(data, measured, *pair)
        shown |= changed_from_baseline(data, new, old)

    columns = table.columns(terms)
    result["findings"] = found = [
        *findings.group_findings(overall, result["groups"], "group"),
        *findings.group_findings(overall, result["intersections"], "intersection"),
        *findings.luck_finding(overall),
        *findings.flip_finding(overall),
        *findings.element_findings(overall, columns),
    ]
    if examples:
        shown = behind_findings(found, data, measured.sets, table.sets, new) | shown
    result["examples"] = [
        {"title": t, "rows": rows} for t, rows in shown.items() if rows and examples
    ]
    result["notes"] = [*given.notes, *row_notes(given, result["row_counts"], new)]
    progress("Measuring", 3, 3)
    return AuditReport(result, columns, pictures_of(data, result["examples"]), given.sources)


def _probe(
    data: Dataset,
    model: Subject,
    scorer: Scorer,
    table: ElementTable,
    terms: Lexicon,
    budget: int,
    seed: int,
) -> tuple[Record, Record, list[Record]]:
    """Asks the model about edited texts. Gives the flip rate, more of the result, and examples."""
    before = scorer.calls
    most = min(budget // 4, MOST_SWAPS, data.texts.fitting(MOST_SWAPPED_BYTES))
    swaps = Swaps.of(data, terms, most, seed)
    after = scorer(swaps.texts, swaps.tags, "Swapping identity terms")
    flips, by_group = swaps.summary(data, model.flagged[swaps.rows], after >= model.threshold)
    table.add_model_scores(scorer, lambda: model.scores, terms, budget - len(swaps.texts), seed)
    calls = {"call_budget": budget, "edited_texts_scored": scorer.calls - before}
    about = {"name": scorer.name, "texts_scored": before, **calls}
    shown = flipped_by_swaps(data, model, swaps, after)
    return flips, {"model": about, "counterfactuals": by_group}, shown
