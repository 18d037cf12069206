"""The groups of an audit."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from evenhand._core import stats
from evenhand.data.dataset import Dataset
from evenhand.data.groups import MAX_GROUPS
from evenhand.data.lexicon import Lexicon
from evenhand.data.membership import Membership, Rows, numbered
from evenhand.data.texts import Texts
from evenhand.errors import InputError, listing
from evenhand.workers import spread


def phrases_in(data: Dataset, lexicon: Lexicon) -> Membership:
    """Which rows hold each of the lexicon's phrases."""
    terms, groups = ([entry[at] for entry in lexicon.phrases] for at in (0, 1))
    return _matches(data, lexicon, terms, groups, np.arange(len(terms), dtype=np.int32), None)


def mentions(data: Dataset, lexicon: Lexicon, client: Any = None) -> Membership:
    """The lexicon's groups that some row mentions."""
    groups = [(entry.group, entry.category) if entry.group else None for entry in lexicon.phrases]
    found = _matches(data, lexicon, *numbered(groups), client)
    return found.only(np.flatnonzero(found.sizes()))


def _matches(
    data: Dataset, lexicon: Lexicon, names: list[str], kinds: list[str], places: Any, client: Any
) -> Membership:
    blocks = spread(_match, (lexicon, places), data.texts.parts(), client)
    return Membership.stacked(names, kinds, blocks)


def _match(wanted: tuple[Lexicon, Any], texts: Texts) -> tuple[Rows, Rows]:
    lexicon, places = wanted
    return stats.relabel((*lexicon.matcher.find_all(texts.packed()), len(places)), places)


def groups_of(
    data: Dataset, lexicon: Lexicon, tag_groups: Sequence[str] = (), client: Any = None
) -> Membership:
    """The data's own groups or, if it has none, those that it mentions; and those of some tags."""
    groups = data.groups or mentions(data, lexicon, client)
    if tag_groups:
        tags, wanted = data.tags_present, [name.strip().casefold() for name in tag_groups]
        if absent := [name for name in wanted if name not in tags.names]:
            raise InputError(f"No row has the tag {absent[0]!r}. The tags: {listing(tags.names)}.")
        groups = Membership.beside(groups, tags.only([tags.names.index(name) for name in wanted]))
    if len(groups.names) > MAX_GROUPS:
        raise InputError(f"There are {len(groups.names):,} groups; the limit is {MAX_GROUPS:,}.")
    return groups
