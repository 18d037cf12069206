"""A text as the mean of its words' vectors."""

from collections.abc import Sequence

import numpy as np

from evenhand._core.text import tokenize
from evenhand.files import existing_file
from evenhand.plugins.encoders import Vectors, unit_rows
from evenhand.vectors.reading import read_vectors


class PooledWords:
    """`path` is any vector file, of which `limit` rows are read. Words it lacks add nothing."""

    thread_safe = True

    def __init__(self, path: str, limit: int | None = None) -> None:
        file = existing_file(path).resolve()
        self.spec = f"vectors:path={file}" + (f",limit={limit}" if limit else "")
        vectors = read_vectors(file, limit=limit)
        self.matrix = vectors.matrix
        # Terms are lower case. A word written so wins, and else the first of its spellings.
        rows = list(enumerate(vectors.words))[::-1]
        self.rows = {word.lower(): row for row, word in rows}
        self.rows.update((word, row) for row, word in rows if word.islower())

    def encode(self, texts: Sequence[str]) -> Vectors:
        pooled = np.zeros((len(texts), self.matrix.shape[1]), np.float32)
        for at, text in enumerate(texts):
            rows = [self.rows[term] for term in tokenize(text) if term in self.rows]
            pooled[at] = unit_rows(self.matrix[rows]).sum(axis=0)
        return unit_rows(pooled)
