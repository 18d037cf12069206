"""Identity terms: finding them in text, and swapping one group's for another's."""

import functools
import re
from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from evenhand._core import text as core


class Entry(NamedTuple):
    """A word or phrase. One with no group hides the terms inside it, as "White House" does."""

    term: str
    group: str
    category: str
    form: str


class Lexicon:
    """Terms by group, category and grammatical form. A later entry's group wins for its term."""

    def __init__(self, entries: Iterable[Entry]) -> None:
        keyed = [(tuple(core.tokenize(entry.term)), entry) for entry in entries]
        last = dict(keyed)
        keyed = [(key, entry) for key, entry in keyed if entry.group == last[key].group]
        self.entries = [entry for _, entry in keyed]
        self.phrases = list(last.values())
        """One entry for each different term, in the order of `matcher`'s numbers."""
        self.matcher = core.Phrases([entry.term for entry in self.phrases])
        self._words = {key[0]: entry.group for key, entry in last.items() if len(key) == 1}
        forms = defaultdict(set)
        for key, entry in keyed:
            forms[key].add(entry.form)
        self._forms = [forms[key] for key in last]

    def __reduce__(self) -> tuple[type["Lexicon"], tuple[list[Entry]]]:
        return Lexicon, (self.entries,)

    def group_of(self, word: str) -> str | None:
        """The group that a single normalised term names."""
        return self._words.get(word) or None

    @functools.cached_property
    def _partners(self) -> list[dict[str, str]]:
        """For each phrase, the term that each other group of its category has in its place."""
        by_category = defaultdict(list)
        for entry, forms in zip(self.phrases, self._forms, strict=True):
            by_category[entry.category].append((entry, forms))

        @functools.cache
        def choices(category: str, forms: frozenset[str]) -> dict[str, str]:
            # "Muslim" is a noun and an adjective, so only a term that is both can replace it.
            fitting = [entry for entry, has in by_category[category] if forms <= has]
            return {entry.group: entry.term for entry in reversed(fitting) if entry.group}

        pairs = zip(self.phrases, self._forms, strict=True)
        return [choices(entry.category, frozenset(forms)) for entry, forms in pairs]

    def swap(self, text: str, group: str, draw: float) -> tuple[str, str] | None:
        """Another group of the category, and the text with its terms in place of `group`'s.

        `draw`, from 0 to under 1, picks among the groups that can replace the most of those
        terms. `None` if none can replace any.
        """
        found = [
            match for match in self.matcher.find(text) if self.phrases[match[0]].group == group
        ]
        cover: dict[str, int] = defaultdict(int)
        for phrase, _, _ in found:
            for other in self._partners[phrase].keys() - {group}:
                cover[other] += 1
        most = max(cover.values(), default=0)
        others = sorted(other for other, count in cover.items() if count == most)
        if not others:
            return None
        other = others[int(draw * len(others))]
        parts, at = [], 0
        for phrase, start, end in found:
            if term := self._partners[phrase].get(other):
                new = _cased_like(text[start:end], self.phrases[phrase].term, term)
                parts += [with_article_for(text[at:start], new), new]
                at = end
        return other, "".join([*parts, text[at:]])


def _cased_like(written: str, listed: str, term: str) -> str:
    if written == listed:
        return term
    if written.isupper():
        return term.upper()
    return term.lower() if written.islower() else term[0].upper() + term[1:]


def with_article_for(before: str, term: str) -> str:
    """`before`, with a closing "a" or "an" made to fit `term`."""
    ending = "n" if re.match(r"(?!eu|uk|uni)[aeiou]|lgbt", term, re.IGNORECASE) else ""
    return before[:-5] + re.sub(r"(?<![\w'’])([Aa])[Nn]? $", rf"\1{ending} ", before[-5:])
