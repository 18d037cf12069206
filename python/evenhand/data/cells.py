"""Columns from lists, arrays, frames and files, brought to one form so that all read alike."""

import json
import math
import re
import unicodedata
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from evenhand._core import text as core
from evenhand.data.arrow import from_packed, mask, string, strings
from evenhand.errors import InputError
from evenhand.unicode import valid_text

MISSING = ("", "na", "n/a", "#n/a", "<na>", "nan", "null")
"""How programs write a missing label or number. A text or a group name is never read this way."""

_NUMBER = r"^[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?$"


def fold(value: object) -> str:
    """A cell as it is compared: in one Unicode form, without case, edge spaces or a closing full
    stop, and `1.0` as `1`."""
    plain = " ".join(unicodedata.normalize("NFKC", str(value)).split()).casefold()
    return re.sub(r"^(-?\d+)[.,]0*$|(?<=\w)\.$", r"\1", plain)


def fold_name(name: str) -> str:
    """A column's name as it is compared."""
    return re.sub(r"[\s_-]+", "_", unicodedata.normalize("NFKC", name).strip().casefold())


def as_column(values: Any, what: str) -> pa.Array:
    """An Arrow array of numbers, booleans or strings. A list or object in a cell becomes JSON."""
    if isinstance(values, str | bytes | Mapping | set) or not isinstance(values, Iterable):
        raise InputError(f"{what} must hold one value for each row, as a list or a column does.")
    if getattr(values, "ndim", 1) != 1 or hasattr(values, "columns"):
        raise InputError(f"{what} must be one column, but its shape is {values.shape}.")  # type: ignore[attr-defined]
    if not hasattr(values, "__len__"):
        values = list(values)
    if isinstance(values, list) and (packed := core.pack(values)):
        return from_packed(*packed)
    try:
        if isinstance(values, pa.Array | pa.ChunkedArray):
            column = values
        elif hasattr(values, "__arrow_c_stream__"):
            column = pa.chunked_array(values)
        else:
            column = pa.array(values, from_pandas=True)
    except (pa.ArrowException, UnicodeError, OverflowError, TypeError):
        return _spelled(values)
    if pa.types.is_dictionary(column.type):
        column = column.cast(pa.dictionary(pa.int32(), pa.large_string())).cast(pa.large_string())
    if pa.types.is_nested(column.type):
        return _spelled(column.to_pylist(maps_as_pydicts="lossy"))
    if not (is_numeric(column) or pa.types.is_boolean(column.type)):
        try:
            column = column.cast(pa.large_string())
        except pa.ArrowException:
            raise InputError(f"{what} holds {column.type} values that are not text.") from None
    if isinstance(column, pa.ChunkedArray):
        column = column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()
    if pa.types.is_floating(column.type) and pc.any(pc.is_nan(column)).as_py():
        column = pc.if_else(pc.is_nan(column), None, column)
    return column


def is_numeric(column: pa.Array) -> bool:
    return bool(pa.types.is_integer(column.type) or pa.types.is_floating(column.type))


def _spelled(values: Iterable[Any]) -> pa.Array:
    def plain(value: Any) -> Any:
        return value.tolist() if hasattr(value, "tolist") else list(value)

    def spell(value: Any) -> str | None:
        if isinstance(value, list | tuple | set | dict | np.ndarray):
            return valid_text(json.dumps(value, default=plain, ensure_ascii=False))
        absent = value is None or type(value).__name__ == "NAType"
        if absent or (isinstance(value, float) and math.isnan(value)):
            return None
        return valid_text(str(value).lower() if isinstance(value, bool) else str(value))

    return pa.array([spell(value) for value in values], pa.large_string())


def as_strings(values: Any, what: str) -> pa.Array:
    """Strings, with a missing cell as the empty one, since a CSV file cannot tell them apart."""
    column = as_column(values, what).cast(pa.large_string())
    return column.fill_null(string("")) if column.null_count else column


def distinct(values: Any, what: str) -> tuple[list[str], NDArray[np.int32]]:
    """The different cells in order of appearance, and which of them each row holds."""
    encoded = as_strings(values, what).dictionary_encode()
    return encoded.dictionary.to_pylist(), np.from_dlpack(encoded.indices).view(np.int32)


def as_numbers(values: Any, what: str) -> tuple[NDArray[np.float64], NDArray[np.bool]]:
    """The numbers, NaN where there is none, and the rows that hold something else.

    A decimal comma and a percent sign are understood.
    """
    column = as_column(values, what)
    try:
        return _floats(column), np.zeros(len(column), bool)
    except pa.ArrowInvalid:
        cells = pc.utf8_lower(pc.utf8_trim_whitespace(column.fill_null("")))
    digits = pc.replace_substring(pc.utf8_rtrim(cells, "% \xa0\u202f"), ",", ".")
    readable = pc.match_substring_regex(digits, _NUMBER)
    numbers = _floats(pc.if_else(readable, digits, None))
    missing = pc.is_in(cells, strings([*MISSING, "none"]))
    percent = mask(pc.ends_with(cells, "%"))
    return np.where(percent, numbers / 100, numbers), ~mask(pc.or_(readable, missing))


def _floats(column: pa.Array) -> NDArray[np.float64]:
    floats = column.cast(pa.float64(), safe=False)
    return np.array(np.from_dlpack(floats.fill_null(math.nan) if floats.null_count else floats))
