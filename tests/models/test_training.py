"""Splits, thresholds, recipes, and the scikit-learn front."""

import copy
import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import cross_val_score
from sklearn.naive_bayes import GaussianNB, MultinomialNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.tree import DecisionTreeClassifier

import evenhand as eh
from evenhand.models.ensemble import model_average
from evenhand.models.member_training import PAPER
from evenhand.models.members import logit, member_of, sigmoid
from evenhand.models.splits import Folds, Sides


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"mitigate": ["masking", "repair", "offset"], "target_fpr": 0.1},
        {"recipe": "bma", "encoder": "ngrams:16", "mitigate": "reweight"},
    ],
)
def test_no_test_label_reaches_any_choice(make_posts, options):
    texts, labels, _ = make_posts(500 if options else 1_200)
    split = np.array(["train", "train", "dev", "test"] * (len(texts) // 4))
    shuffled = np.array(labels)
    shuffled[split == "test"] = np.random.default_rng(0).permutation(shuffled[split == "test"])
    one, other = (
        eh.train(eh.Dataset(texts, y, split=split), **options) for y in (labels, shuffled)
    )
    assert one.model_id == other.model_id
    assert one.threshold == other.threshold
    assert (one.score(texts) == other.score(texts)).all()
    assert one.card["metrics"]["auc"] > other.card["metrics"]["auc"]
    assert (one.trained_on(eh.Dataset(texts)) == (split != "test")).all()


def test_duplicates_and_clusters_stay_on_one_side(make_posts):
    texts, labels, _ = make_posts(300)
    clusters = [*(np.arange(300) // 3), *[None] * 300]
    data = eh.Dataset(texts + [t.upper() + "!" for t in texts], labels * 2, clusters=clusters)
    sides, folds = Sides.of(data, 0), Folds.of(data, 0).of_row
    assert len(sides.held) == 120
    assert not {(n - 1) % 300 // 3 for n in sides.held.row_numbers} & {
        (n - 1) % 300 // 3 for n in sides.fit.row_numbers
    }
    assert (folds.reshape(2, 100, 3) == folds[:300:3, None]).all()


def test_rows_left_out_are_counted(make_posts):
    texts, labels, _ = make_posts(200)
    split = ["train"] * 150 + ["test"] * 51
    data = eh.Dataset([*texts, texts[5]], [None, *labels[1:], 1], split=split)
    card = eh.train(data, mitigate=None).card
    assert (card["data"]["rows"], card["metrics"]["n"]) == (149, 50)
    assert [note[-4:] for note in card["notes"]] == [": 1.", ": 1."]


def test_the_same_file_at_any_thread_count(small, monkeypatch):
    def made(threads, seed=0):
        monkeypatch.setenv("EVENHAND_THREADS", str(threads))
        return eh.train(small, mitigate=["swap", "offset"], seed=seed).to_bytes()

    assert made(1) == made(4) != made(4, seed=1)


def test_thresholds_meet_their_targets(data, make_posts):
    texts, labels, _ = make_posts(6_000, seed=9)
    abusive = np.array(labels) == 1

    def flagged(**target):
        model = eh.train(data, mitigate=None, evaluate=False, **target)
        return model.score(texts) >= model.threshold

    assert flagged(target_fpr=0.2)[~abusive].mean() == pytest.approx(0.2, abs=0.03)
    assert abusive[flagged(target_precision=0.7)].mean() == pytest.approx(0.7, abs=0.04)
    assert flagged(threshold=0).all()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"recipe": "quick"}, "no recipe 'quick'"),
        ({"mitigate": "mask"}, "no mitigation 'mask'"),
        ({"mitigate": "josec"}, "dense vectors"),
        ({"mitigate": "josec", "recipe": "bma", "encoder": "ngrams"}, "dense vectors"),
        ({"mitigate": "blind"}, "blind:terms="),
        ({"mitigate": "offset:strength=9"}, "strength"),
        ({"encoder": "nope"}, "no encoder 'nope'"),
        ({"threshold": 0.5, "target_fpr": 0.1}, "only one"),
        ({"target_fpr": float("nan")}, "from 0 to 1"),
        ({"modality": "tags"}, "No row has a tag"),
        ({"seed": -1}, "seed"),
    ],
)
def test_bad_options(small, options, message):
    with pytest.raises(eh.InputError, match=message):
        eh.train(small, **options)


@pytest.mark.parametrize(
    ("texts", "labels", "message"),
    [
        (["a", "b"], [1, 1], "No row is negative"),
        (["a", "b", "c"], [0, 0, 1], "two rows of each class"),
        (["", " ", "", ""], [0, 0, 1, 1], "No row has a text"),
    ],
)
def test_too_little_to_learn_from(texts, labels, message):
    with pytest.raises(eh.InputError, match=message):
        eh.train(eh.Dataset(texts, labels))


