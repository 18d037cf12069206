"""Vector files: word2vec text and binary, GloVe and fastText `.vec`, plain or gzipped."""

import numpy as np

from evenhand._core import vectors as core
from evenhand.errors import InputError
from evenhand.files import StrPath, existing_file
from evenhand.metrics.association import faults_of
from evenhand.progress import Progress, silent
from evenhand.vectors.embedding import Vectors


def read_vectors(
    path: StrPath,
    *,
    limit: int | None = None,
    replace_invalid: bool = False,
    progress: Progress = silent,
) -> Vectors:
    """Read a vector file. Its format is told from its content.

    `limit` stops after that many rows. Invalid UTF-8 in a word is an error, unless
    `replace_invalid` puts U+FFFD there.
    """
    file = existing_file(path)
    if limit is not None and not 1 <= limit < 2**63:
        raise InputError(f"The limit must be 1 row or more, not {limit}.")
    words: list[str] = []
    try:
        with faults_of(f"Cannot read {file}"):
            reader = core.Reader(file, limit, replace_invalid)
            # Rows that are never written to take no memory, so a generous guess is free.
            matrix = np.empty((reader.expected_rows(file.stat().st_size), reader.dims), np.float32)
            while not reader.finished:
                if (needed := len(words) + reader.pending) > len(matrix):
                    matrix.resize((needed + needed // 16, reader.dims), refcheck=False)
                words += reader.read(matrix[len(words) :])
                progress("Reading", len(words), len(words) if reader.finished else len(matrix))
    except MemoryError:
        raise InputError(
            f"Cannot read {file}: it does not fit in memory; read its first rows with limit= or "
            "--limit."
        ) from None
    matrix.resize((len(words), reader.dims), refcheck=False)
    vectors = Vectors(words, matrix)
    vectors.source, vectors.format = file.absolute(), reader.format
    return vectors
