"""JSON and JSON Lines."""

import json
from collections.abc import Iterator
from typing import Any

import pyarrow as pa

from evenhand.data.cells import as_strings
from evenhand.data.delimited import MAX_ROW_BYTES
from evenhand.data.textfiles import decoded
from evenhand.errors import InputError

# Numbers are kept as they are spelled, so that a text or an id made of digits does not change.
_DECODER = json.JSONDecoder(parse_int=str, parse_float=str, strict=False)


def json_batches(blocks: Iterator[bytes], name: str, *, by_line: bool) -> Iterator[pa.Table]:
    """The table in a list of objects, one object to a line, or an object of columns.

    `by_line` says that no value runs over a line's end, so the file can be read a block at a time.
    """
    content, line, row = next(blocks, b""), 1, 0
    for ahead in blocks if by_line else ():
        end = content.rfind(b"\n") + 1
        if len(content) - end > MAX_ROW_BYTES:
            raise InputError(f"{name} has a line of over {MAX_ROW_BYTES >> 20} MiB, the limit.")
        rows = _values(content[:end], name, line)
        yield _from_rows(rows, name, row)
        content, line, row = content[end:] + ahead, line + content.count(b"\n"), row + len(rows)
    rows = _values(b"".join([content, *blocks]), name, line)
    only = rows[0] if len(rows) == 1 and not row else rows
    if isinstance(only, dict):
        lists = [v for v in only.values() if isinstance(v, list) and v and type(v[0]) is dict]
        if _is_columns(only) and (len(only) > 1 or not lists):
            yield _from_columns(only, name)
            return
        only = lists[0] if len(lists) == 1 else rows
    yield _from_rows(only if isinstance(only, list) else rows, name, row)


def _from_rows(content: list[Any], name: str, before: int) -> pa.Table:
    keys: dict[str, Any] = {}
    for number, row in enumerate(content, before + 1):
        if not isinstance(row, dict):
            raise InputError(f"{name}, row {number}: each row must be a JSON object.")
        keys.update(row)
    if len(keys) > 10_000:
        raise InputError(f"{name} has {len(keys):,} different keys; the limit is 10,000 columns.")
    return _from_columns({key: [row.get(key) for row in content] for key in keys}, name)


def _values(content: bytes, name: str, first_line: int) -> list[Any]:
    """Every JSON value of the text, one after another."""
    text, values, at = decoded(content, name, first_line), [], 0
    skip_space = json.decoder.WHITESPACE.match  # type: ignore[attr-defined]
    try:
        while (at := skip_space(text, at).end()) < len(text):
            value, at = _DECODER.raw_decode(text, at)
            values.append(value)
    except json.JSONDecodeError as error:
        place = f"line {first_line + error.lineno - 1}, column {error.colno}"
        raise InputError(f"{name}, {place}: not valid JSON ({error.msg}).") from None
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
    return pa.Table.from_arrays(
        [as_strings(cells, name) for cells in columns.values()], names=names
    )
