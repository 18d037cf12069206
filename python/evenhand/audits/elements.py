"""The elements of each row: the terms of its text and the tags of its image."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field

import pyarrow.compute as pc

from evenhand._core import text as core
from evenhand.data.dataset import Dataset
from evenhand.data.membership import Membership
from evenhand.data.texts import Texts
from evenhand.errors import InputError, require

_URL = r"(?i)\b(https?://|www\.)\S+"


@dataclass(frozen=True)
class Elements:
    sets: Membership
    spellings: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """The terms behind each lemma, where terms were lemmatised."""


def find_elements(
    data: Dataset,
    *,
    lemmatize: str | None = None,
    stop_words: bool | Collection[str] = False,
    drop_urls: bool = False,
) -> Elements:
    """`lemmatize` is a language code. `stop_words=True` is scikit-learn's English list."""
    texts = data.texts
    if drop_urls:
        texts = Texts(pc.replace_substring_regex(texts.array, _URL, " "))
    names, (starts, ids) = core.index_terms(texts.packed())
    terms = Membership.from_csr(names, ["term"] * len(names), starts, ids)
    spellings = defaultdict(list)
    if lemmatize or stop_words:
        lemmas = _lemmas(names, lemmatize) if lemmatize else names
        dropped = _stop_words(stop_words)
        pairs = list(zip(names, lemmas, strict=True))
        terms = terms.merged(
            [None if name in dropped else (lemma, "term") for name, lemma in pairs]
        )
        for name, lemma in pairs if lemmatize else ():
            spellings[lemma].append(name)
    return Elements(Membership.beside(terms, data.tags_present), dict(spellings))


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
