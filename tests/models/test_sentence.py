"""The sentence encoder, on the real model from the hub."""

import shutil

import numpy as np
import pytest

import evenhand as eh

pytest.importorskip("tokenizers")
hub = pytest.importorskip("huggingface_hub")


@pytest.fixture(scope="module")
def encoder():
    try:
        return eh.Registry().create("encoder", "sentence")
    except eh.InputError as error:
        pytest.skip(str(error))


def test_meaning_and_disguise(encoder):
    texts = [
        "A man is eating food.",
        "Someone has a meal.",
        "Stocks fell.",
        "Ａ mаn is eat\u200bing food.",
    ]
    vectors = encoder.encode(texts)
    assert vectors[0] @ vectors[1] > 0.4 > vectors[0] @ vectors[2]
    assert (vectors[0] == vectors[3]).all()


def test_a_vector_depends_on_its_own_whole_text_alone(encoder):
    long = "word " * 700
    texts = ["red car", "blue sky", "", long, long + "and then a very different ending"]
    together = encoder.encode(texts)
    assert (together == np.vstack([encoder.encode([text]) for text in texts])).all()
    assert (together[3] != together[4]).any()


def test_from_a_folder(encoder, tmp_path):
    with pytest.raises(eh.InputError, match=r"tokenizer\.json"):
        eh.Registry().create("encoder", f"sentence:{tmp_path}")
    for name in ("tokenizer.json", "onnx/model.onnx"):
        cached = hub.hf_hub_download("Xenova/all-MiniLM-L6-v2", name, local_files_only=True)
        shutil.copy(cached, tmp_path)
    local = eh.Registry().create("encoder", f"sentence:{tmp_path}")
    assert (local.encode(["hello"]) == encoder.encode(["hello"])).all()


@pytest.mark.parametrize("recipe", ["best", "bma"])
def test_recipes_with_josec(encoder, edos, recipe):
    rows = edos.take(np.arange(150))
    model = eh.train(rows, recipe, "josec")
    loaded, texts = eh.Moderator.from_bytes(model.to_bytes()), rows.texts[:12]
    assert [loaded.moderate(text).score for text in texts] == model.score(texts).tolist()
    assert loaded.moderate("women are stupid").reasons
