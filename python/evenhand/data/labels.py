"""Label cells to 1 (positive), 0 (negative) and -1 (missing)."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from evenhand.data.cells import MISSING, as_column, as_numbers, distinct, fold, is_numeric
from evenhand.errors import InputError, listing

TRUTH = {"1": True, "true": True, "yes": True, "0": False, "false": False, "no": False}


@dataclass(frozen=True)
class Labels:
    values: NDArray[np.int8]
    classes: Mapping[str, bool]
    """Whether each label, as `fold` spells it, is positive."""
    note: str | None = None


def one_or_many(values: object) -> list[Any]:
    """An option that may be left out, given once or given as a list."""
    if values is None:
        return []
    many = isinstance(values, Iterable) and not isinstance(values, str)
    return list(values) if many else [values]  # type: ignore[call-overload]


def parse_labels(cells: Any, positive: object = None, *, what: str = "The labels") -> Labels:
    column = as_column(cells, what)
    wanted = [fold(value) for value in one_or_many(positive)]
    if not wanted and is_numeric(column) and (shares := parse_shares(column, what)):
        return shares
    spellings, codes = distinct(column, what)
    names = [fold(spelling) for spelling in spellings]
    present = [name for name in dict.fromkeys(names) if name not in MISSING or name in wanted]
    if set(present) - {"none"} <= TRUTH.keys() and set(wanted) <= TRUTH.keys():
        sides = {TRUTH[name] for name in wanted} or {True}
        classes = {name: TRUTH[name] in sides for name in present if name in TRUTH}
        note = None
    elif not wanted:
        if shares := parse_shares(column, what):
            return shares
        raise InputError(
            f"{what} are {listing(present)}. Say which count as positive (to be flagged) with "
            "--positive, once for each (positive= in Python)."
        )
    elif absent := [name for name in wanted if name not in present]:
        raise InputError(
            f"No row has the label {absent[0]!r}. {what} are {listing(present)}; "
            "name one of them with --positive."
        )
    else:
        classes = {name: name in wanted for name in present}
        negative = [name for name in present if name not in wanted]
        note = f"Labels counted as negative: {listing(negative)}." if len(negative) > 1 else None
    return Labels(
        np.array([classes.get(name, -1) for name in names], np.int8)[codes], classes, note
    )


def parse_shares(cells: Any, what: str) -> Labels | None:
    """Numbers from 0 to 1, cut at 0.5. `None` if the cells hold anything else."""
    numbers, other = as_numbers(cells, what)
    if other.any() or (numbers < 0).any() or (numbers > 1).any():
        return None
    values = (numbers >= 0.5).view(np.int8) - np.isnan(numbers).view(np.int8)
    cut = ((numbers > 0) & (numbers < 1)).any()
    note = f"{what} are fractions, cut at 0.5: from there up counts as yes." if cut else None
    return Labels(values, {"0": False, "1": True}, note)
