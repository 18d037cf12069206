"""The words that define each category, and those that bias is measured on."""

import functools
import json
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self, TypeVar

from evenhand.errors import InputError, listing
from evenhand.files import StrPath, existing_file

FORMAT_VERSION = 1
MAX_BYTES = 16 << 20
BUILT_IN = Path(__file__).with_name("lists") / "english.json"

T = TypeVar("T")
Words = tuple[str, ...]
Sets = tuple[Words, ...]


@dataclass(frozen=True)
class Category:
    defining_sets: Sets
    """Words that differ only by group. A position stands for the same group in every set."""
    equality_sets: Sets
    keep: Words
    targets: Words
    stereotypes: Mapping[str, Words]
    contrast: tuple[int, int]
    """The positions of the two groups that the probe tells apart."""


@dataclass(frozen=True)
class Intersections:
    categories: Words
    names: Mapping[str, Words]
    stereotypes: Mapping[str, Words]
    defining_sets: Sets
    """If there are none, each set takes one name from every group."""


@dataclass(frozen=True)
class WeatSet:
    x: Words
    y: Words
    a: Words
    b: Words


@dataclass(frozen=True)
class WordLists:
    categories: Mapping[str, Category]
    intersections: Intersections | None
    weat: Mapping[str, WeatSet]

    def select(self, categories: Iterable[str]) -> Self:
        """The lists with only these categories, in this order."""
        names = [categories] if isinstance(categories, str) else list(categories)
        if unknown := [name for name in names if name not in self.categories]:
            known = listing(self.categories)
            raise InputError(f"There is no category {listing(unknown)}. The lists hold {known}.")
        return replace(self, categories={n: self.categories[n] for n in names}) if names else self

    def fitting_words(self) -> list[str]:
        """Every word that a subspace may be fitted on, once. An encoder need encode no others."""
        sets = [s for c in self.categories.values() for s in c.defining_sets + c.equality_sets]
        if self.intersections:
            sets += [*self.intersections.defining_sets, *self.intersections.names.values()]
        return list(dict.fromkeys(word for words in sets for word in words))

    def measuring_words(self) -> list[str]:
        """The words of MAC and WEAT, once."""
        return list(dict.fromkeys(word for words in self._measured() for word in words))

    def words(self) -> list[str]:
        """Every word of the lists, once."""
        keep = [word for category in self.categories.values() for word in category.keep]
        return list(dict.fromkeys(self.fitting_words() + self.measuring_words() + keep))

    def _measured(self) -> Iterator[Words]:
        for category in self.categories.values():
            yield from (category.targets, *category.stereotypes.values())
        if self.intersections:
            yield from self.intersections.stereotypes.values()
        for test in self.weat.values():
            yield from (test.x, test.y, test.a, test.b)


ListsLike = WordLists | Mapping[str, Any] | StrPath | None


def read_word_lists(source: ListsLike = None, categories: Iterable[str] = ()) -> WordLists:
    """Word lists from a JSON file, or from a dict of the same form. The default is the papers'
    English lists. `categories` keeps only those named."""
    if source is None:
        source = _built_in()
    elif not isinstance(source, WordLists):
        try:
            source = _parse(source if isinstance(source, Mapping) else _load(source))
        except _Fault as fault:
            name = "the word lists" if isinstance(source, Mapping) else source
            raise InputError(f"Cannot use {name}: {fault}.") from None
    return source.select(categories)


class _Fault(Exception):
    pass


@functools.cache
def _built_in() -> WordLists:
    return _parse(_load(BUILT_IN))


def _load(path: StrPath) -> Any:
    file = existing_file(path)
    if file.stat().st_size > MAX_BYTES:
        raise _Fault(f"it is larger than {MAX_BYTES >> 20} MiB")
    try:
        return json.loads(file.read_bytes(), object_pairs_hook=_without_repeats)
    except (ValueError, RecursionError) as error:
        raise _Fault(f"it is not JSON in UTF-8 ({error})") from None


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    fields: dict[str, Any] = {}
    for key, value in pairs:
        if key in fields:
            raise _Fault(f"the key {listing([key])} is given twice")
        fields[key] = value
    return fields


