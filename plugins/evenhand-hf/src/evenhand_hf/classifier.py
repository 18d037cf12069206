"""A Transformers sequence classifier as an Evenhand `Classifier`."""

import functools
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from transformers import AutoModelForSequenceClassification, AutoTokenizer

from evenhand import InputError
from evenhand_hf.labels import chosen_outputs

_BATCH_TOKENS = 2_048
_LONGEST_WINDOW = 512


class HubClassifier:
    """A text that is longer than the model's window gets the score of its worst window."""

    batch_size = 512
    call_budget = 6_000

    def __init__(self, name: str, labels: tuple[str, ...] = ()) -> None:
        self._reference = name, labels
        try:
            self._model, found = AutoModelForSequenceClassification.from_pretrained(
                name, trust_remote_code=False, output_loading_info=True, dtype=torch.float32
            )
            self._tokenizer = AutoTokenizer.from_pretrained(name, trust_remote_code=False)
        except (OSError, ValueError) as error:
            raise InputError(f"Cannot load the model {name!r}: {error}") from error
        if found["missing_keys"]:
            raise InputError(
                f"{name!r} has no trained classification head, so its scores would be random. "
                "Name a model that was fine-tuned to classify texts."
            )
        config = self._model.config
        names = [config.id2label[at] for at in range(config.num_labels)]
        self._independent = config.problem_type == "multi_label_classification" or len(names) == 1
        self._outputs = chosen_outputs(names, labels, independent=self._independent)
        # Some models keep two positions for themselves.
        positions = getattr(config, "max_position_embeddings", _LONGEST_WINDOW)
        known = self._tokenizer.model_max_length
        self._window = min(known if known <= positions else positions - 2, _LONGEST_WINDOW)
        self._model.eval()

    def __reduce__(self) -> tuple[Any, ...]:
        return loaded, self._reference

    def __call__(self, texts: Sequence[str], /) -> NDArray[np.float64]:
        scores = np.zeros(len(texts))
        if not len(texts):
            return scores
        windows = self._tokenizer(
            list(texts),
            truncation=True,
            max_length=self._window,
            stride=self._window // 8,
            return_overflowing_tokens=True,
        )
        owners = np.array(windows.pop("overflow_to_sample_mapping"))
        for batch in _equal_lengths([len(ids) for ids in windows["input_ids"]]):
            inputs = {
                key: torch.tensor([rows[at] for at in batch]) for key, rows in windows.items()
            }
            with torch.inference_mode():
                logits = self._model(**inputs).logits.double()
            if self._independent:
                chances = logits[:, self._outputs].sigmoid().amax(dim=1)
            else:
                chances = logits.softmax(dim=1)[:, self._outputs].sum(dim=1).clamp(max=1)
            np.maximum.at(scores, owners[batch], chances.numpy())
        return scores


def _equal_lengths(lengths: Sequence[int]) -> Iterator[list[int]]:
    """Batches of windows of one length, so that no time goes on padding."""
    by_length: dict[int, list[int]] = {}
    for at, length in enumerate(lengths):
        by_length.setdefault(length, []).append(at)
    for length, places in by_length.items():
        size = max(_BATCH_TOKENS // max(length, 1), 1)
        yield from (places[start : start + size] for start in range(0, len(places), size))


@functools.lru_cache(maxsize=2)
def loaded(name: str, labels: tuple[str, ...]) -> HubClassifier:
    return HubClassifier(name, labels)
