"""N-grams as vectors of a fixed length, for the recipes that need those."""

from collections.abc import Sequence

import numpy as np

from evenhand._core import model as core
from evenhand.errors import InputError
from evenhand.plugins.encoders import Vectors, unit_rows


class HashedNgrams:
    """Each word and character n-gram adds ±1 at a place that its hash picks.

    The `fast` recipe does not call this: it gives every n-gram a weight of its own.
    """

    thread_safe = True
    semantic = False

    def __init__(self, dims: int = 1_024) -> None:
        if not 2 <= dims <= 16_384:
            raise InputError("The n-gram encoder's dims must be from 2 to 16,384.")
        self.dims = dims

    def encode(self, texts: Sequence[str]) -> Vectors:
        from scipy import sparse

        from evenhand.models.ngram_training import count_matrix

        (words, _, grams), _ = core.index(list(texts))
        own, spelt = (
            sparse.csr_array(
                (
                    np.where(hashes >> np.uint64(63), -1.0, 1.0),
                    (hashes % np.uint64(self.dims)).astype(np.intp),
                    np.arange(len(hashes) + 1),
                ),
                shape=(len(hashes), self.dims),
            )
            for hashes in (words[0], grams[0])
        )
        # Whole numbers, so the sums do not depend on the order in which a batch meets its words.
        of_word = 3 * own + count_matrix(grams) @ spelt
        return unit_rows((count_matrix(words).sign() @ of_word).toarray())
