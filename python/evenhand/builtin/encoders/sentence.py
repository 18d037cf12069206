"""A sentence encoder on ONNX Runtime, from the Hugging Face hub or a folder."""

import json
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from evenhand._core import model as core
from evenhand.errors import InputError, require
from evenhand.images.runtime import onnx_session
from evenhand.plugins.encoders import Vectors, unit_rows

DEFAULT_MODEL = "Xenova/all-MiniLM-L6-v2"
_GRAPHS = ("onnx/model.onnx", "model.onnx")
_PIECES = 256


class SentenceEncoder:
    """`model` is a hub name or a folder, with `tokenizer.json` and an ONNX `file`.

    `pooling` is mean, cls or max. Nothing is cut from a long text: its pieces are pooled together.
    """

    thread_safe = True

    def __init__(
        self,
        model: str = DEFAULT_MODEL,
        file: str | None = None,
        pooling: str = "mean",
        revision: str | None = None,
    ) -> None:
        if pooling not in ("mean", "cls", "max"):
            raise InputError("The sentence encoder's pooling is mean, cls or max.")
        model = str(Path(model).resolve()) if Path(model).is_dir() else model
        options = {"model": model, "file": file, "pooling": pooling, "revision": revision}
        self.spec = "sentence:" + ",".join(f"{k}={v}" for k, v in options.items() if v)
        self._pooling = pooling
        settings = json.loads(_found(model, ["tokenizer.json"], revision).read_bytes())
        tokenizer = require("tokenizers", extra="onnx").Tokenizer.from_str(
            json.dumps(settings | {"padding": None, "truncation": None})
        )
        # From version 1, a tokenizer is compiled before it is used.
        self._tokenizer = tokenizer.compile() if hasattr(tokenizer, "compile") else tokenizer
        self._frame: list[int] = list(self._tokenizer.encode("").ids)
        self._session = onnx_session(_found(model, [file] if file else _GRAPHS, revision))
        self._inputs = [node.name for node in self._session.get_inputs()]

    def encode(self, texts: Sequence[str]) -> Vectors:
        # Pieces of one length run together, so there is no padding to compute or to leak.
        by_length: dict[int, list[tuple[int, list[int]]]] = defaultdict(list)
        for row, text in enumerate(texts):
            ids = list(self._tokenizer.encode(plain(text), add_special_tokens=False).ids)
            for start in range(0, max(len(ids), 1), _PIECES):
                piece = [*self._frame[:-1], *ids[start : start + _PIECES], *self._frame[-1:]]
                by_length[len(piece)].append((row, piece))
        states: list[list[Any]] = [[] for _ in texts]
        for length, pieces in sorted(by_length.items()):
            size = 1_024 // length + 1
            for start in range(0, len(pieces), size):
                rows, batch = zip(*pieces[start : start + size], strict=True)
                for row, hidden in zip(rows, self._run(np.array(batch, np.int64)), strict=True):
                    states[row].append(np.atleast_2d(hidden))
        return unit_rows([self._pooled(pieces) for pieces in states])

    def _run(self, ids: Any) -> Any:
        feed = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": 0 * ids}
        return self._session.run(None, {name: feed[name] for name in self._inputs})[0]

    def _pooled(self, pieces: list[Any]) -> Any:
        states = np.vstack([piece[:1] for piece in pieces] if self._pooling == "cls" else pieces)
        return states.max(axis=0) if self._pooling == "max" else states.mean(axis=0)


def plain(text: str) -> str:
    """The text with each disguised word in its plain spelling."""
    if text.isascii() and "&" not in text:
        return text
    parts, at = [], 0
    for term, (start, end) in core.tokens(text):
        written = text[start:end]
        parts += [text[at:start], written if written.lower() == term else term]
        at = end
    return "".join([*parts, text[at:]])


def _found(model: str, names: Sequence[str], revision: str | None) -> Path:
    """The first of these files that the folder, the local cache or the hub has."""
    if Path(model).is_dir():
        for name in names:
            if (file := Path(model, name)).is_file():
                return file
        raise InputError(f"{model} has no {' or '.join(names)}.")
    hub, failure = require("huggingface_hub", extra="onnx"), None
    for offline in (True, False):
        for name in names:
            try:
                return Path(
                    hub.hf_hub_download(model, name, revision=revision, local_files_only=offline)
                )
            except (OSError, ValueError) as error:
                failure = error
    raise InputError(
        f"{model!r} is not a folder, and {' or '.join(names)} could not be fetched for it from the "
        f"Hugging Face hub ({type(failure).__name__}). Give a folder: sentence:DIR."
    ) from failure
