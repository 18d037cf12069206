"""An encoder plugin behind one batched and checked call."""

import copy
from collections.abc import Sequence
from contextlib import nullcontext

import numpy as np

from evenhand.errors import InputError, PluginError
from evenhand.images.locks import ProcessLock
from evenhand.models.file import array
from evenhand.models.threads import threaded
from evenhand.plugins.encoders import Vectors, checked_vectors
from evenhand.plugins.mitigations import State
from evenhand.plugins.options import parse_spec
from evenhand.plugins.registry import Registry, blamed_on
from evenhand.progress import Progress, silent

BATCH = 128
_PROBES = ("She said that the people here are not all bad.", "you stupid idiot")


class Encoding:
    """With `remember`, as in training, each text is encoded once however often it is asked for."""

    def __init__(
        self, spec: str, registry: Registry, *, remember: bool = False, progress: Progress = silent
    ) -> None:
        self.name = parse_spec(spec)[0]
        self._encoder = registry.create("encoder", spec)
        self._who = f"The encoder {self.name!r}"
        if not callable(getattr(self._encoder, "encode", None)):
            raise PluginError(f"{self._who} has no encode(texts) method.")
        self.spec: str = getattr(self._encoder, "spec", spec)
        self.semantic: bool = getattr(self._encoder, "semantic", True)
        self._shared = getattr(self._encoder, "thread_safe", False)
        self._lock, self._progress = ProcessLock(), progress
        self._known: dict[str, Vectors] | None = {} if remember else None
        self._probes = self._encode(_PROBES, None)
        self.dims: int = self._probes.shape[1]

    def _encode(self, texts: Sequence[str], dims: int | None) -> Vectors:
        with nullcontext() if self._shared else self._lock(), blamed_on(self._who):
            return checked_vectors(self._encoder.encode(list(texts)), len(texts), self._who, dims)

    def __call__(self, texts: Sequence[str]) -> Vectors:
        known = {} if self._known is None else self._known
        # In order of length, so that a batch needs little padding.
        new = sorted(dict.fromkeys(text for text in texts if text not in known), key=len)
        batches = [new[at : at + BATCH] for at in range(0, len(new), BATCH)]
        run = threaded if self._shared else map
        results = run(lambda batch: self._encode(batch, self.dims), batches)
        for done, (batch, vectors) in enumerate(zip(batches, results, strict=True)):
            known.update(zip(batch, vectors, strict=True))
            self._progress("Encoding", done * BATCH + len(batch), len(new))
        return np.array([known[text] for text in texts], np.float32).reshape(-1, self.dims)

    def forgetful(self) -> "Encoding":
        """The same encoder, without what training made it remember."""
        other = copy.copy(self)
        other._known, other._progress = None, silent
        return other

    def state(self) -> State:
        return {"spec": self.spec, "probes": self._probes}

    @classmethod
    def restored(cls, state: State, registry: Registry, spec: str | None) -> "Encoding":
        """The encoder that a model was trained with. `spec` says where it is now."""
        then = array(state, "probes", len(_PROBES), None)
        encoding = cls(spec or state["spec"], registry)
        now = encoding._probes
        if now.shape != then.shape or np.linalg.norm(now - then) > 0.02 * np.linalg.norm(then):
            raise InputError(
                f"The encoder {encoding.spec!r} gives other vectors than the one that the model "
                "was trained with. Name that one with --encoder or encoder=."
            )
        return encoding
