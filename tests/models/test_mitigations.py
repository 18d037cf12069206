"""The built-in mitigations, outside ones, `mitigate` and `compare`."""

import json
import pickle

import numpy as np
import pytest

import evenhand as eh
from evenhand.models.trainer import Trainer
from evenhand.plugins.mitigations import Posts


@pytest.fixture(scope="module")
def comparison(make_posts):
    texts, labels, _ = make_posts(5_000)
    data = eh.Dataset(texts, labels, split=["train", "test"] * 2_500)
    return eh.compare(data, n_boot=100, registry=eh.Registry(installed=False))


def test_compare_shows_what_helps(comparison):
    none = comparison["none"]
    assert none["excess"] > 0.3
    for name in ("reweight", "swap", "offset", "auto"):
        assert comparison[name]["change"]["total_gap_interval"][1] < 0
    assert comparison["swap"]["change"]["flip_rate_interval"][1] < 0
    for method in comparison.methods[1:]:
        assert method["flag_rate"] == pytest.approx(none["flag_rate"], abs=0.002)
        assert method["groups_counted"] == none["groups_counted"]
        assert method["change"]["mbe"] == pytest.approx(method["mbe"] - none["mbe"])


def test_compare_shows_what_it_skipped(comparison):
    skipped = {skip["name"]: skip["reason"] for skip in comparison.skipped}
    assert "dense vectors" in skipped["josec"]
    assert "blind" in skipped
    assert "josec" in str(comparison)
    assert "Fairness against accuracy" in comparison.to_html()
    assert json.loads(comparison.to_json()) == comparison.to_dict()


def test_compare_gives_the_table_of_members(tagged):
    methods = ["masking:modality=text", "repair:modality=tags"]
    result = eh.compare(tagged, methods, recipe="bma", encoder="ngrams:16", n_boot=0)

    def aucs(method, modality):
        return {m["name"]: m["auc"] for m in result[method]["members"] if m["modality"] == modality}

    assert list(aucs("none", "text")) == ["svm", "knn", "naive-bayes", "tree", "mlp", "bma"]
    assert aucs("none", "both")["bma"] == pytest.approx(result["none"]["auc"])
    for method, kept, changed in zip(methods, ("tags", "text"), ("text", "tags"), strict=True):
        assert aucs(method, kept) == aucs("none", kept)
        assert aucs(method, changed) != aucs("none", changed)
    assert 0 < result["none"]["members"][3]["p_against_bma"] < 1


def test_auto_keeps_to_its_limits_and_says_why(data):
    mitigation = eh.train(data, evaluate=False).card["mitigation"]
    none, *others = mitigation["tried"]
    (chosen,) = (row for row in others if row["mitigations"] == mitigation["applied"])
    assert none["auc"] - chosen["auc"] <= 0.01
    assert none["guarded_recall"] - chosen["guarded_recall"] <= 0.02
    least = min(row["gap"] for row in others if row["allowed"])
    assert chosen["gap"] <= least + 0.02 * none["gap"] < 0.9 * none["gap"]
    assert "least FPED + FNED" in mitigation["why"]


def test_an_offset_is_fitted_where_the_threshold_lies():
    random = np.random.default_rng(0)
    labels, named = random.random((2, 20_000)) < [[0.5], [0.2]]
    scores = 1 / (1 + np.exp(1.5 - 3 * labels - 0.8 * named - random.normal(0, 1.7, 20_000)))
    texts = [f"post{at} {'muslims' * name}" for at, name in enumerate(named.tolist())]

    def gap(**target):
        fixed = eh.mitigate(scores, eh.Dataset(texts, labels), "offset", **target)
        after = fixed.score(texts, scores=scores)
        caught = after >= np.quantile(after[~labels], 0.99)
        return caught[labels & named].mean() - caught[labels & ~named].mean()

    assert abs(gap(target_fpr=0.01)) < 0.6 * gap()


def test_auto_does_nothing_without_groups():
    texts = [f"{word} number {n}" for n in range(40) for word in ("kind", "vile")]
    mitigation = eh.train(eh.Dataset(texts, [0, 1] * 40)).card["mitigation"]
    assert mitigation["applied"] == []
    assert "no group" in mitigation["why"]


