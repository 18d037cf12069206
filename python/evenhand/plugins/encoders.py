"""What an encoder must do, and the check on what it returns."""

from collections.abc import Sequence
from typing import Any, Protocol, runtime_checkable

import numpy as np
from numpy.typing import ArrayLike, NDArray

from evenhand.errors import PluginError

Vectors = NDArray[np.float32]


@runtime_checkable
class Encoder(Protocol):
    """Turns texts into vectors. It learns nothing from the data, so each text is encoded once.

    Optional attributes:

    - `thread_safe = True`, to be called from all cores at once. Otherwise calls take turns.
    - `semantic = False` if directions in its space mean nothing, so that no subspace is sought.
    - `spec`, what a model file should record to build it again, if not what the user typed.
    """

    def encode(self, texts: Sequence[str], /) -> ArrayLike:
        """A row for each text, always of one length, that depends on that text alone."""


def checked_vectors(result: Any, count: int, who: str, dims: int | None = None) -> Vectors:
    """`count` finite rows, or an error that begins with `who`."""
    try:
        with np.errstate(over="ignore"):
            vectors = np.ascontiguousarray(result, np.float32)
    except (TypeError, ValueError):
        raise PluginError(f"{who} must return a dense array with a row for each text.") from None
    if vectors.ndim != 2 or vectors.shape != (count, dims or vectors.shape[1] or 1):
        raise PluginError(
            f"{who} returned an array of shape {vectors.shape} for {count:,} texts; it must return "
            f"a row{f' of {dims:,} numbers' if dims else ''} for each."
        )
    if not np.isfinite(vectors).all():
        raise PluginError(f"{who} returned NaN or an infinity.")
    return vectors


def float64_unit_rows(rows: ArrayLike) -> NDArray[np.float64]:
    """Each row at length 1. A row of zeros stays so."""
    matrix = np.asarray(rows, np.float64)
    lengths = np.sqrt((matrix**2).sum(axis=1, keepdims=True))
    return matrix / np.maximum(lengths, 1e-300)  # type: ignore[no-any-return]


def unit_rows(rows: ArrayLike) -> Vectors:
    """Each row at length 1, in the precision of an encoder's vectors."""
    return float64_unit_rows(rows).astype(np.float32)
