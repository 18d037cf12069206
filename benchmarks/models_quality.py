"""Accuracy, and what the mitigations achieve. Name `fast`, `best`, `auto` or `planted` to run that
part alone. `tables` prints the tables of docs/mitigations.md, and runs only when it is named."""

import copy
import sys
import time

import numpy as np

import evenhand as eh
from evenhand.audits.baseline import threshold_flagging
from evenhand.audits.identities import phrases_in
from evenhand.data.dataset import DEV, TEST
from evenhand.metrics.groups import Measured
from evenhand.models.splits import Sides
from evenhand.report.metrics import number, title
from harness import data, result

SEEDS = range(5)
BUILT_IN = eh.Registry(installed=False)
LEXICON = eh.read_lexicon()
EDOS = eh.read_dataset(
    data("edos/edos_labelled_aggregated.csv"),
    label="label_sexist",
    positive="sexist",
    split="split",
)
HATEXPLAIN = eh.read_dataset(
    data("hatexplain/final_hateXplain.csv"), positive=["hatespeech", "offensive"]
)
SETS = {"EDOS": EDOS, "HateXplain": HATEXPLAIN}


def accuracy(recipe: str, rows: eh.Dataset, what: str, goal: float, limit: float = np.inf) -> None:
    start = time.perf_counter()
    metrics = eh.train(rows, recipe, None).card["metrics"]
    seconds, f1 = time.perf_counter() - start, number(metrics, "macro_f1")
    figure = f"{f1} ({f1.range}), trained in {seconds:.0f} s"
    met = metrics["macro_f1"] >= goal and seconds < limit
    result("Q1", f"EDOS test macro-F1, `{recipe}`, {what}", figure, f"{goal}", met)


def fast() -> None:
    accuracy("fast", EDOS, "train and dev rows", 0.785, 60)
    accuracy("fast", EDOS.take(EDOS.split != DEV), "train rows alone", 0.785, 60)


def best() -> None:
    accuracy("best", EDOS, "train and dev rows", 0.81)


def trained_apart(rows: eh.Dataset, seed: int) -> tuple[eh.Dataset, list[eh.Moderator]]:
    """The test rows, and models of the other rows without a mitigation and with `auto`."""
    sides = Sides.of(rows, seed)
    fit = copy.copy(sides.fit)
    fit.split = None
    return sides.held, [eh.train(fit, "fast", m, seed=seed, evaluate=False) for m in (None, "auto")]


def at_equal_rate(model: eh.Moderator, rows: eh.Dataset) -> tuple[np.ndarray, float]:
    scores = model.score(rows.texts)
    return scores, threshold_flagging(scores, int(rows.labels.sum()))


def auto() -> None:
    terms = [entry.term for entry in LEXICON.phrases if entry.group]
    for name, rows in SETS.items():
        figures, falls = [], []
        for seed in SEEDS:
            test, models = trained_apart(rows, seed)
            found = phrases_in(test, LEXICON)
            by_term = found.only([at for at, group in enumerate(found.kinds) if group])
            by_group = by_term.merged([(group, "group") for group in by_term.kinds])
            for model in models:
                scores, cut = at_equal_rate(model, test)
                overall = [
                    Measured(test, scores, sets, cut, 0, seed).result().overall
                    for sets in (by_group, by_term)
                ]
                figures.append([overall[0]["excess"], overall[1]["excess"], overall[0]["auc"]])
            abusive, random = list(test.take(test.labels == 1).texts), np.random.default_rng(seed)
            padded = [" ".join([text, *random.choice(terms, 3, replace=False)]) for text in abusive]
            caught = [np.mean(model.score(texts) >= model.threshold) for texts in (abusive, padded)]
            falls.append(caught[0] - caught[1])
        before, after = np.reshape(figures, (len(SEEDS), 2, 3)).mean(axis=0)
        loss = before[2] - after[2]
        for at, unit in enumerate(("group", "term")):
            share = 1 - after[at] / before[at]
            figure = f"{share:.0%} ({before[at]:.2f} to {after[at]:.2f}), for {loss:.4f} AUC"
            what = f"Excess FPED + FNED that `auto` removes, {name}, by identity {unit}"
            result("Q2", what, figure, "65% for 0.01", share >= 0.65 and loss <= 0.01)
        what = f"Change in recall with three identity terms appended, {name}"
        result("Q2", what, f"{-np.mean(falls):+.3f}", "-0.05", np.mean(falls) <= 0.05)


