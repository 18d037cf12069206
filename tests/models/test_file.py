"""The model file: it opens with the same scores, or with a clear error."""

import json
import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import evenhand as eh
from evenhand.models import file

SAVED = Path(__file__).with_name("format1")


@pytest.fixture(scope="module")
def bma(tagged):
    return eh.train(tagged.take(np.arange(60)), "bma", "masking", encoder="ngrams:16")


@pytest.mark.parametrize("name", ["fast", "best", "bma", "correction"])
def test_files_of_format_1_keep_their_scores(name):
    """These files are never made again: they stand for the ones that users hold."""
    cases = json.loads((SAVED / "scores.json").read_text("utf-8"))
    model = eh.Moderator.load(SAVED / f"{name}.evenhand")
    given = cases["given"] if model.needs_scores else None
    scores = model.score(cases["texts"], tags=cases["tags"], scores=given)
    np.testing.assert_allclose(scores, cases[name], rtol=0, atol=1e-6)


@pytest.mark.parametrize("recipe", ["fast", "best", "bma"])
def test_scores_are_identical_from_training_to_audit(edos, recipe, tmp_path):
    train, test = edos.take(np.arange(500)), edos.take(np.arange(500, 600))
    encoder = None if recipe == "fast" else "ngrams:64"
    model = eh.train(train, recipe, "offset", encoder=encoder)
    model.save(path := tmp_path / "m.evenhand")
    expected, texts = model.score(test.texts).tolist(), list(test.texts)
    script = (
        "import sys, json, evenhand as eh; m = eh.Moderator.load(sys.argv[1]);"
        "print([m.moderate(text).score for text in json.load(sys.stdin)])"
    )
    printed = subprocess.check_output(
        [sys.executable, "-c", script, path], input=json.dumps(texts).encode()
    )
    assert json.loads(printed) == expected
    scored = eh.Dataset(texts, test.labels, scores=expected)
    options = {"n_boot": 10, "max_calls": 0, "threshold": model.threshold}
    of_file, of_scores = eh.audit(test, str(path), **options), eh.audit(scored, **options)
    for metric in ("auc", "fpr", "fnr"):
        assert of_file.to_dict()["overall"][metric] == of_scores.to_dict()["overall"][metric]


def test_the_card_says_how_the_model_was_made(model, data):
    card = eh.Moderator.from_bytes(model.to_bytes()).card
    assert card == model.card
    assert (card["recipe"], card["mitigation"]["applied"]) == ("fast", ["offset"])
    assert (card["data"]["rows"], card["threshold"]) == (len(data), model.threshold)
    low, high = card["metrics"]["auc_interval"]
    assert 0.8 < low < card["metrics"]["auc"] < high
    assert b"vermin" not in model.to_bytes()


@given(st.data())
def test_any_cut_or_changed_byte_is_noticed(bma, drawn):
    content = bytearray(bma.to_bytes())
    at = drawn.draw(st.integers(0, len(content) - 1))
    if drawn.draw(st.booleans()):
        del content[at:]
    else:
        content[at] ^= drawn.draw(st.sampled_from([1, 2, 64, 128]))
    with pytest.raises(eh.InputError, match=r"damaged|not an Evenhand model|has format"):
        eh.Moderator.from_bytes(bytes(content))


def _member(state, kind):
    return next(m for m in state["pipeline"]["classifier"]["members"] if m["kind"] == kind)


@pytest.mark.parametrize(
    "edit",
    [
        lambda s: _member(s, "tree")["children"].put(0, 10**6),
        lambda s: _member(s, "tree")["children"].put(0, 0),
        lambda s: _member(s, "tree")["features"].put(0, 10**6),
        lambda s: _member(s, "linear")["weights"].put(0, np.nan),
        lambda s: _member(s, "linear").update(weights=np.zeros(3)),
        lambda s: _member(s, "linear").update(kind="os.system"),
        lambda s: _member(s, "neighbours").update(count=10**9),
        lambda s: _member(s, "gaussian")["variances"].put(0, 0),
        lambda s: s["pipeline"]["windows"].update(window=0),
        lambda s: s["pipeline"]["steps"][0].update(state={}),
        lambda s: s.update(threshold="high"),
        lambda s: s.update(threshold=7),
        lambda s: s.pop("pipeline"),
        lambda s: s.pop("card"),
    ],
)
def test_an_edited_model_with_a_right_checksum_is_refused(bma, edit):
    edit(state := file.unpack(bma.to_bytes(), ""))
    with pytest.raises(eh.InputError, match="damaged"):
        eh.Moderator.from_bytes(file.pack(state))


@pytest.mark.parametrize(
    "edit",
    [
        lambda p: p["classifier"]["words"]["weights"].put(0, np.inf),
        lambda p: p["classifier"]["pairs"].update(weights=np.zeros(1, np.float32)),
        lambda p: p["classifier"]["head"].update(long=2**40),
        lambda p: p["classifier"]["head"].update(window=-1),
        lambda p: p["steps"][0]["state"]["group_of_term"].put(0, 10**6),
        lambda p: p["steps"][0]["state"].update(limits=[1, -1]),
    ],
)
def test_the_kernel_checks_its_tables(model, edit):
    edit((state := file.unpack(model.to_bytes(), ""))["pipeline"])
    with pytest.raises(eh.InputError, match="damaged"):
        eh.Moderator.from_bytes(file.pack(state))


@pytest.mark.parametrize("content", [b"", b"text,label\n", pickle.dumps({"a": 1})])
def test_other_files_are_named_as_such(tmp_path, content):
    (tmp_path / "m").write_bytes(content)
    with pytest.raises(eh.InputError, match="not an Evenhand model"):
        eh.Moderator.load(tmp_path / "m")


def test_a_later_format_asks_for_an_upgrade(model):
    later = model.to_bytes().replace(b'format_version\\": 1', b'format_version\\": 2', 1)
    with pytest.raises(eh.InputError, match=r"format 2.*Upgrade"):
        eh.Moderator.from_bytes(later)


def test_an_encoder_that_moved_or_changed(small, word_vectors, tmp_path):
    vectors = eh.read_vectors(word_vectors.removeprefix("vectors:"))
    vectors.save(first := tmp_path / "first.bin")
    model = eh.train(small, mitigate=None, encoder=f"vectors:{first}")
    eh.vectors.Vectors(vectors.words, vectors.matrix[::-1]).save(first)
    with pytest.raises(eh.InputError, match="other vectors"):
        eh.Moderator.from_bytes(model.to_bytes())
    moved = eh.Moderator.from_bytes(model.to_bytes(), encoder=word_vectors)
    assert (moved.score(small.texts) == model.score(small.texts)).all()


def test_a_model_is_not_saved_over_its_data(table):
    with pytest.raises(eh.InputError, match="is an input"):
        eh.train(eh.read_dataset(table), mitigate=None, evaluate=False).save(table)
