"""CSV and its relatives, as people and spreadsheets save them. Every cell stays text."""

import csv
import io
import itertools
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv as arrow_csv

from evenhand.data.cells import fold_name
from evenhand.errors import InputError

MAX_ROW_BYTES = 16 << 20
_HEAD_BYTES = 100_000
_TITLE_ROWS = 30


@dataclass(frozen=True)
class _Header:
    delimiter: str
    names: list[str]
    lines: int
    """The lines up to and including the header."""
    end: int


def parse_delimited(content: bytes, name: str, expected: Collection[str]) -> pa.Table:
    """The table in UTF-8 `content`. Its header is best known by holding an `expected` name."""
    candidates = _candidates(content[:_HEAD_BYTES].decode(errors="ignore"), expected)
    _, header = max(candidates, key=lambda candidate: candidate[0], default=(None, None))
    if header is None or not re.compile(rb"\S").search(content, header.end):
        raise InputError(f"{name} has no rows; it needs a header and a row for each post.")
    stray = _stray_quote(content, header)
    try:
        # Where quotes do not pair up, they can only be text, as in a plain tab-separated file.
        table = _parse(content, header, name, quoted=stray is None)
    except InputError:
        if stray is None:
            raise
        line = content.count(b"\n", 0, stray) + 1
        raise InputError(
            f"{name}, line {line}: a cell opens a quote that does not close at the cell's end. "
            'Close it, and write each quote inside the cell twice ("").'
        ) from None
    return _without_filler(table, header.names).rename_columns(header.names)


def _candidates(head: str, expected: Collection[str]) -> Iterator[tuple[tuple[Any, ...], _Header]]:
    """Each early row under each delimiter, with how much it looks like the header."""
    lines = io.StringIO(head, newline="").readlines()
    for delimiter in ",\t;|":
        reader = csv.reader(lines, delimiter=delimiter)
        filled = ((cells, reader.line_num) for cells in reader if "".join(cells).strip())
        rows = list(itertools.islice(filled, 3 * _TITLE_ROWS))
        for at, (cells, line) in enumerate(rows[:_TITLE_ROWS]):
            below = [len(other) == len(cells) for other, _ in rows[at + 1 :]]
            fit = sum(below) / len(below) if below else float(at == 0)
            names = [cell.strip() for cell in cells]
            known = any(fold_name(name) in expected for name in names)
            rank = (known, fit >= 0.5, sum(map(bool, names)) > 1, -line, fit, len(cells))
            yield rank, _Header(delimiter, names, line, len("".join(lines[:line]).encode()))


def _stray_quote(content: bytes, header: _Header) -> int | None:
    """Where a cell first opens a quote badly. Arrow would swallow the rows that follow it."""
    edge = re.escape(header.delimiter) + r"\r\n"
    quoted_cell = rf'(?<![^{edge}])"(?:[^"]++|"")*+" *+(?![^{edge}])'
    sound = re.compile(rf'(?:[^"]++|{quoted_cell}|(?<=[^{edge}])")*+'.encode())
    found = sound.match(content, header.end)
    return found.end() if found and found.end() < len(content) else None


def _parse(content: bytes, header: _Header, name: str, *, quoted: bool) -> pa.Table:
    columns = [str(at) for at in range(len(header.names))]
    ragged = []

    def on_ragged(row: Any) -> str:
        if not row.text.strip(header.delimiter + " \t\x1a"):
            return "skip"
        ragged.append(row)
        return "error"

    def read(*, threads: bool) -> pa.Table:
        ragged.clear()
        return arrow_csv.read_csv(
            pa.BufferReader(pa.py_buffer(content)[header.end :]),
            arrow_csv.ReadOptions(
                column_names=columns, block_size=MAX_ROW_BYTES, use_threads=threads
            ),
            arrow_csv.ParseOptions(
                delimiter=header.delimiter,
                quote_char='"' if quoted else False,
                newlines_in_values=quoted,
                invalid_row_handler=on_ragged,
            ),
            arrow_csv.ConvertOptions(column_types=dict.fromkeys(columns, pa.large_string())),
        )

    # Arrow's own messages quote the row, and it numbers rows only when it reads on one thread.
    for threads in (len(content) > MAX_ROW_BYTES, False):
        try:
            return read(threads=threads)
        except pa.ArrowInvalid:
            continue
    if not ragged:
        raise InputError(f"{name} has a row of over {MAX_ROW_BYTES >> 20} MiB, the limit.")
    raise InputError(
        f"{name}, row {ragged[0].number} below the header: {ragged[0].actual_columns} cells, but "
        f"the header on line {header.lines} has {len(columns)}. Give every row that many, and "
        f"put quotes around cells that hold {header.delimiter!r} or a line break."
    )


def _without_filler(table: pa.Table, names: list[str]) -> pa.Table:
    """Drops rows of empty cells, and the repeats of the header that joining files leaves."""
    blank = repeat = pa.scalar(True)
    for column, name in zip(table.columns, names, strict=True):
        blank = pc.and_(blank, pc.or_(pc.equal(column, ""), pc.ascii_is_space(column)))
        repeat = pc.and_(repeat, pc.is_in(column, pa.array([name, "\ufeff" + name], column.type)))
    filler = pc.or_(blank, repeat) if len(names) > 1 else blank
    return table.filter(pc.invert(filler)) if pc.any(filler).as_py() else table