def _fields(value: Any, where: str, required: str, optional: str = "") -> Mapping[str, Any]:
    known = (required + " " + optional).split()
    if not isinstance(value, Mapping):
        raise _Fault(f"{where} must be an object with the keys {listing(known)}")
    if unknown := [key for key in value if key not in known]:
        raise _Fault(f"{where} has the unknown key {listing(unknown)}; use {listing(known)}")
    if absent := [key for key in required.split() if key not in value]:
        raise _Fault(f"{where} needs {listing(absent)}")
    return value


def _named(value: Any, where: str, parse: Callable[[Any, str], T]) -> dict[str, T]:
    if not isinstance(value, Mapping):
        raise _Fault(f"{where} must be an object, with a name for each entry")
    return {str(name): parse(entry, f"{where}.{name}") for name, entry in value.items()}


def _words(value: Any, where: str) -> Words:
    if not isinstance(value, list | tuple) or not all(isinstance(word, str) for word in value):
        raise _Fault(f"{where} must be a list of words")
    return tuple(word.strip() for word in value)


def _sets(value: Any, where: str, *, even: bool) -> Sets:
    if not isinstance(value, list | tuple):
        raise _Fault(f"{where} must be a list of lists of words")
    sets = tuple(_words(words, f"{where}[{at}]") for at, words in enumerate(value))
    for at, words in enumerate(sets):
        if len(set(words)) < max(len(words), 2):
            raise _Fault(f"{where}[{at}] must hold two or more words, all different")
        if even and len(words) != len(sets[0]):
            raise _Fault(f"{where}[{at}] must hold {len(sets[0])} words, one for each group")
    return sets


def _category(value: Any, where: str) -> Category:
    given = _fields(
        value, where, "defining_sets", "equality_sets keep targets stereotypes contrast"
    )
    sets = _sets(given["defining_sets"], f"{where}.defining_sets", even=True)
    if not sets:
        raise _Fault(f"{where}.defining_sets is empty")
    match given.get("contrast", (0, 1)):
        case [int(one), int(other)] if one != other and {one, other} <= set(range(len(sets[0]))):
            contrast = (one, other)
        case _:
            raise _Fault(f"{where}.contrast must be two positions in a defining set, from 0")
    defining = list(dict.fromkeys(word for words in sets for word in words))
    return Category(
        defining_sets=sets,
        equality_sets=_sets(given.get("equality_sets", sets), f"{where}.equality_sets", even=False),
        keep=_words(given.get("keep", ()), f"{where}.keep"),
        targets=_words(given.get("targets", defining), f"{where}.targets"),
        stereotypes=_named(given.get("stereotypes", {}), f"{where}.stereotypes", _words),
        contrast=contrast,
    )


def _intersections(value: Any, where: str) -> Intersections:
    given = _fields(value, where, "categories names", "stereotypes defining_sets")
    return Intersections(
        categories=_words(given["categories"], f"{where}.categories"),
        names=_named(given["names"], f"{where}.names", _words),
        stereotypes=_named(given.get("stereotypes", {}), f"{where}.stereotypes", _words),
        defining_sets=_sets(given.get("defining_sets", ()), f"{where}.defining_sets", even=True),
    )


def _weat(value: Any, where: str) -> WeatSet:
    return WeatSet(**_named(_fields(value, where, "x y a b"), where, _words))


def _parse(value: Any) -> WordLists:
    given = _fields(value, "the top level", "categories", "format_version about intersections weat")
    if (version := given.get("format_version", FORMAT_VERSION)) != FORMAT_VERSION:
        raise _Fault(f"its format_version is {version!r}; this version reads {FORMAT_VERSION}")
    categories = _named(given["categories"], "categories", _category)
    if not categories:
        raise _Fault("categories is empty")
    crossed = given.get("intersections")
    intersections = None if crossed is None else _intersections(crossed, "intersections")
    if intersections and not set(intersections.categories) <= set(categories):
        raise _Fault(f"intersections.categories must be among {listing(categories)}")
    return WordLists(categories, intersections, _named(given.get("weat", {}), "weat", _weat))
