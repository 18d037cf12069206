"""CSV and its relatives, as people and spreadsheets save them. Every cell stays text."""

import csv
import functools
import io
import itertools
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv as arrow_csv

from evenhand._core import text as core
from evenhand.data.arrow import is_blank, strings
from evenhand.data.cells import fold_name
from evenhand.data.textfiles import decoded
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


class _BadRow(Exception):
    """With the row's number and its count of cells, if that is what is wrong."""


def delimited_batches(
    blocks: Iterator[bytes], name: str, expected: Collection[str]
) -> Iterator[pa.Table]:
    """The table in blocks of UTF-8. Its header is best known by holding an `expected` name."""
    content = next(blocks, b"")
    candidates = _candidates(content[:_HEAD_BYTES], expected)
    _, header = max(candidates, key=lambda candidate: candidate[0], default=(None, None))
    if header is None:
        return
    decoded(content[: header.end], name)
    content, line, row = content[header.end :], header.lines + 1, 0
    stray_line, seen_quotes = None, False
    for ahead in itertools.chain(blocks, [b""]):
        if stray_line is None:
            end, lines, quoted, stray, unclosed = core.csv_rows(content, ord(header.delimiter))
            if unclosed is not None and (not ahead or len(content) - unclosed > MAX_ROW_BYTES):
                stray = unclosed
            if stray is not None:
                stray_line = line + content.count(b"\n", 0, stray)
        if stray_line is not None:
            end = max(content.rfind(b"\n"), content.rfind(b"\r")) + 1
            lines = content.count(b"\n")
        end = end if ahead else len(content)
        if not core.is_utf8(content, end):
            decoded(content, name, line)
        try:
            if stray_line is not None and seen_quotes:
                raise _BadRow
            # Where quotes do not pair up, they can only be text, as in a plain tab-separated file.
            table = _parse(pa.py_buffer(content)[:end], header, quoted=stray_line is None)
            if len(content) - end > MAX_ROW_BYTES:
                raise _BadRow
        except _BadRow as bad:
            raise InputError(_explained(bad, name, header, row, stray_line)) from None
        yield _without_filler(table, header.names).rename_columns(header.names)
        content, line, row = content[end:] + ahead, line + lines, row + table.num_rows
        seen_quotes |= quoted and stray_line is None


def _explained(bad: _BadRow, name: str, header: _Header, row: int, stray_line: int | None) -> str:
    if stray_line is not None:
        return (
            f"{name}, line {stray_line}: a cell opens a quote that does not close at the cell's "
            'end. Close it, and write each quote inside the cell twice ("").'
        )
    if not bad.args:
        return f"{name} has a row of over {MAX_ROW_BYTES >> 20} MiB, the limit."
    number, cells = bad.args
    return (
        f"{name}, row {row + number} below the header: {cells} cells, but the header on line "
        f"{header.lines} has {len(header.names)}. Give every row that many, and put quotes "
        f"around cells that hold {header.delimiter!r} or a line break."
    )


def _candidates(
    head: bytes, expected: Collection[str]
) -> Iterator[tuple[tuple[Any, ...], _Header]]:
    """Each early row under each delimiter, with how much it looks like the header."""
    lines = io.StringIO(head.decode(errors="surrogateescape"), newline="").readlines()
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
            end = len("".join(lines[:line]).encode(errors="surrogateescape"))
            yield rank, _Header(delimiter, names, line, end)


def _parse(content: pa.Buffer, header: _Header, *, quoted: bool) -> pa.Table:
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
            pa.BufferReader(content if content.size else b"\n"),
            arrow_csv.ReadOptions(
                column_names=columns, block_size=MAX_ROW_BYTES, use_threads=threads
            ),
            arrow_csv.ParseOptions(
                delimiter=header.delimiter,
                quote_char='"' if quoted else False,
                newlines_in_values=quoted,
                invalid_row_handler=on_ragged,
            ),
            arrow_csv.ConvertOptions(
                column_types=dict.fromkeys(columns, pa.large_string()), check_utf8=False
            ),
        )

    # Arrow's own messages quote the row, and it numbers rows only when it reads on one thread.
    for threads in (len(content) > MAX_ROW_BYTES, False):
        try:
            return read(threads=threads)
        except pa.ArrowInvalid:
            continue
    raise _BadRow(ragged[0].number, ragged[0].actual_columns) if ragged else _BadRow


def _without_filler(table: pa.Table, names: list[str]) -> pa.Table:
    """Drops rows of empty cells, and the repeats of the header that joining files leaves."""
    filler = functools.reduce(pc.and_, map(is_blank, table.columns))
    if len(names) > 1:
        pairs = zip(table.columns, names, strict=True)
        alike = (pc.is_in(column, strings([name, "\ufeff" + name])) for column, name in pairs)
        filler = pc.or_(filler, functools.reduce(pc.and_, alike))
    return table.filter(pc.invert(filler)) if pc.any(filler).as_py() else table
