"""Choosing a table's rows, and adding the columns of a second file."""

from collections.abc import Iterable, Mapping

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from evenhand.data.arrow import is_blank, mask
from evenhand.data.cells import as_strings, distinct, fold
from evenhand.data.tables import Table
from evenhand.errors import InputError, listing

Conditions = Mapping[str, list[str]]


def parse_conditions(where: str | Iterable[str] | Mapping[str, object]) -> Conditions:
    """The values allowed for each column, from `COL=VALUE` strings or a mapping."""
    if isinstance(where, Mapping):
        return {
            column: list(map(str, value if isinstance(value, list | tuple | set) else [value]))
            for column, value in where.items()
        }
    conditions: dict[str, list[str]] = {}
    for condition in [where] if isinstance(where, str) else where:
        column, equals, value = condition.partition("=")
        if not equals:
            raise InputError(f"--where takes COL=VALUE, such as split=test, not {condition!r}.")
        conditions.setdefault(column.strip(), []).append(value)
    return conditions


def select(table: Table, conditions: Conditions) -> Table:
    """The rows that hold one of the allowed values in every named column."""
    for column, allowed in conditions.items():
        values, codes = distinct(table.column(column, "--where"), column)
        folded = [fold(value) for value in values]
        if absent := [value for value in allowed if fold(value) not in folded]:
            raise InputError(
                f"No row has {column}={absent[0]}. The column holds: {listing(values)}."
            )
        table = table.keep(np.isin(folded, [fold(value) for value in allowed])[codes])
    return table


def join(table: Table, other: Table, key: str, *, whole: Table) -> Table:
    """`table` with the columns of `other`, matched one to one. `whole` is `table` unfiltered."""
    ours, theirs = _ids(table, key), _ids(other, key)
    known = _spelled_ids(whole, key)
    places = pc.index_in(ours, theirs)
    for side, unmatched, absent_from in (
        (table, pc.is_null(places), other),
        (other, pc.invert(pc.is_in(theirs, known)), table),
    ):
        if len(rows := side.row_numbers[mask(unmatched)]):
            raise InputError(
                f"{len(rows):,} rows of {side.name} have no matching {key} in {absent_from.name}, "
                f"first row {rows[0]}. The files must match one to one."
            )
    cells = table.cells
    for name, column in zip(other.columns, other.cells.take(places).columns, strict=True):
        copy = table.columns.count(name) == 1 and as_strings(cells[name], name).equals(
            as_strings(column, name)
        )
        if not copy and name not in other.find(key):
            cells = cells.append_column(name, column)
    return Table(f"{table.name} joined to {other.name}", cells, table.row_numbers)


def _spelled_ids(table: Table, key: str) -> pa.Array:
    ids = pc.utf8_trim_whitespace(as_strings(table.column(key, "--id"), key))
    # A frame with a gap in a column of whole numbers writes them as 7.0.
    decimal = pc.any(pc.ends_with(ids, ".0")).as_py()
    return pc.replace_substring_regex(ids, r"^(\d+)\.0$", r"\1") if decimal else ids


def _ids(table: Table, key: str) -> pa.Array:
    ids = _spelled_ids(table, key)
    codes = np.from_dlpack(ids.dictionary_encode().indices)
    if len(empty := table.row_numbers[mask(is_blank(ids))]):
        raise InputError(f"{table.name}, row {empty[0]}: {key} is empty; every row needs one.")
    # Codes count up in order of appearance, until a value repeats.
    if len(repeats := np.flatnonzero(codes != np.arange(len(codes)))):
        first, again = table.row_numbers[[codes[repeats[0]], repeats[0]]]
        raise InputError(
            f"{table.name}, rows {first} and {again} have the same {key}. "
            "The files must match one to one."
        )
    return ids
