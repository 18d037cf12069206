from collections.abc import Sequence
from typing import Self, TypeAlias, final

import numpy as np
from numpy.typing import NDArray

from .text import Phrases, _Texts

__all__ = ["LENGTH_POWER", "Ngrams", "Offset", "fingerprints", "index", "tokens", "without_phrases"]

_Tags: TypeAlias = tuple[float, Sequence[tuple[str, float]]]
_Floats: TypeAlias = NDArray[np.float64]
_Held: TypeAlias = tuple[NDArray[np.uint64], NDArray[np.int64], NDArray[np.uint32]]
_Weights: TypeAlias = tuple[NDArray[np.uint64], NDArray[np.float32]]

LENGTH_POWER: float

def index(texts: _Texts) -> tuple[list[_Held], _Floats]: ...
def fingerprints(texts: _Texts) -> NDArray[np.uint64]: ...
def tokens(text: str) -> list[tuple[str, tuple[int, int]]]: ...
def without_phrases(texts: _Texts, phrases: Phrases) -> list[str]: ...

@final
class Offset:
    def __new__(
        cls,
        phrases: Sequence[str],
        terms: Sequence[tuple[int, float]],
        groups: Sequence[float],
        limits: tuple[float, float],
        pivot: float,
        reach: float,
    ) -> Self: ...
    def apply(self, texts: _Texts, logits: _Floats) -> _Floats: ...

@final
class Ngrams:
    def __new__(
        cls,
        tables: Sequence[_Weights],
        bias: float,
        slopes: Sequence[float],
        long: int,
        window: int,
        penalty: float,
    ) -> Self: ...
    def head_inputs(self, texts: _Texts) -> _Floats: ...
    def logits(self, texts: _Texts, extras: _Floats | None) -> _Floats: ...
    def scores(self, texts: _Texts, extras: _Floats | None, offset: Offset | None) -> _Floats: ...
    def explain(
        self, text: str, tags: _Tags, offset: Offset | None, most: int
    ) -> tuple[float, list[tuple[str, float, list[tuple[int, int]]]]]: ...
    def json_lines(
        self,
        texts: _Texts,
        rows: Sequence[int],
        tags: Sequence[_Tags],
        offset: Offset | None,
        format: tuple[float, str, int],
    ) -> bytes: ...
    def term_changes(
        self, texts: _Texts, extras: _Floats | None, offset: Offset | None
    ) -> tuple[list[str], _Floats] | None: ...
