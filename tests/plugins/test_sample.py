"""The sample package's four parts, through the command line and a saved model."""

import json
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image

import evenhand as eh
from evenhand.conformance.texts import posts

pytest.importorskip("evenhand_sample")

PARTS = ["--encoder", "spelling:dims=128", "--tagger", "colours", "--ocr", "none", "--no-cache"]


@pytest.fixture
def table(tmp_path):
    """Red images lean to the positive class."""
    data = posts()
    for tag, colour in {"tie": "red", "dog": "blue", "person": "grey"}.items():
        Image.new("RGB", (20, 20), colour).save(tmp_path / f"{tag}.png")
    rows = zip(data.texts, data.both_classes().tolist(), data.tags, strict=True)
    lines = [{"text": text, "label": y, "image": f"{min(tags)}.png"} for text, y, tags in rows]
    (tmp_path / "posts.jsonl").write_text("\n".join(map(json.dumps, lines)))
    return tmp_path / "posts.jsonl"


def test_all_four_in_one_saved_model(cli, table, tmp_path):
    model = tmp_path / "model.evenhand"
    options = [*PARTS, "--mitigate", "median", "--mitigate", "length", "--image", "image"]
    card = cli("train", table, *options, "--out", model, "--json", "-").json
    assert card["mitigation"]["applied"] == ["median", "length"]
    assert card["metrics"]["auc"] > 0.8

    here = eh.Moderator.load(model)
    red, blue = (here.moderate("people are here", tmp_path / f"{n}.png") for n in ("tie", "dog"))
    assert red.score > blue.score
    command = [sys.executable, "-m", "evenhand", "moderate", model, "people are here"]
    there = subprocess.check_output([*command, "--image", tmp_path / "tie.png"])
    assert json.loads(there)["score"] == pytest.approx(red.score)

    with pytest.raises(eh.MissingDependencyError, match="Install evenhand-sample"):
        eh.Moderator.load(model, registry=eh.Registry(installed=False))
    with pytest.raises(eh.MissingDependencyError, match=r"evenhand-sample .* allow-list"):
        eh.Moderator.load(model, registry=eh.Registry(allow=[]))


def test_compare_takes_them_in_unasked(cli, table):
    result = cli(
        "compare", table, *PARTS, "--image", "image", "--resamples", 20, "--json", "-"
    ).json
    aucs = {method["name"]: method["auc"] for method in result["methods"]}
    assert min(aucs["median"], aucs["length"]) > 0.8


def test_median_debiases_real_vectors(cli, shared, tmp_path):
    source, out = shared / "data" / "vectors" / "gnews_merged.bin", tmp_path / "out.bin"
    assert cli("vectors", "debias", source, "--method", "median", "--out", out).code == 0

    def lean(vectors):
        jobs = np.array(
            [vectors[job] for job in ("nurse", "engineer", "receptionist", "architect")]
        )
        she, he = (vectors[word] / np.linalg.norm(vectors[word]) for word in ("she", "he"))
        return np.abs(jobs @ (she - he) / np.linalg.norm(jobs, axis=1)).mean()

    assert lean(eh.read_vectors(out)) < lean(eh.read_vectors(source)) / 3


def test_length_takes_out_what_length_adds():
    random = np.random.default_rng(0)
    sizes, labels = random.integers(3, 60, 600), random.random(600) < 0.4
    scores = 1 / (1 + np.exp(4 - 3 * labels - np.log1p(sizes)))
    data = eh.Dataset([f"post{at}" + " word" * (n - 1) for at, n in enumerate(sizes)], labels)
    fixed = eh.mitigate(scores, data, "length").score(data.texts, scores=scores)
    assert fixed[~labels].std() < scores[~labels].std() / 3
    assert fixed[labels].min() > fixed[~labels].max()


def test_spelling_keeps_a_misspelling_close():
    encoder = eh.Registry().create("encoder", "spelling")
    word, misspelt, other = encoder.encode(["worthless", "worthlesss", "wonderful"])
    assert word @ misspelt > 0.7 > 0.3 > word @ other
