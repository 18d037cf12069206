"""A table file of any supported format, and its columns by name."""

from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from evenhand.data.arrow import from_numpy
from evenhand.data.cells import as_strings, fold_name
from evenhand.data.delimited import delimited_batches
from evenhand.data.records import json_batches
from evenhand.data.textfiles import format_of, text_blocks
from evenhand.errors import InputError, listing
from evenhand.files import StrPath, existing_file

_SPREADSHEETS = (".xlsx", ".xls", ".xlsm", ".ods", ".numbers")


@dataclass(frozen=True)
class Table:
    name: str
    cells: pa.Table
    row_numbers: NDArray[np.int64]
    """Each row's place in its file, from 1, not counting the header or blank rows."""

    @classmethod
    def of(cls, name: str, batches: Iterable[pa.Table]) -> "Table":
        """The batches as one table. JSON rows may differ in keys, and Parquet files in types."""
        parts = list(batches)
        if any(part.schema != parts[0].schema for part in parts):
            parts = [_as_text(part) for part in parts]
            cells = pa.concat_tables(parts, promote_options="default")
        else:
            cells = pa.concat_tables(parts)
        return cls(name, cells, np.arange(1, cells.num_rows + 1))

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
        return Table(
            self.name, self.cells.take(from_numpy(np.flatnonzero(rows))), self.row_numbers[rows]
        )


def read_table(
    path: StrPath,
    *,
    expected: Collection[str],
    encoding: str | None = None,
    used: Callable[[str], bool] = lambda _: True,
) -> Table:
    """All of `table_batches` at once."""
    return Table.of(Path(path).name, table_batches(path, expected, encoding, used))


def table_batches(
    path: StrPath, expected: Collection[str], encoding: str | None, used: Callable[[str], bool]
) -> Iterator[pa.Table]:
    """The rows of a CSV, TSV, JSON, JSON Lines or Parquet file, or of a folder of Parquet files.

    `expected` names help to find a CSV header. A column that is not `used` holds only nulls.
    """
    file, kind = Path(path) if Path(path).is_dir() else existing_file(path), format_of(path)
    if kind in _SPREADSHEETS:
        raise InputError(f"{file.name} is a spreadsheet; save it as CSV UTF-8 and give that file.")
    if file.is_dir() or kind in (".parquet", ".pq"):
        from evenhand.data.parquet import parquet_batches

        batches = parquet_batches(file, used)
    elif kind in (".json", ".jsonl", ".ndjson"):
        batches = json_batches(text_blocks(file, encoding), file.name, by_line=kind != ".json")
    else:
        names = {fold_name(name) for name in expected}
        batches = delimited_batches(text_blocks(file, encoding), file.name, names)
    rows = 0
    for batch in filter(len, batches):
        rows += len(batch)
        yield emptied(batch, lambda name: not used(name))
    if not rows:
        raise InputError(f"{file.name} has no rows; it needs column names and a row for each post.")


def emptied(batch: pa.Table, unwanted: Callable[[str], bool]) -> pa.Table:
    """The batch with nulls, which take no memory, in place of some columns' cells."""
    pairs = zip(batch.column_names, batch.columns, strict=True)
    columns = [pa.nulls(len(batch)) if unwanted(name) else cells for name, cells in pairs]
    return pa.Table.from_arrays(columns, names=batch.column_names)


def _as_text(batch: pa.Table) -> pa.Table:
    columns = [c if pa.types.is_null(c.type) else as_strings(c, "A column") for c in batch.columns]
    return pa.Table.from_arrays(columns, names=batch.column_names)
