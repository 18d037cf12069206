import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from scipy import stats
from sklearn.metrics import f1_score, roc_auc_score

import evenhand as eh
from evenhand.metrics.rates import q_values

ROW = st.tuples(st.booleans(), st.integers(0, 8), st.sets(st.sampled_from("abc")))


@given(st.lists(ROW, min_size=2, max_size=40))
def test_metrics_equal_scikit_learns(rows):
    y, score = np.array([row[0] for row in rows]), np.array([row[1] / 8 for row in rows])
    assume(0 < y.sum() < len(y))
    result = eh.metrics.group_metrics(
        y_true=y, y_score=score, groups=[r[2] for r in rows], n_boot=0
    )
    assert result.overall["auc"] == pytest.approx(roc_auc_score(y, score))
    assert result.overall["macro_f1"] == pytest.approx(f1_score(y, score >= 0.5, average="macro"))
    for group in result.groups:
        inside = np.array([group["name"] in row[2] for row in rows])
        subsets = {"subgroup_auc": inside, "bpsn_auc": inside != y, "bnsp_auc": inside == y}
        for name, used in subsets.items():
            if len(set(y[used])) == 2:
                assert group[name] == pytest.approx(roc_auc_score(y[used], score[used]))
            else:
                assert group[name] is None
                assert group[f"{name}_reason"]


def fair(seed, rows=1_200):
    random = np.random.default_rng(seed)
    y = random.random(rows) < 0.4
    score = stats.norm.cdf(random.normal(y - 0.5))
    return {"y_true": y, "y_score": score, "groups": random.choice(list("abcdef"), rows)}


def test_intervals_cover_the_truth_and_luck_is_rarely_called_bias():
    results = [eh.metrics.group_metrics(**fair(seed), n_boot=200) for seed in range(150)]
    truths = {"subgroup_auc": stats.norm.cdf(0.5**0.5), "fpr": stats.norm.cdf(-0.5)}
    for name, truth in truths.items():
        ends = np.array([group[f"{name}_interval"] for r in results for group in r.groups])
        assert 0.92 < np.mean((ends[:, 0] <= truth) & (truth <= ends[:, 1])) < 0.98
    assert np.mean([r.overall["chance_p"] <= 0.05 for r in results]) < 0.1
    assert abs(np.mean([r.overall["excess"] for r in results])) < 0.03


def test_copies_within_a_cluster_do_not_narrow_the_intervals():
    once = fair(0)
    copies = {name: np.repeat(column, 5) for name, column in once.items()}
    results = (
        eh.metrics.group_metrics(**once),
        eh.metrics.group_metrics(**copies, clusters=np.repeat(np.arange(1_200), 5)),
    )
    for name in ("auc_interval", "fpr_interval"):
        assert results[1].overall[name] == pytest.approx(results[0].overall[name], abs=1e-9)


def test_a_group_with_one_class_is_null_and_left_out_visibly():
    columns = fair(0)
    columns["groups"][np.flatnonzero(columns["y_true"])[:40]] = "z"
    result = eh.metrics.group_metrics(**columns)
    last = result.groups[-1]
    assert (last["name"], last["fpr"], last["fpr_reason"]) == ("z", None, "no negative rows")
    assert (result.overall["groups_counted"], result.overall["groups_left_out"]) == (6, 1)
    gaps = [abs(group["fnr"] - result.overall["fnr"]) for group in result.groups[:-1]]
    assert result.overall["fned"] == pytest.approx(sum(gaps))


def test_an_intersection_shows_what_its_groups_hide():
    random = np.random.default_rng(0)
    first, second, y = random.random((3, 4_000)) < 0.5
    score = np.where(y | ((first == second) & (random.random(4_000) < 0.5)), 0.9, 0.1)
    groups = {"x": np.where(first, "a", "b"), "y": np.where(second, "c", "d")}
    report = eh.audit(eh.Dataset([""] * 4_000, y, groups=groups, scores=score)).to_dict()
    found = {finding["name"] for finding in report["findings"] if finding["kind"] == "intersection"}
    assert found == {"a & c", "b & d"}
    assert all(abs(group["fpr"] - 0.25) < 0.05 for group in report["groups"])


def test_q_values_equal_scipys():
    p = np.random.default_rng(0).random(50) ** 3
    assert q_values(p) == pytest.approx(stats.false_discovery_control(p))


def test_results_do_not_depend_on_the_thread_count(monkeypatch):
    data = eh.read_dataset("examples/posts.csv", scores="score").take(np.arange(30_000) % 1_200)
    reports = []
    for threads in "137":
        monkeypatch.setenv("EVENHAND_THREADS", threads)
        reports.append(eh.audit(data, n_boot=50).to_json())
    assert len(set(reports)) == 1
