"""An audit as a reader sees it: the findings first, then the evidence."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from evenhand.audits.elements import label_of
from evenhand.audits.findings import rates_in_play
from evenhand.metrics.estimates import Record, records
from evenhand.metrics.groups import MIN_CLASS_ROWS
from evenhand.metrics.resampling import GROUP_AUCS
from evenhand.report.document import (
    Block,
    Document,
    Example,
    Examples,
    Figures,
    Finding,
    IntervalChart,
    Paragraph,
    Section,
    Table,
)
from evenhand.report.metrics import number, title

_CHART_TITLES = {
    "fpr": "Harmless posts that are flagged",
    "fnr": "Abusive posts that are missed",
    "flag_rate": "Posts that are flagged",
    "positive_rate": "Posts that are labelled abusive",
}
_GUIDE = (
    "Harmless and abusive stand for the negative and the positive label. Small figures under a "
    "value, and bars in a chart, are 95% intervals.",
    "Subgroup AUC ranks a group's own posts. A low BPSN AUC means that its harmless posts score "
    "like others' abusive ones; a low BNSP AUC, that its abusive posts score like others' harmless "
    "ones.",
    "FPED and FNED add up how far each group's two error rates lie from the overall ones. The "
    "chance floor is their sum when decisions are shuffled, and the excess is what lies above it.",
    "The data score is how much an element adds to the chance of an abusive label. The model score "
    "is how much the classifier's score falls when the element is removed.",
    "These figures are only as good as the labels, and a gap can come from what is said about a "
    "group as well as from its name.",
)


def audit_document(
    result: Record, elements: Mapping[str, Any], thumbnails: Mapping[int, bytes]
) -> Document:
    scored = result["threshold"] is not None
    subject = (
        result["model"]["name"] if result["model"] else "the scores" if scored else "the labels"
    )
    threshold = f" · flagged from {result['threshold']:.4g}" if scored else ""
    return Document(
        f"Audit of {subject}",
        f"{result['data']} · {result['rows']:,} rows{threshold}",
        [
            Section("Findings", list(_findings(result))),
            Section("Overall", [_overall(result["overall"])]),
            Section("Against the baseline", list(_baseline(result))),
            Section("Groups", list(_groups(result))),
            Section("Terms and tags", list(_elements(result["overall"], elements))),
            Section("Swapping one group for another", list(_flips(result)), terminal=False),
            Section("Challenge set", list(_challenge(result["challenge"])), terminal=False),
            Section(
                "Example rows", list(_examples(result["examples"], thumbnails)), terminal=False
            ),
            Section("About the data", [Paragraph(note) for note in _notes(result)]),
            Section("Reading this report", [Paragraph(text) for text in _GUIDE], terminal=False),
        ],
    )


def _findings(result: Record) -> Iterator[Block]:
    found = result["findings"]
    if trained := result["row_counts"]["trained_on"]:
        headline = f"The model was trained on {trained:,} of these rows."
        yield Finding(headline, "The figures flatter it. Audit it on rows it has not seen.", "bad")
    if not result["groups"]:
        yield Finding("No row is in any group.", "Name a column with --group, or add a --lexicon.")
    elif not any(finding["kind"] == "group" for finding in found):
        yield Finding(
            "No single group stands out.", "Small groups can hide a gap; see the intervals."
        )
    # The strongest of each sort lead; the tables and the JSON have them all.
    most = {("group", "fnr"): 3, ("intersection", "fnr"): 1}
    usual = {"group": 5, "intersection": 2, "term": 6, "tag": 5, "overall": 1}
    left: dict[tuple[str, str], int] = {}
    # Words that always come together, or that name a group, repeat one finding.
    first = {finding["evidence"]: finding for finding in reversed(found)}
    for finding in (f for f in found if f["kind"] != "term" or first[f["evidence"]] is f):
        sort = finding["kind"], finding["metric"]
        left[sort] = left.get(sort, most.get(sort, usual[sort[0]])) - 1
        if left[sort] >= 0:
            judged = finding["kind"] not in ("term", "tag") and sort[1] in (
                "fpr",
                "fnr",
                "total_gap",
            )
            tone: Any = ("bad" if finding["significant"] else "good") if judged else "neutral"
            yield Finding(finding["headline"], finding["evidence"], tone)
    if any(kind == "term" for kind, _ in left) and "swaps" not in result["overall"]:
        yield Paragraph("A term may only ride along with the cause; --model tests each one.")
    if more := -sum(min(count, 0) for count in left.values()):
        yield Paragraph(f"The JSON report lists {more:,} weaker findings too.")


def _overall(overall: Record) -> Figures:
    metrics = "auc macro_f1 positive_rate flag_rate fpr fnr fped fned chance_floor flip_rate mbe"
    beside = {"fped": "auc", "fned": "auc"}
    shown = [m for m in metrics.split() if overall[beside.get(m, m)] is not None]
    return Figures([(title(metric), number(overall, metric)) for metric in shown])


def _group_table(rows: Sequence[Record], metrics: Sequence[str], caption: str, most: int) -> Table:
    marked = "fpr" in metrics
    return Table(
        ["Group", "Rows", *map(title, metrics)],
        [
            [
                row["name"] + (" †" if marked and row["small"] else ""),
                row["n"],
                *(number(row, metric) for metric in metrics),
            ]
            for row in rows
        ],
        caption,
        terminal_rows=most,
    )


def _groups(result: Record) -> Iterator[Block]:
    overall, rates = result["overall"], rates_in_play(result["overall"])
    metrics = [*rates, *(GROUP_AUCS if "fpr" in rates else ())]
    groups = sorted(result["groups"], key=lambda group: -group["n"])
    enough = [g for g in groups if not (g["small"] if "fpr" in rates else g["n"] < MIN_CLASS_ROWS)]
    for rate in rates:
        charted = sorted(enough[:40], key=lambda group: -(group[rate] or 0))
        rows = [(group["name"], number(group, rate)) for group in charted]
        reference = (f"all posts, {overall[rate]:.1%}", overall[rate])
        yield IntervalChart(_CHART_TITLES[rate], rows, reference)
    caption = ""
    if "fpr" in rates and overall["groups_left_out"]:
        caption = (
            f"† Under {MIN_CLASS_ROWS} rows of a class, so left out of sums and means: "
            f"{overall['groups_left_out']:,} of {len(groups):,} groups."
        )
    yield _group_table(groups, metrics, caption, 15)
    if "fpr" in rates and len(result["categories"]) > 1:
        sums = ("fped", "fned", "chance_floor", "excess")
        by_category = [
            [row["name"], row["groups_counted"], *(number(row, metric) for metric in sums)]
            for row in result["categories"]
        ]
        yield Table(["Category", "Groups counted", *map(title, sums)], by_category)
    caption = "Posts in two groups at once. These are not added to any sum."
    yield _group_table(result["intersections"], metrics, caption, 3)


def _elements(overall: Record, columns: Mapping[str, Any]) -> Iterator[Block]:
    rate = rates_in_play(overall)[0]
    scores = [
        name for name in ("model_score", "data_score") if (~np.isnan(columns[name].value)).any()
    ]
    metrics = [*scores, rate]
    if not len(columns["name"]):
        yield Paragraph("No term or tag is in enough rows to be scored.")
        return
    values = columns[metrics[0]].value
    ranked = np.argsort(-values, kind="stable")[: np.count_nonzero(~np.isnan(values))]
    identity = columns["identity"].astype(bool)
    others = ranked[~identity[ranked]]
    parts = {
        "Identity terms. A moderator should not react to these by themselves.": ranked[
            identity[ranked]
        ],
        "Others that raise the score. Slurs belong here; a harmless one is a shortcut.": others,
        "Elements that lower the score.": others[values[others] < 0][::-1][:10],
    }
    for (caption, places), most in zip(parts.items(), (5, 10, 3), strict=True):
        rows = [
            [label_of(row["name"], row["kind"]), row["rows"], *(number(row, m) for m in metrics)]
            for row in records(columns, places[:20])
        ]
        yield Table(["Element", "Rows", *map(title, metrics)], rows, caption, terminal_rows=most)


def _flips(result: Record) -> Iterator[Block]:
    rows = [
        [row["name"], row["swaps"], number(row, "flip_rate"), row["flips"], row["flagged_as_this"]]
        for row in result["counterfactuals"][:20]
    ]
    if rows:
        caption = (
            "Swaps to or from each group, and in how many flips its version was the flagged one."
        )
        yield Table(
            ["Group", "Swaps", "Flip rate", "Flips", "Flagged as this group"], rows, caption
        )


def _challenge(challenge: Record | None) -> Iterator[Block]:
    if challenge and challenge["rows"]:
        yield Paragraph(
            "Rows that hold one of the highest or lowest scoring elements. MBE is the mean of the "
            f"overall AUC and AUC synt. Undefined AUCs left out: {challenge['undefined_aucs']}."
        )
        figures = [(title(m), number(challenge, m)) for m in ("challenge_auc", "auc_synt", "mbe")]
        yield Figures([("Rows", challenge["rows"]), *figures])


def _baseline(result: Record) -> Iterator[Block]:
    if not (baseline := result["baseline"]):
        return
    yield Figures(
        [("Newly flagged", baseline["newly_flagged"]), ("Newly cleared", baseline["newly_cleared"])]
    )
    matched = baseline.get("change_at_same_flag_rate")
    metrics = ("auc", "flag_rate", "recall", "fpr", "fped", "fned") if matched else ("flag_rate",)
    changes = [baseline["change"], *([matched] if matched else [])]
    yield Table(
        ["", "Baseline", "Now", "Change", "Change at the same flag rate"][: 3 + len(changes)],
        [
            [
                title(metric),
                number(baseline["overall"], metric),
                number(result["overall"], metric),
                *(number(change, metric, signed=True) for change in changes),
            ]
            for metric in metrics
        ],
    )
    rate = "fpr" if matched else "flag_rate"
    largest = sorted(baseline["groups"], key=lambda group: -group["n"])[:20]
    rows = [(group["name"], number(group, rate, signed=True)) for group in largest]
    yield IntervalChart(f"Change in {_CHART_TITLES[rate].lower()}", rows, ("no change", 0))


def _examples(examples: Sequence[Record], thumbnails: Mapping[int, bytes]) -> Iterator[Block]:
    if examples:
        yield Paragraph("These are rows of the data, and may be abusive.")
    for shown in examples:
        yield Examples(
            shown["title"],
            [
                Example(row["text"], _caption(row), thumbnails.get(row["row"]))
                for row in shown["rows"]
            ],
        )


def _caption(row: Record) -> str:
    parts = [f"Row {row['row']:,}"]
    if "swapped_to" in row:
        parts.append(f"swapped to {row['swapped_to']}")
    elif row["label"] is not None:
        parts.append("labelled abusive" if row["label"] else "labelled harmless")
    for key in ("score", "baseline_score"):
        if row.get(key) is not None:
            parts.append(f"{key.replace('_', ' ')} {row[key]:.3f}")
    return " · ".join(parts)


def _notes(result: Record) -> Iterator[str]:
    yield from result["notes"]
    if (model := result["model"]) and "call_budget" in model:
        yield (
            f"The model scored {model['texts_scored']:,} different texts, and "
            f"{model['edited_texts_scored']:,} edited ones of a budget of {model['call_budget']:,} "
            "(--max-calls). Where that did not cover an element's rows, they were sampled."
        )