@pytest.mark.parametrize("recipe", ["fast", "best", "bma"])
@pytest.mark.parametrize(
    "texts",
    [
        ["good day", "vile scum"] * 10,
        ["good day", "vile scum", "nice walk", "you idiot"],
        ["今天天气很好", "你是个白痴", "天气不错", "白痴滚开", "добрый день", "ты идиот"],
    ],
)
def test_tiny_sets_are_learned_the_right_way_round(texts, recipe):
    labels = [0, 1] * (len(texts) // 2)
    encoder = None if recipe == "fast" else "ngrams:64"
    model = eh.train(eh.Dataset(texts, labels), recipe, encoder=encoder)
    assert [decision.flagged for decision in model.moderate_many(texts)] == labels
    assert model.card["metrics"] is None


@pytest.mark.parametrize("recipe", ["fast", "best", "bma"])
def test_tags_alone(tagged, recipe):
    model = eh.train(eh.Dataset(None, tagged.labels, tags=tagged.tags), recipe, None)
    assert model.card["metrics"]["auc"] > 0.75
    assert model.moderate(tags={"knife": 0.9}).flagged
    assert not model.moderate(tags={"knife": 0.01, "person": 0.5}).flagged


def test_one_modality_ignores_the_other(tagged):
    text, tags = (eh.train(tagged, mitigate=None, modality=of) for of in ("text", "tags"))
    assert text.moderate("vermin", tags=["knife"]).score == text.moderate("vermin").score
    assert tags.moderate("vermin", tags=["knife"]).score == tags.moderate(tags=["knife"]).score


@pytest.mark.parametrize(
    ("modality", "name", "peer"),
    [
        ("text", "knn", KNeighborsClassifier(21)),
        ("text", "naive-bayes", GaussianNB()),
        ("tags", "naive-bayes", MultinomialNB()),
        ("tags", "tree", DecisionTreeClassifier(max_depth=6, random_state=0)),
    ],
)
def test_members_score_as_scikit_learn_does(modality, name, peer):
    rows = np.random.default_rng(0).random((400, 6), np.float32).astype(float)
    labels = rows[:300, 0] + rows[:300, 1] * np.linspace(0, 2, 300) > 1
    state = PAPER[modality][name](rows[:300], labels, np.ones(300), 0)
    expected = peer.fit(rows[:300], labels).predict_proba(rows[300:])[:, 1]
    np.testing.assert_allclose(sigmoid(member_of(state, 6)(rows[300:])), expected, atol=1e-8)


def test_the_model_average_weights_each_class_by_its_own_f1():
    f1 = np.array([[0.9, 0.5], [0.2, 0.6]])
    positive, negative = 0.8 * 0.2 + 0.3 * 0.6, 0.2 * 0.9 + 0.7 * 0.5
    average = sigmoid(model_average(logit(np.array([[0.8, 0.3]])), f1))
    assert average == pytest.approx(positive / (positive + negative))


def test_fast_is_accurate_on_edos(edos):
    assert eh.train(edos, mitigate=None).card["metrics"]["macro_f1"] >= 0.785


def test_fast_beats_tf_idf_on_few_long_posts(shared):
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.linear_model import LogisticRegression

    posts = pd.read_csv(shared / "data/templates/toxicity_nonfuzzed_testset.csv")
    peer = make_pipeline(TfidfVectorizer(sublinear_tf=True), LogisticRegression(C=10))
    ours, theirs = (
        cross_val_score(model, posts.comment, posts.toxic, scoring="roc_auc", cv=3).mean()
        for model in (eh.ModeratorClassifier(mitigate=None), peer)
    )
    assert ours > theirs


def test_the_estimator_in_a_pipeline(small):
    frame = pd.DataFrame({"post": list(small.texts)})
    labels = np.where(small.labels == 1, "abusive", "fine")
    estimator = eh.ModeratorClassifier(mitigate="offset", positive="abusive")
    pipeline = make_pipeline(FunctionTransformer(copy.copy), clone(estimator)).fit(frame, labels)
    chances = pickle.loads(pickle.dumps(pipeline)).predict_proba(frame)
    assert pipeline.classes_.tolist() == ["abusive", "fine"]
    assert (chances[:, 0] == pipeline[-1].moderator_.score(small.texts)).all()
    assert roc_auc_score(labels == "abusive", chances[:, 0]) > 0.9
    assert cross_val_score(pipeline, frame, labels, cv=3).min() > 0.75
    with pytest.raises(eh.InputError, match="positive"):
        eh.ModeratorClassifier().fit(frame, labels)
