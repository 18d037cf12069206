"""A table file of any supported format, and its columns by name."""

import json
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from evenhand.data.cells import fold_name
from evenhand.data.delimited import parse_delimited
from evenhand.data.records import parse_json
from evenhand.errors import InputError, listing
from evenhand.files import StrPath, existing_file

_COMPRESSED = (".gz", ".bz2", ".zst")
_SPREADSHEETS = (".xlsx", ".xls", ".xlsm", ".ods", ".numbers")


@dataclass(frozen=True)
class Table:
    name: str
    cells: pa.Table
    row_numbers: NDArray[np.int64]
    """Each row's place in its file, from 1, not counting the header or blank rows."""

    @property
    def columns(self) -> list[str]:
        return list(self.cells.column_names)

    def find(self, name: str) -> list[str]:
        """The columns of that name; failing that, those that differ in case or spacing alone."""
        exact = [column for column in self.columns if column == name]
        return exact or [column for column in self.columns if fold_name(column) == fold_name(name)]

    def column(self, name: str, flag: str) -> pa.ChunkedArray:
        found = self.find(name)
        if len(found) > 1:
            raise InputError(f"{self.name} has {len(found)} columns named {name!r}; rename one.")
        if not found:
            raise InputError(
                f"{self.name} has no column {name!r}. Its columns: "
                f"{listing(self.columns, most=60)}. Name one with {flag}."
            )
        return self.cells.column(found[0])

    def keep(self, rows: NDArray[np.bool]) -> "Table":
        return Table(self.name, self.cells.filter(rows), self.row_numbers[rows])


def format_of(path: StrPath) -> str:
    """The file's ending, past that of any compression."""
    file = Path(path)
    return (file.with_suffix("") if file.suffix in _COMPRESSED else file).suffix.lower()


def read_text(path: StrPath, encoding: str | None = None) -> str:
    """A file's text. Without `encoding` it is UTF-8, or what its byte order mark says."""
    file = existing_file(path)
    try:
        with file.open("rb") as raw:
            codec = {".gz": "gzip", ".bz2": "bz2", ".zst": "zstd"}.get(file.suffix)
            content = (pa.CompressedInputStream(raw, codec) if codec else raw).read()
        return str(content.decode(encoding or json.detect_encoding(content)))
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise InputError(
            f"{file.name}, line {line}: not {error.encoding.upper()} text. Save the file as "
            "UTF-8, or name its encoding, as in --encoding cp1252."
        ) from None
    except (LookupError, OSError) as error:
        raise InputError(f"Cannot read {file.name}: {error}") from None


def read_table(path: StrPath, *, expected: Collection[str], encoding: str | None = None) -> Table:
    """Read CSV, TSV, JSON, JSON Lines or Parquet. `expected` names help to find a CSV header."""
    file = existing_file(path)
    kind = format_of(file)
    if kind in _SPREADSHEETS:
        raise InputError(f"{file.name} is a spreadsheet; save it as CSV UTF-8 and give that file.")
    if kind in (".parquet", ".pq"):
        cells = _read_parquet(file)
    elif kind in (".json", ".jsonl", ".ndjson"):
        cells = parse_json(read_text(file, encoding).removeprefix("\ufeff"), file.name)
    else:
        content = read_text(file, encoding).encode().removeprefix("\ufeff".encode())
        cells = parse_delimited(content, file.name, {fold_name(name) for name in expected})
    return Table(file.name, cells, np.arange(1, cells.num_rows + 1))


def _read_parquet(file: Path) -> pa.Table:
    from pyarrow import parquet

    try:
        with parquet.ParquetFile(file) as source:
            return source.read()
    except (pa.ArrowException, OSError) as error:
        raise InputError(f"{file.name} is not a whole Parquet file: {error}") from None
