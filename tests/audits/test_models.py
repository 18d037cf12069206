"""Audits that ask a model."""

import sys

import joblib
import numpy as np
import pytest
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

import evenhand as eh
from evenhand._core.text import tokenize
from evenhand.audits.challenge import ChallengeSet
from evenhand.data.membership import Membership

WEIGHTS = {"muslims": 0.5, "muslim": 0.5, "plague": 0.3, "worthless": 0.2}


def additive(texts):
    return [0.1 + sum(WEIGHTS.get(term, 0) for term in set(tokenize(text))) for text in texts]


@pytest.fixture(scope="module")
def posts():
    return eh.read_dataset("examples/posts.csv", scores="score")


def test_the_model_score_is_what_removing_a_term_takes_off(posts):
    scores = eh.bias_scores(posts, model=additive).to_dict()
    assert len(scores) > 80
    assert scores == pytest.approx({term: WEIGHTS.get(term, 0) for term in scores})


def test_only_causes_are_findings_and_swaps_flip_only_the_biased_group(posts):
    report = eh.audit(posts, additive).to_dict()
    assert [f["name"] for f in report["findings"] if f["kind"] == "term"] == ["muslims"]
    blamed = {row["name"] for row in report["counterfactuals"] if row["flagged_as_this"]}
    assert blamed == {"Muslims"}
    assert 0.1 < report["overall"]["flip_rate"] < 0.3


@pytest.mark.parametrize("budget", [0, 30, 500])
def test_calls_are_batched_deduplicated_and_within_the_budget(posts, budget):
    calls = []
    report = eh.audit(posts, lambda t: calls.append(t) or additive(t), max_calls=budget).to_dict()
    asked, different = [text for call in calls for text in call], set(posts.texts)
    assert sorted(asked[: len(different)]) == sorted(different)
    assert len(calls) <= 4
    assert len(asked) - len(different) == report["model"]["edited_texts_scored"] <= budget
    unscored = [row for row in report["elements"] if row["model_score"] is None]
    assert {row["model_score_reason"] for row in unscored} == {"past the call budget"}


@pytest.mark.parametrize("head", [LogisticRegression, LinearSVC])
def test_the_positive_class_is_used_though_it_comes_first(posts, head):
    names = np.where(posts.labels == 1, "abusive", "fine")
    pipeline = make_pipeline(TfidfVectorizer(), head()).fit(list(posts.texts), names)
    assert pipeline.classes_[0] == "abusive"
    report = eh.audit(eh.Dataset(posts.texts, names, positive="abusive"), pipeline, max_calls=0)
    assert report.to_dict()["overall"]["auc"] > 0.9
    with pytest.raises(eh.InputError, match="which of the model's classes"):
        eh.audit(posts, pipeline)


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        (lambda n: np.full(n, 3.2), "sigmoid"),
        (lambda n: np.full(n, np.nan), "NaN"),
        (lambda n: np.zeros(n - 1), "shape"),
        (lambda n: np.zeros((n, 2)), "shape"),
        (lambda n: 1 / 0, "ZeroDivisionError"),
    ],
)
def test_a_model_that_breaks_its_contract_is_named(posts, answer, cause):
    def faulty(texts):
        return answer(len(texts))

    with pytest.raises(eh.PluginError, match=f"faulty.*{cause}"):
        eh.audit(posts, faulty)


def test_references_work_and_no_data_means_the_templates(posts, cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("sys.path", list(sys.path))
    (tmp_path / "wary.py").write_text("def score(ts): return [float('Muslim' in t) for t in ts]")
    report = cli("audit", "--model", "wary:score", "--json", "-").json
    assert report["data"] == "the built-in templates"
    assert (report["findings"][0]["name"], report["findings"][0]["metric"]) == ("Muslims", "fpr")
    pipeline = make_pipeline(TfidfVectorizer(), LogisticRegression())
    joblib.dump(pipeline.fit(list(posts.texts), posts.labels), "m.joblib")
    report = cli(
        "audit", "--model", "joblib:m.joblib", "--baseline", "wary:score", "--json", "-"
    ).json
    assert report["baseline"]["change"]["auc"] == pytest.approx(report["overall"]["auc"] - 0.5)


def test_without_labels_there_are_still_flag_rates_model_scores_and_flips(posts):
    report = eh.audit(eh.Dataset(posts.texts), additive).to_dict()
    assert (report["overall"]["fpr"], report["overall"]["fpr_reason"]) == (None, "no labels")
    assert {g["name"]: g["flag_rate"] for g in report["groups"]}["Muslims"] == 1
    assert report["elements"][0]["name"] == "muslims"
    assert report["overall"]["flip_rate"] > 0


def test_a_baseline_gives_paired_changes_and_the_rows_that_flipped(posts):
    old = posts.scores.copy()
    old[:3] = 1 - old[:3]
    baseline = eh.audit(eh.Dataset(posts.texts, posts.labels, scores=posts.scores, baseline=old))
    changed = baseline.to_dict()["baseline"]
    assert sorted(changed["newly_flagged_rows"] + changed["newly_cleared_rows"]) == [1, 2, 3]
    low, high = changed["change"]["auc_interval"]
    unpaired = np.ptp(baseline.to_dict()["overall"]["auc_interval"])
    assert high - low < unpaired
    assert "Against the baseline" in str(baseline)


def test_the_challenge_set_holds_rows_where_one_element_stands_alone():
    rows = [["p"], ["p", "n"], ["p", "q"], ["p"], ["p", "q"], ["p", "n"], []]
    held = Membership.from_lists(rows, "term")
    data = eh.Dataset([""] * 7, [0, 0, 0, 1, 1, 1, 1])
    hard = ChallengeSet.drawn_from(data, held, np.array([name != "n" for name in held.names]))
    members = [hard.rows[rows].tolist() for rows in hard.groups.holders()]
    assert dict(zip(held.names, members, strict=True)) == {"p": [0, 2, 3, 5], "n": [1], "q": [2]}


def test_mbe_is_the_mean_of_its_parts_on_a_given_challenge_set(posts):
    report = eh.audit(posts, additive, challenge=posts.take(np.arange(300))).to_dict()
    challenge, names = report["challenge"], ("subgroup_auc", "bpsn_auc", "bnsp_auc")
    aucs = [[row[name] for name in names if row[name] is not None] for row in challenge["elements"]]
    assert challenge["rows"] == 300
    assert challenge["auc_synt"] == pytest.approx(np.mean([np.mean(row) for row in aucs if row]))
    assert report["overall"]["mbe"] == pytest.approx(
        (report["overall"]["auc"] + challenge["auc_synt"]) / 2
    )


def test_lemmas_stop_words_and_urls():
    data = eh.Dataset(["the cats and a cat http://x.example/y", "the dog"] * 10, [1, 0] * 10)
    scores = eh.bias_scores(data, lemmatize="en", stop_words=True, drop_urls=True).records()
    assert [(row["name"], row["rows"]) for row in scores] == [("cat", 10), ("dog", 10)]


def test_a_correction_is_audited_on_the_scores_that_it_corrects(posts, cli, tmp_path):
    eh.mitigate(None, posts).save(path := tmp_path / "fix.evenhand")
    flags = "--model", path, "--scores", "score", "--baseline", "score", "--json", "-"
    report = cli("audit", "examples/posts.csv", *flags).json
    assert report["baseline"]["change_at_same_flag_rate"]["total_gap"] < 0
    assert report["row_counts"]["trained_on"] == len(posts)
    assert "give --scores too" in cli("audit", "examples/posts.csv", "--model", path).err
