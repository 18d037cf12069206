from collections.abc import Sequence
from typing import Self, TypeAlias, final

import numpy as np
from numpy.typing import NDArray

__all__ = ["Phrases", "index_terms", "tokenize", "without_terms"]

_Texts: TypeAlias = list[str] | tuple[NDArray[np.int64], NDArray[np.uint8]]
_Rows: TypeAlias = tuple[NDArray[np.int64], NDArray[np.uint32]]

def tokenize(text: str) -> list[str]: ...
def index_terms(texts: _Texts) -> tuple[list[str], _Rows]: ...
def without_terms(texts: _Texts, terms: Sequence[Sequence[str]]) -> list[str]: ...

@final
class Phrases:
    def __new__(cls, phrases: Sequence[str]) -> Self: ...
    def find(self, text: str) -> list[tuple[int, int, int]]: ...
    def find_all(self, texts: _Texts) -> _Rows: ...
