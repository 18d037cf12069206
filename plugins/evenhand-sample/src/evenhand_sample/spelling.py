"""An encoder under which words that are spelled alike lie close together."""

import zlib
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from evenhand import InputError


class Spelling:
    """Hashes each run of three and of four letters to one of `dims` places, with a sign."""

    thread_safe = True

    def __init__(self, dims: int = 512) -> None:
        if not 8 <= dims <= 8192:
            raise InputError("spelling's dims must be from 8 to 8192.")
        self.dims = dims

    def encode(self, texts: Sequence[str]) -> NDArray[np.float32]:
        vectors = np.zeros((len(texts), self.dims), np.float32)
        for vector, text in zip(vectors, texts, strict=True):
            padded = f" {' '.join(text.casefold().split())} "
            runs = {padded[at : at + n] for n in (3, 4) for at in range(len(padded) - n + 1)}
            # Not hash(), which differs between processes, and so would spoil a saved model.
            codes = np.array([zlib.crc32(run.encode()) for run in runs], np.int64)
            np.add.at(vector, codes // 2 % self.dims, codes % 2 * 2 - 1)
            vector /= np.linalg.norm(vector) or 1
        return vectors
