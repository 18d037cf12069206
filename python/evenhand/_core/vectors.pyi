"""Matrices are C-contiguous. A fault in the data is a ValueError that gives the row."""

from pathlib import Path
from typing import Literal, Self, final

import numpy as np
from numpy.typing import NDArray

__all__ = ["Reader", "Writer", "count_splits", "project", "unit_dots", "unit_sums"]

@final
class Reader:
    def __new__(cls, path: Path, limit: int | None, replace_invalid: bool) -> Self: ...
    @property
    def format(self) -> Literal["binary", "text", "glove"]: ...
    @property
    def dims(self) -> int: ...
    @property
    def pending(self) -> int: ...
    @property
    def finished(self) -> bool: ...
    def expected_rows(self, file_size: int) -> int: ...
    def read(self, out: NDArray[np.float32]) -> list[str]: ...

@final
class Writer:
    def __new__(cls, path: Path, format: str, gzip: bool, shape: tuple[int, int]) -> Self: ...
    def write(self, words: list[str], rows: NDArray[np.float32]) -> None: ...
    def finish(self) -> None: ...

def project(
    source: NDArray[np.float32] | None,
    out: NDArray[np.float32],
    basis: NDArray[np.float32],
    readout: NDArray[np.float32],
    offsets: NDArray[np.float32],
) -> None:
    """Project `source` into `out`, or `out` in place."""

def unit_sums(sets: list[NDArray[np.float32]], dims: int) -> NDArray[np.float64]:
    """Sets by dimensions, flattened."""

def unit_dots(rows: NDArray[np.float32], directions: NDArray[np.float32]) -> NDArray[np.float32]:
    """Rows by directions, flattened."""

def count_splits(
    scores: NDArray[np.float64], size: int, draws: int | None, seed: int
) -> tuple[int, int, int]:
    """Splits tried, as great as the observed one, and as far from zero. No `draws` means all."""
