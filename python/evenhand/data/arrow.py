"""Arrow arrays to and from buffers.

pyarrow's own converters import pandas where it is installed, which takes longer than a small audit.
"""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from evenhand._core import text as core

Packed = tuple[NDArray[np.int64], NDArray[np.uint8]]
"""Texts as offsets and bytes, as the kernels take them."""


def from_packed(offsets: NDArray[np.int64], content: NDArray[np.uint8]) -> pa.Array:
    buffers = pa.py_buffer(offsets), pa.py_buffer(content)
    return pa.Array.from_buffers(pa.large_string(), len(offsets) - 1, [None, *buffers])


def packed(array: pa.Array) -> Packed:
    """Offsets from 0, and just the bytes that they span."""
    _, offsets, content = array.buffers()
    starts = np.frombuffer(offsets, np.int64, len(array) + 1, 8 * array.offset)
    spanned = np.frombuffer(content or b"", np.uint8)[starts[0] : starts[-1]]
    return starts - starts[0] if starts[0] else starts, spanned


def strings(values: list[str]) -> pa.Array:
    made = core.pack(values)
    return from_packed(*made) if made else pa.array(values, pa.large_string())


def string(value: str) -> pa.Scalar:
    return strings([value])[0]


def from_numpy(places: NDArray[np.integer[Any]]) -> pa.Array:
    buffer = pa.py_buffer(np.ascontiguousarray(places, np.int64))
    return pa.Array.from_buffers(pa.int64(), len(places), [None, buffer])


def mask(column: pa.Array) -> NDArray[np.bool]:
    """A column of booleans, for numpy."""
    return np.from_dlpack(column.cast(pa.uint8())).view(np.bool)


def is_blank(column: pa.Array) -> pa.Array:
    return pc.or_(pc.equal(column, string("")), pc.utf8_is_space(column))
