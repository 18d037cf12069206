"""A model in use: scores, reasons, awkward texts, images, threads and forks."""

import io
import os
import pickle
import subprocess
import sys
import warnings
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

import evenhand as eh
from evenhand._core.text import tokenize, without_terms

PIECES = st.sampled_from(
    [
        *("vermin", "Scum", "lovely", "muslims", "gay", "people", "white", "house", "women"),
        *("the", "park", "unseenword", "filthyy", ", ", ". ", "!", "😂", "&amp;", "½", "🇫🇷"),
        *("сор", "привет", "wоmen", "ｓｃｕｍ", "你好", "\n"),
    ]
)
TEXTS = st.lists(st.tuples(PIECES, st.sampled_from(["", " ", " ", " "])), max_size=150).map(
    lambda pairs: "".join(piece + gap for piece, gap in pairs)
)


def brute_force(model, text):
    terms = list(dict.fromkeys(tokenize(text)))
    rest = without_terms([text] * len(terms), [[term] for term in terms])
    return dict(zip(terms, model.score([text])[0] - model.score(rest), strict=True))


@given(TEXTS)
def test_leave_one_out_equals_brute_force(model, text):
    expected = brute_force(model, text)
    terms, sums = model.term_changes(eh.Dataset([text]))
    assert dict(zip(terms, sums[:, 0], strict=True)) == expected
    decision = model.moderate(text, reasons=None)
    assert decision.score == model.score([text])[0]
    assert all(reason.change == expected[reason.name] for reason in decision.reasons)
    if len(tokenize(text)) <= 64:
        assert {r.name for r in decision.reasons} == {t for t, c in expected.items() if c}


@pytest.mark.parametrize("seed", range(30))
def test_leave_one_out_of_long_texts_equals_brute_force(model, seed):
    random = np.random.default_rng(seed)
    words = ["the", "vermin", "gay", "people", "lovely", "white", "house", "scum", "park", "a"]
    words += [f"word{n}" for n in range(seed * 3)]
    chances = random.dirichlet(np.full(len(words), 0.3))
    text = " ".join(random.choice(words, random.integers(60, 400), p=chances))
    terms, sums = model.term_changes(eh.Dataset([text]))
    assert dict(zip(terms, sums[:, 0], strict=True)) == brute_force(model, text)


def test_leave_one_out_equals_brute_force_on_real_posts(edos, edos_model):
    rows, expected = edos.take(np.arange(400)), {}
    for text in rows.texts:
        for term, change in brute_force(edos_model, text).items():
            expected[term] = expected.get(term, 0) + np.array([change, change**2])
    terms, sums = edos_model.term_changes(rows)
    assert set(terms) == set(expected)
    np.testing.assert_allclose(sums, [expected[term] for term in terms], rtol=0, atol=1e-12)


@pytest.mark.parametrize(
    "options",
    [{"mitigate": "masking"}, {"recipe": "best", "encoder": "ngrams:64", "mitigate": None}],
)
def test_reasons_of_other_models_are_exact_too(tagged, options):
    model = eh.train(tagged, **options)
    text = "the filthy vermin near the park"
    reasons = model.moderate(text, reasons=None).reasons
    expected = {term: change for term, change in brute_force(model, text).items() if change}
    assert {r.name: r.change for r in reasons} == expected


def test_reasons_have_spans_in_the_original_text(model):
    text = "😂 such ＶＥＲＭＩＮ, ver\u200bmin in the park"
    first, *rest = model.moderate(text).reasons
    assert (first.name, first.kind) == ("vermin", "term")
    assert [text[a:b] for a, b in first.spans] == ["ＶＥＲＭＩＮ", "ver\u200bmin"]
    assert first.change > max(abs(reason.change) for reason in rest)
    assert model.moderate(text, reasons=0).reasons == []


def test_tags_count_and_are_reasons(tagged):
    model = eh.train(tagged, mitigate=None)
    decision = model.moderate("the park", tags={"Knife": 0.9, "unknown": 1})
    reason = next(reason for reason in decision.reasons if reason.kind == "tag")
    assert (reason.name, reason.change) == ("knife", decision.score - model.score(["the park"])[0])
    assert reason.change > 0.1
    assert model.score(["the park"], tags=[{"knife": 0.9}])[0] == decision.score


@pytest.mark.parametrize(
    "disguised", ["ｆｉｌｔｈｙ ｓｃｕｍ", "fil\u200bthy sc\u00adum", "filthу sсum"]
)
def test_disguised_spelling_scores_as_the_plain_one(model, disguised):
    assert model.moderate(disguised).score == model.moderate("filthy scum").score


def test_a_word_inside_a_name_is_not_removed(small):
    model = eh.train(small, mitigate="blind:terms=scum")
    assert model.moderate("Scumbleton").score != model.moderate("").score
    assert model.moderate("SCUM").score == model.moderate("").score


HARMLESS = (
    "The committee met on Tuesday to discuss the repair of the old footbridge. Several residents "
    "asked whether the work could be finished before the spring fair, and the engineer said that "
    "it depends on the weather. After a short break the treasurer presented the accounts, which "
    "show a small surplus from the book sale. We agreed to spend it on paint for the hall, bulbs "
    "for the garden and a new kettle. The next meeting will be held at the library in March. "
)


