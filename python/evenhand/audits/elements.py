"""The elements of each row: the terms of its text and the tags of its image."""

import functools
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from evenhand._core import stats
from evenhand._core import text as core
from evenhand.data.arrow import from_numpy, from_packed
from evenhand.data.blocks import Blocks
from evenhand.data.dataset import Dataset
from evenhand.data.membership import Csr, Membership, Rows, numbered
from evenhand.data.shelf import Shelf
from evenhand.data.texts import Texts
from evenhand.errors import InputError, require
from evenhand.workers import spread

_URL = r"(?i)\b(https?://|www\.)\S+"


@dataclass(frozen=True)
class Elements:
    blocks: Blocks
    spellings: Mapping[str, Sequence[str]]
    """The terms behind each lemma, where terms were lemmatised."""

    @functools.cached_property
    def sets(self) -> Membership:
        """The same, in memory."""
        return self.blocks.whole()


def find_elements(
    data: Dataset,
    *,
    min_rows: int = 1,
    lemmatize: str | None = None,
    stop_words: bool | Collection[str] = False,
    drop_urls: bool = False,
    client: Any = None,
) -> Elements:
    """The elements in `min_rows` rows or more.

    `lemmatize` is a language code. `stop_words=True` is scikit-learn's English list.
    """
    if min_rows < 1:
        raise InputError("The rows that an element needs must be 1 or more.")
    shelf, vocabularies, counts, indexes = Shelf(), [], [], []
    for terms, held, (starts, ids, _) in spread(_index, drop_urls, data.texts.parts(), client):
        vocabularies.append(terms)
        counts.append(held)
        indexes.append((shelf.put(starts), shelf.put(ids)))
    names, codes = _merged(vocabularies)
    spellings: dict[str, list[str]] = {}
    if lemmatize or stop_words:
        names, targets, spellings = _reduced(names.to_pylist(), lemmatize, stop_words)
        codes = [targets[code] for code in codes]
    # The last place takes the count of the dropped terms, whose code is -1.
    rows = np.zeros(len(names) + 1, np.int64)
    for code, count in zip(codes, counts, strict=True):
        np.add.at(rows, code, count)
    kept = np.flatnonzero(rows[:-1] >= min_rows)
    places = np.full(len(rows), -1, np.int32)
    places[kept] = np.arange(len(kept))
    names = names.take(from_numpy(kept)).to_pylist()
    relabelled = (
        stats.relabel((starts(), ids(), len(code)), places[code])
        for (starts, ids), code in zip(indexes, codes, strict=True)
    )
    found = Blocks(names, ["term"] * len(names), relabelled)
    if data.tags:
        tags = data.tags_present
        found = Blocks([*names, *tags.names], [*found.kinds, *tags.kinds], _beside(found, tags))
    if data.tags or lemmatize:  # A row may hold two forms of one lemma.
        found = found.narrowed(np.flatnonzero(found.sizes() >= min_rows))
    return Elements(found, spellings)


def _index(drop_urls: bool, texts: Texts) -> tuple[pa.Array, NDArray[np.int64], Csr]:
    """One part's own vocabulary, the rows that hold each term, and the terms of each row."""
    if drop_urls:
        texts = Texts(pc.replace_substring_regex(texts.array, _URL, " "))
    terms, rows, (starts, ids) = core.term_index(texts.packed())
    return from_packed(*terms), rows, (starts, ids, len(rows))


def _merged(vocabularies: Sequence[pa.Array]) -> tuple[pa.Array, list[Rows]]:
    """All the terms in order of appearance, and the place there of each vocabulary's."""
    if len(vocabularies) == 1:
        return vocabularies[0], [np.arange(len(vocabularies[0]))]
    encoded = pa.chunked_array(vocabularies).dictionary_encode().combine_chunks()
    ends = np.cumsum([len(terms) for terms in vocabularies])
    return encoded.dictionary, np.split(np.from_dlpack(encoded.indices), ends[:-1])


def _reduced(
    terms: Sequence[str], language: str | None, stop_words: bool | Collection[str]
) -> tuple[pa.Array, Rows, dict[str, list[str]]]:
    """The lemmas, the place of each term's (-1 for a stop word), and each lemma's terms."""
    pairs = list(zip(terms, _lemmas(terms, language) if language else terms, strict=True))
    dropped = _stop_words(stop_words)
    names, _, places = numbered([None if term in dropped else (lemma, "") for term, lemma in pairs])
    spellings = defaultdict(list)
    for term, lemma in pairs if language else ():
        spellings[lemma].append(term)
    return Texts(names).array, places, dict(spellings)


def _beside(terms: Blocks, tags: Membership) -> Iterator[tuple[Rows, Rows]]:
    for rows, (starts, ids, _) in terms.blocks():
        block = Membership.from_csr(terms.names, terms.kinds, starts, ids)
        yield Membership.beside(block, tags.take(rows)).csr()[:2]


def _lemmas(terms: Sequence[str], language: str) -> list[str]:
    simplemma = require("simplemma", extra="lemmas")
    try:
        return [simplemma.lemmatize(term, lang=language).lower() for term in terms]
    except ValueError:
        raise InputError(
            f"There is no lemmatiser for {language!r}; give a code such as en."
        ) from None


def _stop_words(choice: bool | Collection[str]) -> Collection[str]:
    if choice is True or choice == "english":
        from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

        return frozenset(ENGLISH_STOP_WORDS)
    return {term for word in choice or () for term in core.tokenize(word)}


def label_of(name: str, kind: str) -> str:
    """An element's name where terms and tags share one namespace. No term holds a colon."""
    return f"tag:{name}" if kind == "tag" else name
