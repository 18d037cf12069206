"""JSON and JSON Lines."""

import json
from typing import Any

import pyarrow as pa

from evenhand.data.cells import as_strings
from evenhand.errors import InputError

# Numbers are kept as they are spelled, so that a text or an id made of digits does not change.
_DECODER = json.JSONDecoder(parse_int=str, parse_float=str, strict=False)


def parse_json(text: str, name: str) -> pa.Table:
    """The table in a list of objects, one object to a line, or an object of columns."""
    values = _values(text, name)
    content = values[0] if len(values) == 1 else values
    if isinstance(content, dict):
        lists = [v for v in content.values() if isinstance(v, list) and v and type(v[0]) is dict]
        if _is_columns(content) and (len(content) > 1 or not lists):
            return _from_columns(content, name)
        content = lists[0] if len(lists) == 1 else [content]
    if not isinstance(content, list) or not content:
        raise InputError(f"{name} has no rows; it needs a JSON object for each post.")
    keys: dict[str, Any] = {}
    for number, row in enumerate(content, 1):
        if not isinstance(row, dict):
            raise InputError(f"{name}, row {number}: each row must be a JSON object.")
        keys.update(row)
    if len(keys) > 10_000:
        raise InputError(f"{name} has {len(keys):,} different keys; the limit is 10,000 columns.")
    return _from_columns({key: [row.get(key) for row in content] for key in keys}, name)


def _values(text: str, name: str) -> list[Any]:
    """Every JSON value of the text, one after another."""
    values, at = [], 0
    skip_space = json.decoder.WHITESPACE.match  # type: ignore[attr-defined]
    try:
        while (at := skip_space(text, at).end()) < len(text):
            value, at = _DECODER.raw_decode(text, at)
            values.append(value)
    except json.JSONDecodeError as error:
        raise InputError(
            f"{name}, line {error.lineno}, column {error.colno}: not valid JSON ({error.msg})."
        ) from None
    except RecursionError:
        raise InputError(f"{name} nests JSON values too deeply to be a table.") from None
    return values


def _is_columns(content: dict[str, Any]) -> bool:
    shapes = {(type(v), len(v)) if isinstance(v, list | dict) else None for v in content.values()}
    return len(shapes) == 1 and None not in shapes


def _from_columns(columns: dict[str, Any], name: str) -> pa.Table:
    first: Any = next(iter(columns.values()), [])
    if isinstance(first, dict):  # pandas writes each column as an object keyed by row.
        columns = {key: [cells.get(row) for row in first] for key, cells in columns.items()}
    names = as_strings(list(columns), name).to_pylist()
    return pa.table([as_strings(cells, name) for cells in columns.values()], names=names)
