"""Room for more arrays than fit in memory."""

import functools
import tempfile
import weakref
from collections.abc import Callable
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from evenhand.errors import InputError

IN_MEMORY_BYTES = 160 << 20

Shelved = Callable[[], NDArray[Any]]
"""Gives the array back. One from the disk takes memory only while it is in use."""


class Shelf:
    """Keeps the first arrays in memory, and the rest in a temporary file that has no name."""

    def __init__(self) -> None:
        self._held = 0

    def put(self, array: NDArray[Any]) -> Shelved:
        self._held += array.nbytes
        if self._held <= IN_MEMORY_BYTES or not array.size:
            return lambda: array
        try:
            start = self._file.seek(0, 2)
            self._file.write(array.data)
            self._file.write(bytes(-array.nbytes % 8))
            self._file.flush()
        except OSError as error:
            raise InputError(
                f"Cannot keep the texts in {tempfile.gettempdir()}: {error.strerror}. Set TMPDIR "
                "to a folder with twice the input's size free."
            ) from None
        return functools.partial(self._mapped, array.dtype, start, len(array))

    @functools.cached_property
    def _file(self) -> IO[bytes]:
        file = tempfile.TemporaryFile()  # noqa: SIM115
        weakref.finalize(self, file.raw.close)
        return file

    def _mapped(self, dtype: np.dtype[Any], start: int, count: int) -> NDArray[Any]:
        return np.asarray(np.memmap(self._file, dtype, "r", start, (count,)))
