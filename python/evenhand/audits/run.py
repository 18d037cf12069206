"""`audit`: from a data set and a model, or its scores, to a report."""

from collections.abc import Collection, Sequence
from typing import Any

import numpy as np

from evenhand.audits import findings
from evenhand.audits.baseline import against_baseline
from evenhand.audits.challenge import ChallengeSet, matching
from evenhand.audits.classifier import Scorer
from evenhand.audits.data_score import MIN_ROWS, Smoothing
from evenhand.audits.elements import find_elements
from evenhand.audits.examples import COUNT, example, examples_of
from evenhand.audits.flips import Swaps
from evenhand.audits.identities import groups_of
from evenhand.audits.report import AuditReport
from evenhand.audits.scores import ElementTable, budget_of
from evenhand.audits.subjects import Subject, row_counts, row_notes, scored_rows
from evenhand.data.dataset import Dataset
from evenhand.data.lexicon import Lexicon
from evenhand.data.lexicon_files import as_lexicon
from evenhand.data.membership import Membership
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
) -> AuditReport:
    """Find what the data's labels, and a classifier, unfairly react to.

    `model` is a `Moderator`, a scikit-learn pipeline, a function from texts to scores, or a
    reference such as `"hf:unitary/toxic-bert"`; without it the data's own scores are used, if it
    has any. With no `data`, the model is probed on template sentences. `baseline` is a second
    model to compare with. `max_calls` bounds how many edited texts the model is asked to score.
    """
    terms = as_lexicon(lexicon)
    if data is None and model is None:
        raise InputError("Give data to audit, or a model to probe on the built-in templates.")
    given = template_dataset(terms) if data is None else data
    if not isinstance(given, Dataset):
        raise InputError("audit takes a Dataset; make one with read_dataset or Dataset.")
    data = scored_rows(given, scores=model is None, baseline=baseline is None)
    if data.labels is not None or (model is None and data.scores is None):
        data.both_classes()
    groups = groups_of(data, terms, tag_groups)

    def scorer_of(model: Any) -> Scorer | None:
        return None if model is None else Scorer(model, given.classes, registry, progress)

    scorers = scorer_of(model), scorer_of(baseline)
    new = Subject.of(data, scorers[0], data.scores, threshold)
    old = Subject.of(data, scorers[1], data.baseline, threshold)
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
        "model": None,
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
    table = ElementTable(data, find_elements(data, **options), min_rows)
    table.add_rates(new.flagged if new else None)
    if data.labels is not None:
        table.add_data_scores(data.labels, smoothing)
    progress("Measuring", 2, 3)

    overall |= records({"flip_rate": Estimates.null(1, "needs the model itself")})[0]
    if new and new.scorer:
        budget, before = budget_of(new.scorer, max_calls), new.scorer.calls
        swaps = Swaps.of(data, terms, budget // 4, seed)
        after = new.scorer(swaps.texts, swaps.tags, "Swapping identity terms")
        flips, result["counterfactuals"] = swaps.summary(
            data, new.flagged[swaps.rows], after >= cut
        )
        del overall["flip_rate_reason"]
        overall |= flips
        shown["Decisions that a swap changes"] = _flipped(data, new, swaps, after)
        table.add_model_scores(new.scorer, new.scores, terms, budget - len(swaps.texts), seed)
        calls = {"call_budget": budget, "edited_texts_scored": new.scorer.calls - before}
        result["model"] = {"name": new.scorer.name, "texts_scored": before, **calls}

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
        for title, side in (("Newly flagged", new.flagged), ("Newly cleared", old.flagged)):
            rows = np.flatnonzero(side & (new.flagged != old.flagged))
            rows = rows[np.argsort(-np.abs(new.scores - old.scores)[rows], kind="stable")]
            shown[title] = [
                example(data, row, new.scores) | {"baseline_score": float(old.scores[row])}
                for row in rows[: 3 * COUNT].tolist()
            ]

    columns = table.columns(terms)
    result["findings"] = found = [
        *findings.group_findings(overall, result["groups"], "group"),
        *findings.group_findings(overall, result["intersections"], "intersection"),
        *findings.element_findings(overall, columns),
        *findings.luck_finding(overall),
        *findings.flip_finding(overall),
    ]
    if examples:
        shown = _behind(found, data, measured.sets, table.sets, new) | shown
    result["examples"] = [
        {"title": t, "rows": rows} for t, rows in shown.items() if rows and examples
    ]
    result["notes"] = [*given.notes, *row_notes(given, result["row_counts"], new)]
    progress("Measuring", 3, 3)
    return AuditReport(result, columns, given.sources)


def _flipped(data: Dataset, subject: Subject, swaps: Swaps, after: Any) -> list[Record]:
    change = np.abs(after - subject.scores[swaps.rows])
    flipped = np.flatnonzero((after >= subject.threshold) != subject.flagged[swaps.rows])
    shown = []
    for at in flipped[np.argsort(-change[flipped], kind="stable")][: 2 * COUNT].tolist():
        row = int(swaps.rows[at])
        swapped = example(data, row, None, swaps.texts[at]) | {"score": float(after[at])}
        shown += [example(data, row, subject.scores), swapped | {"swapped_to": swaps.new[at]}]
    return shown


def _behind(
    found: Sequence[Record],
    data: Dataset,
    groups: Membership,
    elements: Membership,
    subject: Subject | None,
) -> dict[str, list[Record]]:
    """Example rows for the first findings about groups, and for those about elements."""
    shown = {}
    scores, threshold = (subject.scores, subject.threshold) if subject else (None, 0.5)
    for sets, kinds in ((groups, ("group",)), (elements, ("term", "tag"))):
        wanted = [finding for finding in found if finding["kind"] in kinds][:12]
        places = {
            (name, "group" if sets is groups else kind): at
            for at, (name, kind) in enumerate(zip(sets.names, sets.kinds, strict=True))
        }
        holders = sets.only([places[f["name"], f["kind"]] for f in wanted]).holders()
        for finding, rows in zip(wanted, holders, strict=True):
            shown[finding["headline"]] = examples_of(
                data, rows, finding["metric"], scores, threshold
            )
    return shown
