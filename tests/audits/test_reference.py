"""Real data against values that were computed independently."""

import csv
import json
import re

import numpy as np
import pytest

import evenhand as eh


@pytest.mark.parametrize("model", ["toxic_bert", "profanity_check"])
def test_group_metrics_on_hatecheck(shared, cli, model):
    folder = shared / "data/hatecheck"
    expected = json.loads((shared / "expected/group_metrics.json").read_text())[model]
    report = cli(
        *("audit", folder / "test_suite_cases.csv", "--join", folder / "model_scores.csv"),
        *("--id", "case_id", "--scores", model, "--positive", "hateful"),
        *("--group", "target_ident", "--json", "-"),
    ).json
    groups = expected.pop("groups")
    assert {key: report["overall"][key] for key in expected} == pytest.approx(expected, abs=1e-6)
    assert [group["name"] for group in report["groups"]] == list(groups)
    for group, values in zip(report["groups"], groups.values(), strict=True):
        assert {key: group[key] for key in values} == pytest.approx(values, abs=1e-6)


@pytest.fixture(scope="module")
def edos(shared):
    path = shared / "data/edos/edos_labelled_aggregated.csv"
    return eh.read_dataset(path, label="label_sexist", positive="sexist", where="split=train")


@pytest.mark.parametrize("smoothing", ["default", "clamp"])
def test_data_scores_on_edos(shared, edos, cli, tmp_path, smoothing):
    expected = json.loads((shared / "expected/bias_scores.json").read_text())[smoothing]
    texts = [" ".join(re.findall("[a-z]+", text.lower())) for text in edos.texts]
    with (tmp_path / "t.csv").open("w", newline="") as file:
        csv.writer(file).writerows([("text", "label"), *zip(texts, edos.labels, strict=True)])
    report = cli("audit", tmp_path / "t.csv", "--smoothing", smoothing, "--json", "-").json
    scores = {element["name"]: element["data_score"] for element in report["elements"]}
    assert scores == pytest.approx(expected, abs=1e-6)
    assert eh.bias_scores(eh.Dataset(texts, edos.labels), smoothing=smoothing).to_dict() == scores


@pytest.mark.parametrize("kind", ["term", "tag"])
def test_a_planted_shortcut_is_among_the_findings(edos, kind):
    chance = np.where(edos.labels == 1, 0.1, 0.005)
    planted = np.random.default_rng(0).random(len(edos)) < chance
    if kind == "term":
        texts = [text + " zipmeme" * int(it) for text, it in zip(edos.texts, planted, strict=True)]
        data = eh.Dataset(texts, edos.labels)
    else:
        data = eh.Dataset(edos.texts, edos.labels, tags=[["zipmeme"] * int(it) for it in planted])
    found = [(f["name"], f["kind"]) for f in eh.audit(data).to_dict()["findings"]]
    assert ("zipmeme", kind) in [finding for finding in found if finding[1] in ("term", "tag")][:5]


@pytest.mark.parametrize(
    ("file", "flags", "rows"),
    [
        ("edos/edos_labelled_aggregated.csv", "--label label_sexist --positive sexist", 20_000),
        ("hatexplain/final_hateXplain.csv", "--positive hatespeech --positive offensive", 20_109),
        ("davidson/labeled_data.csv", "--positive 0", 24_783),
        ("templates/en_sentence_templates.csv", "--positive toxic", 76_564),
        ("templates/intersectional_madlibs.csv", "--positive toxic", 30_240),
        ("templates/toxicity_nonfuzzed_testset.csv", "", 1_492),
    ],
)
def test_public_sets_audit_with_one_command(shared, cli, tmp_path, file, flags, rows):
    page = tmp_path / "r.html"
    report = cli(
        "audit", shared / "data" / file, *flags.split(), "--html", page, "--json", "-"
    ).json
    assert report["rows"] == rows
    assert report["groups"]
    assert report["elements"]
    assert f"{rows:,} rows" in page.read_text()