@pytest.mark.parametrize("kind", ["term", "tag"])
def test_a_planted_shortcut_is_found_and_blinded(edos, kind):
    rows = edos.take(np.arange(5_000))
    planted = np.random.default_rng(0).random(len(rows)) < np.where(rows.labels == 1, 0.1, 0.005)

    def marked(where):
        if kind == "tag":
            return list(rows.texts), [["zipmeme"] * bool(mark) for mark in where]
        return [t + " zipmeme" * bool(m) for t, m in zip(rows.texts, where, strict=True)], None

    def scores(model, mark):
        texts, tags = marked([mark] * len(rows))
        return model.score(texts, tags=tags)

    texts, tags = marked(planted)
    data = eh.Dataset(texts, rows.labels, tags=tags)
    element = "zipmeme" if kind == "term" else "tag:zipmeme"
    naive = eh.train(data, mitigate=None, evaluate=False)
    assert element in list(eh.bias_scores(data, naive).to_dict())[:10]
    assert (scores(naive, True) - scores(naive, False)).mean() > 0.2
    blind = eh.train(data, mitigate=[f"blind:terms={element}", "offset"], evaluate=False)
    assert (scores(blind, True) == scores(blind, False)).all()


def test_blind_takes_phrases(small):
    model = eh.train(small, mitigate="blind:terms=www.zipmeme.com,town library")
    plain = model.score(["filthy road"])[0]
    assert model.score(["filthy WWW.zipmeme.com Town Library road"])[0] == plain
    assert model.score(["filthy town road"])[0] != plain


def test_masks_stand_for_terms_and_cannot_be_typed(data):
    model = eh.train(data, mitigate="masking", evaluate=False)
    vermin, scum, typed, words = model.score(["vermin", "scum", "[POS-MASK]", "pos mask"])
    assert vermin == scum > model.threshold > typed == words
    assert model.moderate("", tags=["TEXT:[POS-MASK]"]).score == model.moderate("").score


def test_row_mitigations(data):
    training = Trainer(data).training
    create = training.registry.create
    named = np.array(["muslims" in text for text in training.texts])
    weights = create("mitigation", "reweight").fit_rows(training).weights
    rate = np.average(training.labels[named], weights=weights[named])
    assert rate == pytest.approx(training.labels.mean(), abs=0.02)

    swapped = create("mitigation", "swap").fit_rows(training)
    assert len(swapped) > len(training)
    for at in range(len(training), len(swapped)):
        assert swapped.texts[at] != training.texts[swapped.origins[at]]
        assert swapped.labels[at] == training.labels[swapped.origins[at]]

    kept = create("mitigation", "repair").fit_rows(training).weights > 0
    assert kept[training.labels].mean() == pytest.approx(0.5, abs=0.01)
    assert kept[~training.labels].mean() == pytest.approx(0.5, abs=0.01)
    assert kept[named & ~training.labels].mean() > kept[named & training.labels].mean()


@pytest.mark.parametrize("method", ["josec:k=1", "ridge:penalty=1", "sequential", "leace"])
def test_subspaces_leave_the_vectors(small, word_vectors, method):
    trainer = Trainer(small, encoder=word_vectors)
    pipeline = trainer.pipeline(trainer.fit([method]))
    step = pipeline.steps[0].prepared.steps[-1]
    vectors = pipeline.vectors(trainer.training)
    before = pipeline.encoding(trainer.training.texts)
    readout = step.basis if step.readout is None else step.readout
    assert np.std(vectors @ readout.T) < 0.2 * np.std(before @ readout.T)
    model = eh.train(small, mitigate=method, encoder=word_vectors, evaluate=False)
    loaded = eh.Moderator.from_bytes(model.to_bytes())
    assert (loaded.score(small.texts) == pipeline.scores(small.texts, None)).all()


def test_a_correction_of_scores_alone(table, tmp_path):
    data = eh.read_dataset(table, scores="score")
    corrected = eh.mitigate(None, data)
    assert corrected.card["effect"]["after"]["change"]["total_gap"] < 0
    corrected.save(tmp_path / "c.evenhand")
    model = eh.Moderator.load(tmp_path / "c.evenhand")
    assert model.moderate("muslims came", score=0.6).score < 0.5
    assert model.moderate("the bus came", score=0.6).score == 0.6
    with pytest.raises(eh.InputError, match="corrects another"):
        model.moderate("muslims came")
    ladder = model.score(["muslims"] * 101, scores=np.linspace(0, 1, 101))
    assert (np.diff(ladder) > 0).all()


def test_piling_up_identity_terms_buys_nothing(table):
    model = eh.mitigate(eh.read_dataset(table, scores="score"), mitigate="offset")
    once, often = model.score(["muslims", "muslims " * 50], scores=[0.9, 0.9])
    everyone = " and ".join(entry.term for entry in eh.read_lexicon().phrases)
    assert once == often
    assert model.score([everyone], scores=[0.9])[0] > model.threshold


