"""Group cells to named groups, and their intersections."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from scipy import sparse

from evenhand.data import lists
from evenhand.data.cells import MISSING, as_column, distinct, fold
from evenhand.data.labels import TRUTH, parse_labels
from evenhand.data.membership import Membership
from evenhand.errors import InputError

MAX_GROUPS = 2_000
MAX_INTERSECTIONS = 50


def parse_groups(groups: Any, no_group: Iterable[object] = ()) -> tuple[Membership, list[str]]:
    """The groups of one column, or of a mapping or frame of columns, with notes for the report."""
    if hasattr(groups, "columns"):
        groups = {name: groups[name] for name in getattr(groups, "column_names", groups.columns)}
    named = isinstance(groups, Mapping)
    excluded = {"", *map(fold, no_group)}
    parts, notes = [], []
    for name, cells in groups.items() if named else [("group", groups)]:
        column = as_column(cells, f"The group column {name!r}")
        # A named column of yes and no, or of fractions, marks one group (Jigsaw's layout).
        if named and (marks := _marks(column)) is not None:
            parts.append(Membership.from_mask(str(name), "group", marks.values == 1))
            notes += [marks.note] if marks.note else []
        else:
            parts.append(_named_by_value(column, str(name), excluded))
    if len({part.matrix.shape[0] for part in parts}) != 1:
        raise InputError("Give at least one group column, and the same number of rows in each.")
    found = Membership.beside(*parts)
    uses = Counter(found.names)
    names = [
        name if uses[name] == 1 else f"{name} ({kind})"
        for name, kind in zip(found.names, found.kinds, strict=True)
    ]
    return replace(found, names=names), list(dict.fromkeys(notes))


def _marks(column: Any) -> Any:
    first = distinct(column[:1_000], "groups")[0]
    words = (fold(cell) for cell in first if not cell.strip()[:1].isdigit())
    if not all(word in TRUTH or word in (*MISSING, "none") for word in words):
        return None
    try:
        marks = parse_labels(column, what="Some group columns")
    except InputError:
        return None
    return marks if (marks.values >= 0).any() else None


def _named_by_value(column: Any, category: str, excluded: set[str]) -> Membership:
    cells, codes = distinct(column, category)
    parsed = [lists.structured(cell) for cell in cells]
    marks = lists.separators([cell for cell, items in zip(cells, parsed, strict=True) if not items])
    held = [
        [lists.name_of(item) for item in (lists.split(cell, marks) if items is None else items)]
        for cell, items in zip(cells, parsed, strict=True)
    ]
    spelled = Membership.from_lists(held, category).take(codes)
    # Of the spellings that differ in case, the commonest names the group.
    usual = {fold(spelled.names[at]): spelled.names[at] for at in np.argsort(spelled.sizes())}
    if len(usual) > MAX_GROUPS:
        raise InputError(
            f"The group column {category!r} has {len(usual):,} different values; the limit is "
            f"{MAX_GROUPS:,}. For ids of authors or threads, use --cluster."
        )
    keys = map(fold, spelled.names)
    found = spelled.merged([None if key in excluded else (usual[key], category) for key in keys])
    return found.only(sorted(range(len(found.names)), key=found.names.__getitem__))


def intersections(groups: Membership, min_rows: int) -> Membership:
    """The largest pairs of groups. Where there are several categories, pairs across them."""
    counts = groups.matrix.astype(np.int32)
    shared = sparse.triu(counts.T @ counts, k=1).tocoo()
    kinds, sizes = np.array(groups.kinds), groups.sizes()
    across = (kinds[shared.row] != kinds[shared.col]) | (len(set(groups.kinds)) == 1)
    narrower = shared.data < np.minimum(sizes[shared.row], sizes[shared.col])
    wanted = np.flatnonzero(across & narrower & (shared.data >= min_rows))
    largest = wanted[np.argsort(-shared.data[wanted], kind="stable")][:MAX_INTERSECTIONS]
    first, second = groups.only(shared.row[largest]), groups.only(shared.col[largest])
    names = [f"{a} & {b}" for a, b in zip(first.names, second.names, strict=True)]
    return Membership(names, ["intersection"] * len(names), first.matrix.multiply(second.matrix))
