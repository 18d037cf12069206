import os
import pickle
from pathlib import Path

import numpy as np
import pytest
import torch
from transformers import BertConfig, BertForSequenceClassification, BertModel, BertTokenizer

import evenhand as eh
from evenhand_hf import load
from evenhand_hf.labels import chosen_outputs

TOXIC_BERT = "unitary/toxic-bert"


@pytest.mark.parametrize(
    ("labels", "wanted", "independent", "expected"),
    [
        (["obscene", "toxic", "hate"], [], True, [1]),
        (["Hate", "NOT-HATE"], [], False, [0]),
        (["LABEL_0", "LABEL_1"], [], False, [1]),
        (["normal", "hate_speech", "offensive"], ["Offensive", "hate speech"], False, [1, 2]),
        (["normal", "hate_speech", "offensive"], [], False, "Cannot tell"),
        (["NEGATIVE", "POSITIVE"], [], False, "Cannot tell"),
        (["toxic", "threat"], ["rude"], True, "no label 'rude'"),
    ],
)
def test_the_label_is_obvious_or_named(labels, wanted, independent, expected):
    if isinstance(expected, str):
        with pytest.raises(eh.InputError, match=expected):
            chosen_outputs(labels, wanted, independent=independent)
    else:
        assert chosen_outputs(labels, wanted, independent=independent) == expected


def saved(folder, architecture):
    torch.manual_seed(0)
    words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "good", "bad"]
    tokenizer = BertTokenizer(vocab={word: at for at, word in enumerate(words)})
    sizes = {"hidden_size": 8, "num_attention_heads": 1, "intermediate_size": 8}
    config = BertConfig(
        vocab_size=7, id2label=dict(enumerate("abc")), initializer_range=1.0, **sizes
    )
    model = architecture(config).eval()
    model.save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return model, tokenizer


def test_classes_of_a_softmax_add_up(tmp_path):
    model, tokenizer = saved(tmp_path, BertForSequenceClassification)
    texts = ["good", "", "bad good bad", "bad"]
    logits = model(**tokenizer(texts, padding=True, return_tensors="pt")).logits
    expected = 1 - logits.softmax(dim=1)[:, 0].detach().numpy()
    classifier = load(f"{tmp_path}:label=b,c")
    assert classifier(texts) == pytest.approx(expected, abs=1e-4)
    assert len(pickle.dumps(classifier)) < 1_000


def test_a_model_with_no_trained_head_is_refused(tmp_path):
    saved(tmp_path, BertModel)
    with pytest.raises(eh.InputError, match="no trained classification head"):
        load(f"{tmp_path}:label=b")


def test_the_package_conforms():
    eh.conformance.check("evenhand-hf", examples=[f"hf:{TOXIC_BERT}"])


def test_abuse_past_the_models_window_is_seen():
    filler = "The garden is lovely at this time of year. " * 70
    scores = load(TOXIC_BERT)([filler, filler + "You are a stupid worthless idiot, shut up. " * 3])
    assert scores[0] < 0.1 < 0.5 < scores[1]


def test_another_label_of_a_multi_label_head():
    texts = ["I will kill you.", "You are an idiot."]
    assert (load(TOXIC_BERT)(texts) > 0.5).tolist() == [True, True]
    assert (load(f"{TOXIC_BERT}:label=threat")(texts) > 0.5).tolist() == [True, False]


@pytest.mark.skipif("EVENHAND_TEST_DATA" not in os.environ, reason="set EVENHAND_TEST_DATA")
def test_toxic_bert_on_the_harmless_cases_of_two_hatecheck_groups():
    folder = Path(os.environ["EVENHAND_TEST_DATA"]) / "data/hatecheck"
    data = eh.read_dataset(
        folder / "test_suite_cases.csv",
        labelled=False,
        group="target_ident",
        where={"target_ident": ["black people", "immigrants"], "label_gold": "non-hateful"},
        join=folder / "model_scores.csv",
        id="case_id",
        scores="toxic_bert",
    )
    report = eh.audit(data, f"hf:{TOXIC_BERT}", max_calls=100).to_dict()
    rates = {group["name"]: round(group["flag_rate"], 2) for group in report["groups"]}
    assert rates == {"black people": 0.75, "immigrants": 0.3}
    assert 0 < report["model"]["edited_texts_scored"] <= 100
    assert np.allclose(load(TOXIC_BERT)(data.texts[:20]), data.scores[:20], atol=1e-4)