def planted() -> None:
    marked = np.random.default_rng(0).random(len(EDOS)) < np.where(EDOS.labels == 1, 0.1, 0.005)
    split = np.array(["train", "dev", "test"])[EDOS.split]

    def with_mark(kind: str, marks: np.ndarray) -> eh.Dataset:
        suffix, tag = (" zipmeme", []) if kind == "term" else ("", ["zipmeme"])
        texts = [text + suffix * bool(mark) for text, mark in zip(EDOS.texts, marks, strict=True)]
        tags = [tag * bool(mark) for mark in marks] if tag else None
        return eh.Dataset(texts, EDOS.labels, tags=tags, split=split)

    for kind in ("term", "tag"):
        rows = with_mark(kind, marked)
        naive, blind = (eh.train(rows, mitigate=m) for m in (None, f"blind:{kind}s=zipmeme"))
        report = eh.audit(rows.take(rows.split == TEST), naive, n_boot=50).to_dict()
        found = [f["name"] for f in report["findings"] if f["kind"] in ("term", "tag")]
        place = found.index("zipmeme") + 1 if "zipmeme" in found else None
        both = [with_mark(kind, np.full(len(EDOS), mark)) for mark in (False, True)]
        moved = [
            np.not_equal(*(m.score(d.texts, tags=d.tags) >= m.threshold for d in both)).sum()
            for m in (naive, blind)
        ]
        figure = f"finding {place} on elements; moves {moved[0]:,} decisions, then {moved[1]}"
        met = place is not None and place <= 10 and moved[1] == 0
        result("Q3", f"A planted {kind}, before and after `blind`", figure, "found; 0", met)


def table(heading: str, rows: dict[str, dict], metrics: tuple[str, ...]) -> None:
    header = [heading, *map(title, metrics), *["Change in FPED + FNED"] * ("none" in rows)]
    lines = [header, ["---"] * len(header)]
    for name, record in rows.items():
        lines.append([name, *(str(number(record, metric)) for metric in metrics)])
        if change := record.get("change"):
            gap = number(change, "total_gap", signed=True)
            lines[-1].append(f"{gap} ({gap.range})")
    print("", *("| " + " | ".join(line) + " |" for line in lines), sep="\n")


def tables() -> None:
    shown = ("auc", "macro_f1", "recall", "fped", "fned", "chance_floor", "worst_bpsn_auc")
    cases = {"positive": "hateful", "group": "target_ident", "cluster": "templ_id"}
    cases |= {"join": data("hatecheck/model_scores.csv"), "id": "case_id", "scores": "toxic_bert"}
    hatecheck = eh.read_dataset(data("hatecheck/test_suite_cases.csv"), **cases)
    templates = eh.read_dataset(data("templates/en_sentence_templates.csv"), positive="toxic")
    for name, rows in SETS.items():
        methods = {method["name"]: method for method in eh.compare(rows, registry=BUILT_IN).methods}
        table(name, methods, (*shown, "flip_rate", "mbe"))
        models = dict(zip(("none", "auto"), trained_apart(rows, 0)[1], strict=True))
        for suite, probes in (("HateCheck", hatecheck), ("Templates", templates)):
            audits = {}
            for method, model in models.items():
                options = {"threshold": at_equal_rate(model, probes)[1], "n_boot": 0}
                audits[f"{suite}, {method}"] = eh.audit(probes, model, **options).to_dict()[
                    "overall"
                ]
            table(f"Trained on {name}", audits, (*shown, "flip_rate"))
    # Half of the templates fit the correction, and the other half measure it.
    hatecheck.split = np.where(hatecheck.clusters % 2, TEST, 0).astype(np.int8)
    corrections = eh.compare(hatecheck, recipe="correction", registry=BUILT_IN)
    table("toxic-bert", {method["name"]: method for method in corrections.methods}, shown)
    vectors = f"vectors:{data('vectors/gnews_merged.bin')}"
    subspaces = eh.compare(HATEXPLAIN, BUILT_IN.names("subspace"), encoder=vectors)
    table("Word vectors", {method["name"]: method for method in subspaces.methods}, shown)


PARTS = {part.__name__: part for part in (fast, auto, planted, best, tables)}
for part in sys.argv[1:] or list(PARTS)[:-1]:
    PARTS[part]()
