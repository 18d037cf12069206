from collections.abc import Sequence
from typing import Any, Self, TypeAlias, final

import numpy as np
from numpy.typing import NDArray

__all__ = [
    "Phrases",
    "csv_rows",
    "is_utf8",
    "pack",
    "term_index",
    "tokenize",
    "without_terms",
]

_Packed: TypeAlias = tuple[NDArray[np.int64], NDArray[np.uint8]]
_Texts: TypeAlias = list[str] | _Packed
_Rows: TypeAlias = tuple[NDArray[np.int64], NDArray[np.uint32]]

def tokenize(text: str) -> list[str]: ...
def pack(texts: list[Any]) -> _Packed | None: ...
def term_index(texts: _Texts) -> tuple[_Packed, NDArray[np.int64], _Rows]: ...
def without_terms(texts: _Texts, terms: Sequence[Sequence[str]]) -> list[str]: ...
def csv_rows(block: bytes, delimiter: int) -> tuple[int, int, bool, int | None, int | None]: ...
def is_utf8(block: bytes, end: int) -> bool: ...

@final
class Phrases:
    def __new__(cls, phrases: Sequence[str]) -> Self: ...
    def find(self, text: str) -> list[tuple[int, int, int]]: ...
    def find_all(self, texts: _Texts) -> _Rows: ...
