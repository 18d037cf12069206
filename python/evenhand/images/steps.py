"""The two steps of reading an image: which plugin does each, and how it is called."""

import os
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from typing import Any, Literal

from PIL.Image import Image

from evenhand.errors import PluginError
from evenhand.images.locks import ProcessLock
from evenhand.plugins.images import checked_tags, checked_texts
from evenhand.plugins.options import parse_spec
from evenhand.plugins.registry import BUILT_IN, Registry, blamed_on

StepKind = Literal["ocr", "tagger"]

OFF = "none"
MOST_ACCURATE_FIRST = {"ocr": ("rapidocr", "tesseract"), "tagger": ("detr",)}

_CALLS: dict[StepKind, tuple[str, Callable[[Any, int, str], list[Any]]]] = {
    "ocr": ("read", checked_texts),
    "tagger": ("tag", checked_tags),
}


def resolve(kind: StepKind, spec: str | None, registry: Registry) -> str:
    """The spec with `auto` replaced by a name. A name that is not installed is an error."""
    if spec is None or spec.lower() == OFF:
        return OFF
    if spec != "auto":
        registry.entry(kind, parse_spec(spec)[0])
        return spec
    known = [name for name in MOST_ACCURATE_FIRST[kind] if name in registry.names(kind)]
    # The built-in tagger has no model of its own, so it is never chosen.
    others = sorted(e.name for e in registry.entries if e.kind == kind and e.package != BUILT_IN)
    return [*known, *others, OFF][0]


class Step:
    """One plugin, built when it is first needed."""

    def __init__(self, kind: StepKind, spec: str, registry: Registry) -> None:
        self.kind, self.spec, self._registry = kind, spec, registry
        self._who = f"The {'OCR engine' if kind == 'ocr' else kind} {parse_spec(spec)[0]!r}"
        self._method, self._check = _CALLS[kind]
        self._lock = ProcessLock()
        # A forked child builds its own: an inherited one may wait for threads that are gone.
        self._engines: dict[int, Any] = {}

    def engine(self) -> Any:
        process = os.getpid()
        if process not in self._engines:
            with self._lock():
                if process not in self._engines:
                    engine = self._registry.create(self.kind, self.spec)
                    if not callable(getattr(engine, self._method, None)):
                        raise PluginError(f"{self._who} has no {self._method}(images) method.")
                    self._engines[process] = engine
        return self._engines[process]

    @property
    def cache_key(self) -> str | None:
        """What the results depend on besides the image, if the plugin says."""
        key = getattr(self.engine(), "cache_key", None)
        return None if key is None else f"{self.kind} {self.spec} {key}"

    def run(self, frames: Sequence[Image]) -> list[Any]:
        """One checked result for each frame."""
        engine = self.engine()
        turn = nullcontext() if getattr(engine, "thread_safe", False) else self._lock()
        # Copies, so that a plugin that scales them in place does not harm the next step.
        with turn, blamed_on(self._who):
            return self.checked(getattr(engine, self._method)([f.copy() for f in frames]), frames)

    def checked(self, results: Any, frames: Sequence[object]) -> list[Any]:
        return self._check(results, len(frames), self._who)