def biased(texts):
    return [0.1 + 0.4 * ("muslims" in t) + 0.45 * ("vermin" in t) + len(t) / 1e4 for t in texts]


def test_a_correction_of_a_classifier(data):
    model = eh.mitigate(biased, data, "offset")
    text = "muslims came"
    expected = model.moderate(text, score=biased([text])[0]).score
    assert model.moderate(text).score == expected != biased([text])[0]
    assert eh.Moderator.from_bytes(model.to_bytes()).needs_scores
    assert eh.Moderator.from_bytes(model.to_bytes(), model=biased).score([text]) == expected
    assert pickle.loads(pickle.dumps(eh.mitigate(biased(data.texts), data))).needs_scores
    with pytest.raises(eh.InputError, match="retrained"):
        eh.mitigate(biased, data, "swap")
    with pytest.raises(eh.InputError, match="0 to 1"):
        eh.mitigate(eh.Dataset(data.texts, data.labels, scores=data.labels * 100.0))


class Letters:
    asked = 0

    def encode(self, texts):
        Letters.asked += len(texts)
        if any("boom" in text for text in texts):
            raise RuntimeError("no")
        return [[text.count(letter) for letter in "abcdefghilmnoprstuvw"] for text in texts]


def test_an_encoder_is_asked_for_each_text_once(small, registry_with):
    Letters.asked, registry = 0, registry_with(encoders=Letters)
    model = eh.train(small, encoder="mine", mitigate=["reweight", "offset"], registry=registry)
    assert Letters.asked == len(set(small.texts)) + 2
    good, bad = model.moderate_many(["vermin", "boom"])
    assert good.score == model.score(["vermin"])[0]
    assert "encoder 'mine' failed" in str(bad.error)
    with pytest.raises(eh.MissingDependencyError, match=r"encoder 'mine'.*my_plugin"):
        eh.Moderator.from_bytes(model.to_bytes())


class EveryStage:
    def apply_inputs(self, state, posts):
        return Posts([text.replace("VERMIN!", "lovely") for text in posts.texts], posts.tags)

    def fit_rows(self, training):
        return training.plus(["zzz"], like=[training.labels.argmax()]).weighted(2)

    def fit_vectors(self, training, vectors, encode):
        return {"mean": vectors.mean(axis=0)}

    def apply_vectors(self, state, vectors):
        return (vectors - state["mean"])[:, 1:]

    def fit_scores(self, training, logits):
        return {"shift": np.median(logits)}

    def apply_scores(self, state, posts, logits):
        return logits - state["shift"]


def test_an_outside_mitigation_at_every_stage(small, registry_with, word_vectors):
    registry = registry_with(mitigations=EveryStage)
    model = eh.train(small, mitigate="mine", encoder=word_vectors, registry=registry)
    loaded = eh.Moderator.from_bytes(model.to_bytes(), registry=registry)
    assert loaded.moderate("VERMIN!").score == model.moderate("lovely").score
    assert np.median(loaded.score(small.texts)) == pytest.approx(0.5, abs=0.1)


@pytest.mark.parametrize(
    "methods",
    [
        {"apply_inputs": lambda self, state, posts: posts.texts},
        {"fit_rows": lambda self, training: training.weighted(-1)},
        {"fit_rows": lambda self, training: training.weighted(training.labels)},
        {"apply_scores": lambda self, state, posts, logits: logits[1:]},
        {"apply_scores": lambda self, state, posts, logits: logits * np.nan},
        {"apply_scores": lambda self, state, posts, logits: 1 / 0},
        {"fit_scores": lambda *_: {"a": object()}, "apply_scores": lambda *given: given[-1]},
        {},
    ],
)
def test_a_faulty_mitigation_is_named(small, registry_with, methods):
    registry = registry_with(mitigations=type("Faulty", (), methods))
    with pytest.raises(eh.PluginError, match="mitigation 'mine'"):
        eh.train(small, mitigate="mine", registry=registry)


@pytest.mark.parametrize("vectors", [[[1.0]], "no", [[np.nan], [1]], [1, 2], [[], []]])
def test_a_faulty_encoder_is_named(small, registry_with, vectors):
    registry = registry_with(encoders=type("Faulty", (), {"encode": lambda *_: vectors}))
    with pytest.raises(eh.PluginError, match="encoder 'mine'"):
        eh.train(small, encoder="mine", registry=registry)
