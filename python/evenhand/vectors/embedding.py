"""Words and their vectors."""

import functools
import re
from collections.abc import Iterable, Iterator
from itertools import compress, count
from pathlib import Path
from typing import Any, Literal, Self, get_args

import numpy as np
from numpy.typing import ArrayLike, NDArray

from evenhand._core import vectors as core
from evenhand.errors import InputError, listing, require
from evenhand.files import StrPath, replacing
from evenhand.metrics.association import as_rows, faults_of
from evenhand.progress import Progress, silent

Format = Literal["binary", "text", "glove"]

_SUFFIXES: dict[str, Format] = {".bin": "binary", ".txt": "text", ".vec": "text", ".glove": "glove"}
_VALUES_PER_WRITE = 1 << 19


class Vectors:
    """A list of words and a float32 matrix with a row for each.

    A float32 matrix is used as it is, not copied. A word may be repeated: every row is kept, and
    looking the word up gives the first.
    """

    def __init__(self, words: Iterable[str], matrix: ArrayLike) -> None:
        self.words = list(words)
        self.matrix = as_rows(matrix, "The matrix")
        if len(self.words) != len(self.matrix):
            raise InputError(f"There are {len(self.words):,} words for {len(self.matrix):,} rows.")
        if not all(issubclass(kind, str) for kind in set(map(type, self.words))):
            raise InputError("Every word must be a string.")
        self.source: Path | None = None
        """The file that the vectors came from, which `save` will not replace."""
        self.format: Format | None = None
        """The format of that file."""

    @classmethod
    def from_gensim(cls, keyed_vectors: Any) -> Self:
        """Share the matrix of a gensim `KeyedVectors`."""
        # A file with repeated words leaves unused slots, whose key is None, at the end.
        size = len(keyed_vectors.key_to_index)
        words = keyed_vectors.index_to_key
        size = size if None in words[size:] else len(words)
        return cls(words[:size], keyed_vectors.vectors[:size])

    def to_gensim(self) -> Any:
        """A gensim `KeyedVectors` that shares the matrix."""
        keyed = require("gensim.models", extra="gensim").KeyedVectors(self.dims)
        keyed.index_to_key, keyed.key_to_index = list(self.words), dict(self._index)
        keyed.vectors, keyed.next_index = self.matrix, len(self)
        keyed.expandos["count"] = np.arange(len(self), 0, -1)
        return keyed

    @classmethod
    def like(cls, other: "Vectors", matrix: ArrayLike) -> Self:
        """The words and source of `other`, with this matrix. The words are not checked again."""
        vectors = cls.__new__(cls)
        vectors.words, vectors.matrix = other.words.copy(), as_rows(matrix, "The matrix")
        vectors.source, vectors.format = other.source, other.format
        if len(vectors.matrix) != len(other):
            raise InputError(f"The matrix must have {len(other):,} rows.")
        return vectors

    @property
    def dims(self) -> int:
        return int(self.matrix.shape[1])

    @functools.cached_property
    def _index(self) -> dict[str, int]:
        return dict(zip(reversed(self.words), range(len(self) - 1, -1, -1), strict=True))

    def __len__(self) -> int:
        return len(self.words)

    def __iter__(self) -> Iterator[str]:
        return iter(self.words)

    def __contains__(self, word: object) -> bool:
        return word in self._index

    def __getitem__(self, word: str) -> NDArray[np.float32]:
        return np.asarray(self.matrix[self._index[word]])

    def __repr__(self) -> str:
        return f"<Vectors: {len(self):,} words × {self.dims}>"

    def zero_rows(self) -> NDArray[np.intp]:
        return zero_rows(self.matrix)

    def find(self, words: Iterable[str]) -> dict[str, int]:
        """The row of each of these words that has a vector other than zero.

        A word is sought as it is written, then in lower case, Capitalised and in UPPER CASE.
        """
        spellings = {word: (word, word.lower(), word.capitalize(), word.upper()) for word in words}
        wanted = {spelling for four in spellings.values() for spelling in four}
        # One pass over the words costs a fraction of an index of them all.
        rows = np.fromiter(compress(count(), map(wanted.__contains__, self.words)), int)
        rows = rows[self.matrix[rows].any(axis=1)]
        present = {self.words[row]: row for row in rows[::-1].tolist()}
        return {
            word: present[found]
            for word, four in spellings.items()
            if (found := next(filter(present.__contains__, four), None)) is not None
        }

    def save(
        self,
        path: StrPath,
        format: Format | None = None,
        *,
        spaces: str | None = None,
        progress: Progress = silent,
    ) -> None:
        """Write a file that gensim reads. A name that ends in `.gz` is compressed.

        The format is word2vec binary for `.bin`, and word2vec text for `.txt` and `.vec`. A space,
        tab or line break in a word is an error, unless `spaces` gives its replacement.
        """
        format, gzip = output_format(path, format), Path(path).suffix.lower() == ".gz"
        step = _VALUES_PER_WRITE // self.dims + 1
        inputs = [self.source] if self.source else []
        with replacing(path, inputs=inputs) as draft, faults_of(f"Cannot write {path}"):
            writer = core.Writer(draft, format, gzip, (len(self), self.dims))
            for start in range(0, len(self), step):
                words = self.words[start : start + step]
                if spaces is not None:
                    words = [spaces.join(re.split(r"[ \t\r\n\f]", word)) for word in words]
                writer.write(words, as_rows(self.matrix[start : start + step], "The matrix"))
                progress("Writing", start + len(words), len(self))
            writer.finish()
            del writer  # Windows cannot rename an open file.


def zero_rows(matrix: NDArray[np.float32]) -> NDArray[np.intp]:
    """The rows that are zero. Only those that start with a zero are read in full."""
    suspects = np.flatnonzero(matrix[:, 0] == 0)
    return suspects[~matrix[suspects].any(axis=1)]


def output_format(path: StrPath, format: str | None) -> Format:
    """The format that was asked for, or else the one that the file's name implies."""
    if format is None:
        return _SUFFIXES.get(Path(str(path).lower().removesuffix(".gz")).suffix, "text")
    for known in get_args(Format):
        if format == known:
            return known  # type: ignore[no-any-return]
    raise InputError(f"There is no format {format!r}; choose from {listing(get_args(Format))}.")


def as_vectors(vectors: Any) -> Vectors:
    """Vectors as they are, or a view of a gensim `KeyedVectors` or model."""
    vectors = getattr(vectors, "wv", vectors)
    if hasattr(vectors, "index_to_key"):
        return Vectors.from_gensim(vectors)
    if not isinstance(vectors, Vectors):
        raise InputError(
            f"Expected Vectors or gensim KeyedVectors, not {type(vectors).__name__}. "
            "Use read_vectors(path) or Vectors(words, matrix)."
        )
    return vectors
