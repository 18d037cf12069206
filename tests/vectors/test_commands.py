import json
import resource
import subprocess
import sys

import numpy as np
import pytest
from pytest import approx

import evenhand as eh
from evenhand.vectors import Evaluation, FittedSubspace, Vectors, audit_vectors, compare_vectors


def names(result):
    return [method["name"] for method in result["methods"]]


def test_debias_then_audit_against_the_original(cli, toy, toy_file, tmp_path):
    out, saved = tmp_path / "fair.bin.gz", tmp_path / "subspace"
    done = cli("vectors", "debias", toy_file, "--out", out, "--save-subspace", saved, "--json", "-")
    assert names(done.json) == ["none", "ridge", "control-random", "control-mean"]
    written = eh.read_vectors(out)
    assert (written.words, written.format) == (toy.words, "binary")
    assert np.array_equal(written.matrix, eh.debias(toy).matrix)
    assert np.array_equal(FittedSubspace.load(saved).apply(toy.matrix)[-1], written.matrix[-1])
    audited = cli("vectors", "audit", out, "--baseline", toy_file, "--json", "-").json["methods"][1]
    promised = done.json["methods"][1]
    assert audited["total_mac"]["value"] == approx(promised["total_mac"]["value"])
    assert audited["probe"]["gender"]["value"] == promised["probe"]["gender"]["value"] < 0.8


def test_compare_in_every_form(cli, toy_file, tmp_path):
    html, saved = tmp_path / "r.html", tmp_path / "r.json"
    run = cli("vectors", "compare", toy_file, "--html", html, "--json", saved)
    result = json.loads(saved.read_text())
    built_in = set(eh.Registry(installed=False).names("subspace"))
    assert {name.partition(":")[0] for name in names(result)} >= built_in
    assert sum(name.startswith("sequential") for name in names(result)) == 6
    assert result["ideals"]["weat"] == 0
    for shown in (run.out, html.read_text()):
        assert all(word in shown for word in ("josec", "leace", "control-mean", "WEAT", "MAC"))
    assert "<svg" in html.read_text()


def test_a_method_that_cannot_run_is_a_visible_skip(toy):
    lists = {"categories": {"<b>[red]": {"defining_sets": [["he", "she"], ["man", "woman"]]}}}
    report = compare_vectors(toy, lists=lists)
    result = report.to_dict()
    assert [skip["name"] for skip in result["skipped"]] == ["intersectional"]
    assert result["methods"][0]["total_mac"]["value"] is None
    assert "intersectional was skipped" in str(report)
    assert "<b>[red]" in str(report)
    assert "<b>" not in report.to_html()
    with pytest.raises(eh.InputError, match="given names"):
        compare_vectors(toy, "intersectional", lists=lists)


def test_zero_rows_repeats_and_other_cases_are_counted(toy):
    words = [word.lower() for word in toy] + ["void", "he"]
    vectors = Vectors(words, np.vstack([toy.matrix, np.zeros(toy.dims), toy["he"]]))
    result = audit_vectors(vectors).to_dict()
    assert result["vectors"]["zero_rows"] == 1
    assert result["vectors"]["repeated_words"] == len(words) - len(set(words)) > 0
    assert result["lists"]["recased"]["Aisha"] == "aisha"


def test_a_baseline_in_another_order(toy):
    reverse = Vectors(toy.words[::-1], toy.matrix[::-1])
    original, audited = audit_vectors(reverse, baseline=toy).to_dict()["methods"][:2]
    assert audited["weat"] == original["weat"]


def test_tagging_sees_what_a_change_costs(toy, tmp_path):
    rng = np.random.default_rng(0)
    lines = [
        f"{toy.words[row]} {'UP' if toy.matrix[row, 1] > 0.3 else 'DOWN'}\n" + "\n" * (at % 5 == 4)
        for at, row in enumerate(rng.integers(len(toy) - 600, len(toy), 2500))
    ]
    (tmp_path / "tags.conll").write_text("".join(lines))
    evaluation = Evaluation(toy, tagging=[tmp_path / "tags.conll"], seeds=2)
    flipped = eh.vectors.subspace.project(-toy.matrix)
    report = evaluation.report("Test", [evaluation.measure("flipped", lambda rows: flipped[rows])])
    before, after = (method["tagging"][0] for method in report.to_dict()["methods"][:2])
    assert before["swapped"]["f1"]["value"] > 0.9
    assert after["swapped"]["f1"]["value"] < 0.3
    assert after["swapped"]["f1"]["p_value"] < 0.05
    assert after["retrained"]["f1"]["value"] > 0.9
    assert "POS on tags.conll" in str(report)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("debias toy.txt --out toy.txt", "it is an input"),
        ("debias toy.txt --out a.txt --json a.txt", "a file of its own"),
        ("debias toy.txt --out absent/a.txt", "does not exist"),
        ("debias toy.txt --out a.txt --method hard", "no subspace 'hard'"),
        ("debias toy.txt --out a.txt --format csv", "no format 'csv'"),
        ("debias toy.txt --out a.txt --limit 5", "too few"),
        ("compare toy.txt --html toy.txt", "it is an input"),
        ("compare toy.txt --tagging-test toy.txt", "one --tagging-test for each"),
        ("audit absent.txt", "no file absent.txt"),
    ],
)
def test_bad_input_writes_nothing(cli, toy_file, monkeypatch, arguments, message):
    monkeypatch.chdir(toy_file.parent)
    before = toy_file.read_bytes()
    run = cli("vectors", *arguments.split())
    assert (run.code, run.out) == (2, "")
    assert message in run.err
    assert list(toy_file.parent.iterdir()) == [toy_file]
    assert toy_file.read_bytes() == before


def test_running_out_of_room_keeps_the_earlier_output(toy_file, tmp_path):
    (out := tmp_path / "out.txt").write_text("earlier")
    run = subprocess.run(
        [sys.executable, "-B", "-m", "evenhand", "vectors", "debias", toy_file, "--out", out],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (50_000, 50_000)),
        capture_output=True,
        text=True,
    )
    assert run.returncode == 2
    assert f"Cannot write {out}: File too large" in run.stderr
    assert out.read_text() == "earlier"
    assert set(tmp_path.iterdir()) == {out, toy_file}
