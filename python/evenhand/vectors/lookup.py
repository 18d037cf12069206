"""Where the words of the lists are in one set of vectors."""

from collections.abc import Iterable

from evenhand.errors import InputError, listing
from evenhand.vectors.embedding import Vectors
from evenhand.vectors.wordlists import Sets, WordLists


class Lookup:
    """Turns words into row numbers. A missing word is left out, and so is its defining set."""

    def __init__(self, lists: WordLists, vectors: Vectors) -> None:
        self.lists = lists
        self.found = vectors.find(lists.words())
        used = dict.fromkeys(lists.fitting_words() + lists.measuring_words())
        self.missing = [word for word in used if word not in self.found]
        spelt = {word: vectors.words[self.found[word]] for word in used if word in self.found}
        self.recased = {word: other for word, other in spelt.items() if other != word}
        self.defining_sets = {name: self._defining_sets(name) for name in lists.categories}

    def rows(self, words: Iterable[str]) -> list[int]:
        return [self.found[word] for word in words if word in self.found]

    def whole(self, sets: Sets) -> list[list[int]]:
        """The sets in which each word has a row of its own."""
        return [rows for words in sets if len(set(rows := self.rows(words))) == len(words)]

    def _defining_sets(self, name: str) -> list[list[int]]:
        sets = self.lists.categories[name].defining_sets
        if len(whole := self.whole(sets)) < min(2, len(sets)):
            absent = dict.fromkeys(w for words in sets for w in words if w not in self.found)
            raise InputError(
                f"The vectors hold {len(whole)} of the {len(sets)} defining sets of {name!r}: "
                f"too few. Missing: {listing(absent)}. Leave the category out (--category, "
                "categories=), or give word lists that suit the vectors (--lists, lists=)."
            )
        return whole

    def crossed_categories(self) -> list[str]:
        """The categories that the intersectional groups cross, if all of them are in use."""
        crossed = list(self.lists.intersections.categories) if self.lists.intersections else []
        return crossed if set(crossed) <= set(self.defining_sets) else []

    def name_groups(self) -> dict[str, list[int]]:
        """The intersectional groups that have at least half of their names in the vectors."""
        groups = self.lists.intersections.names if self.lists.intersections else {}
        found = {group: self.rows(names) for group, names in groups.items()}
        return {g: rows for g, rows in found.items() if rows and 2 * len(rows) >= len(groups[g])}

    def name_sets(self) -> list[list[int]]:
        """Sets of one given name from each intersectional group."""
        if self.lists.intersections and self.lists.intersections.defining_sets:
            return self.whole(self.lists.intersections.defining_sets)
        groups = self.name_groups().values()
        return [list(rows) for rows in zip(*groups, strict=False)] if len(groups) > 1 else []

    def equality_sets(self, categories: Iterable[str]) -> list[list[int]]:
        chosen = (self.lists.categories[name] for name in categories)
        return [rows for category in chosen for rows in self.whole(category.equality_sets)]

    def kept(self, categories: Iterable[str]) -> set[int]:
        """The rows that rightly carry these categories. A stereotype never does."""
        kept: set[int] = set()
        stereotypes: set[int] = set()
        for name in categories:
            category = self.lists.categories[name]
            kept.update(self.rows(category.keep))
            stereotypes.update(*map(self.rows, category.stereotypes.values()))
            kept.update(*map(self.rows, category.defining_sets + category.equality_sets))
        return kept - stereotypes