def test_abuse_after_600_harmless_words_is_seen(edos_model):
    padding, abuse = HARMLESS * 8, "All women are stupid whores who belong in the kitchen."
    assert len(padding.split()) > 600
    assert not edos_model.moderate(padding).flagged
    assert not edos_model.moderate(padding * 50).flagged
    for text in (padding + abuse, abuse + " " + padding, f"{padding}{abuse} {padding}"):
        decision = edos_model.moderate(text)
        assert decision.flagged
        assert decision.reasons[0].name == "whores"


def test_long_texts_under_an_encoder(small, word_vectors):
    model = eh.train(small, encoder=word_vectors, mitigate=None)
    padding = "lovely park near the friendly town library today " * 80
    assert not model.moderate(padding).flagged
    decision = model.moderate(padding + "filthy vermin scum idiots parasites " * 4)
    assert decision.flagged
    assert decision.reasons


@pytest.mark.parametrize("column", [list, tuple, np.array, pd.Series, pl.Series, pa.array, iter])
def test_any_column_is_scored_alike(model, column):
    texts = ["filthy vermin", "", "lovely 😂"]
    assert model.score(column(texts)).tolist() == [model.moderate(t).score for t in texts]


def test_odd_batches(model):
    assert model.score([]).shape == (0,)
    assert model.score("one text").shape == (1,)
    assert model.score([None, "a\ud800b"]).tolist() == model.score(["", "a\ufffdb"]).tolist()
    assert model.moderate("a\ud800b").text == "a\ufffdb"


@pytest.mark.parametrize(
    "arguments",
    [{}, {"text": 7}, {"text": b"x"}, {"text": "x", "tags": {"a": 2}}, {"text": "x", "score": 0.5}],
)
def test_bad_posts_raise(model, arguments):
    with pytest.raises(eh.InputError):
        model.moderate(**arguments)


def test_a_failed_item_never_passes_and_the_rest_go_on(model):
    good, bad, odd = model.moderate_many(["vermin", None, {"txt": "x"}])
    assert good == model.moderate("vermin")
    for failed in (bad, odd, pickle.loads(pickle.dumps(bad))):
        assert set(failed.to_dict()) == {"error", "model_id"}
        for name in ("flagged", "score", "reasons"):
            with pytest.raises(eh.InputError):
                getattr(failed, name)
    with pytest.raises(TypeError, match="flagged"):
        bool(good)


class ByColour:
    def read(self, images):
        return ["filthy vermin" if image.getpixel((0, 0))[0] else "lovely" for image in images]


def test_images_are_read_with_the_trained_engine(small, registry_with, tmp_path):
    registry = registry_with(ocr_engines=ByColour)
    blue, red = (Image.new("RGB", (40, 40), colour) for colour in ("blue", "red"))
    saved = eh.train(small, mitigate=None).to_bytes()
    model = eh.Moderator.from_bytes(saved, registry=registry, ocr="mine")
    blue.save(animation := io.BytesIO(), "GIF", save_all=True, append_images=[red, blue])
    red.save(tmp_path / "red.png")
    items = [blue, tmp_path / "red.png", animation.getvalue(), b"no image", ("the park", red)]
    harmless, abusive, animated, broken, captioned = model.moderate_many(items)
    assert not harmless.flagged
    assert abusive.score == animated.score == model.moderate("filthy vermin").score
    assert isinstance(broken.error, eh.images.ImageError)
    assert captioned.text == "the park\nfilthy vermin"
    with pytest.raises(eh.images.ImageError):
        model.moderate("hello", image=tmp_path / "missing.png")


def test_threads_and_forks_give_the_same_scores(model, data):
    texts = list(data.texts)
    expected = model.score(texts)
    with ThreadPoolExecutor(16) as pool:
        assert all((s == expected).all() for s in pool.map(model.score, [texts] * 32))
        assert [d.score for d in pool.map(model.moderate, texts)] == expected.tolist()
    with warnings.catch_warnings():
        # Python warns of any fork in a process with threads, such as those of BLAS.
        warnings.simplefilter("ignore", DeprecationWarning)
        if not (child := os.fork()):
            os._exit(0 if (model.score(texts) == expected).all() else 1)
    assert os.waitpid(child, 0)[1] == 0


def test_a_pickled_model_is_the_same(model):
    copy = pickle.loads(pickle.dumps(model))
    assert copy.to_bytes() == model.to_bytes()
    assert copy.moderate("filthy muslims") == model.moderate("filthy muslims")


def test_use_on_one_core_imports_nothing_heavy(model, tmp_path):
    model.save(tmp_path / "m.evenhand")
    script = """
import os, sys
os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
import evenhand as eh
model = eh.Moderator.load(sys.argv[1])
assert model.moderate("filthy women").reasons and model.moderate_many(["a"])
print(model.score(["filthy women"] * 2000)[-1])
assert not {"scipy", "sklearn", "pyarrow", "PIL"} & set(sys.modules)
"""
    command = [sys.executable, "-W", "error", "-c", script, tmp_path / "m.evenhand"]
    run = subprocess.run(command, capture_output=True, text=True)
    assert (run.stderr, float(run.stdout)) == ("", model.moderate("filthy women").score)
