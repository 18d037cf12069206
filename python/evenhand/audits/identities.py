"""The groups of an audit."""

from collections.abc import Sequence

import numpy as np

from evenhand.data.dataset import Dataset
from evenhand.data.groups import MAX_GROUPS
from evenhand.data.lexicon import Lexicon
from evenhand.data.membership import Membership
from evenhand.errors import InputError, listing


def phrases_in(data: Dataset, lexicon: Lexicon) -> Membership:
    """Which rows hold each of the lexicon's phrases."""
    starts, ids = lexicon.matcher.find_all(data.texts.packed())
    terms, groups = ([entry[at] for entry in lexicon.phrases] for at in (0, 1))
    found = Membership.from_csr(terms, groups, starts, ids)
    found.matrix.sum_duplicates()
    return found


def mentions(data: Dataset, lexicon: Lexicon) -> Membership:
    """The lexicon's groups that some row mentions."""
    groups = [(entry.group, entry.category) if entry.group else None for entry in lexicon.phrases]
    found = phrases_in(data, lexicon).merged(groups)
    return found.only(np.flatnonzero(found.sizes()))


def groups_of(data: Dataset, lexicon: Lexicon, tag_groups: Sequence[str] = ()) -> Membership:
    """The data's own groups or, if it has none, those that it mentions; and those of some tags."""
    groups = data.groups or mentions(data, lexicon)
    if tag_groups:
        tags, wanted = data.tags_present, [name.strip().casefold() for name in tag_groups]
        if absent := [name for name in wanted if name not in tags.names]:
            raise InputError(f"No row has the tag {absent[0]!r}. The tags: {listing(tags.names)}.")
        groups = Membership.beside(groups, tags.only([tags.names.index(name) for name in wanted]))
    if len(groups.names) > MAX_GROUPS:
        raise InputError(f"There are {len(groups.names):,} groups; the limit is {MAX_GROUPS:,}.")
    return groups
