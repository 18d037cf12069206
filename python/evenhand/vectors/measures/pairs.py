"""Files of word pairs that people have scored, such as WordSim-353 and SimLex-999."""

import csv
import re
from collections import Counter
from itertools import pairwise

from evenhand.errors import InputError
from evenhand.files import StrPath
from evenhand.vectors.measures.textfile import read_lines

Row = tuple[int, list[str]]
"""A line's number and its cells."""

# Scores are ranked and never run to thousands, so a comma in one is a decimal comma.
_NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d{1,2})?")
_BROKEN_SCORE = re.compile(r"\W*|n/?a|nan|null|none|-?inf(inity)?|#.*!|#N/A|.*\d[.,．]\d.*", re.I)


def read_pairs(path: StrPath) -> list[tuple[str, str, float]]:
    """The first two columns of words, and the next column of numbers, or else the last.

    `#` comments, a title, a header and columns of row numbers are skipped.
    """
    lines = [(at, line) for at, line in enumerate(read_lines(path), 1) if line[:1] != "#"]
    delimiter = max("\t;,| ", key=lambda mark: _usual_columns(_rows(lines[:200], mark))[1])
    rows = _rows(lines, delimiter)
    columns, _ = _usual_columns(rows)
    if columns is None:
        raise InputError(f"Cannot read {path}: it has no lines of two words and then a score.")
    first, second, score = columns
    start = next(at for at, (_, cells) in enumerate(rows) if _scored(cells, score))
    width = Counter(len(cells) for _, cells in rows[start:]).most_common(1)[0][0]
    heading = [cells for _, cells in rows[:start][:10] if not _is_broken_pair(cells, columns)]
    pairs = []
    for at, cells in rows:
        if cells in heading:
            continue
        if len(cells) != width or not (_scored(cells, score) and cells[first] and cells[second]):
            raise InputError(
                f"Cannot read {path}: line {at} is not two words and then a score such as 6.5, "
                "in the same columns as the other lines."
            )
        pairs.append((cells[first], cells[second], float(cells[score].replace(",", "."))))
    if score < second and all(b[2] - a[2] == 1 for a, b in pairwise(pairs)):
        raise InputError(f"Cannot read {path}: it has row numbers, but no column of scores.")
    return pairs


def _is_broken_pair(cells: list[str], columns: tuple[int, int, int]) -> bool:
    """Whether a line with no score holds two words all the same, and so is no title or header."""
    first, second, score = (cells[at] if at < len(cells) else "" for at in columns)
    return bool(first and second and _BROKEN_SCORE.fullmatch(score))


def _rows(lines: list[tuple[int, str]], delimiter: str) -> list[Row]:
    rows = []
    for at, line in lines:
        line = line.strip() if delimiter == " " else line
        try:
            cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
        except csv.Error:
            cells = [line]
        if any(cells := [cell.strip() for cell in cells]):
            rows.append((at, cells))
    return rows


def _scored(cells: list[str], column: int) -> bool:
    return column < len(cells) and _NUMBER.fullmatch(cells[column]) is not None


def _usual_columns(rows: list[Row]) -> tuple[tuple[int, int, int] | None, int]:
    """Where most rows have their words and their score, and how many rows do."""
    votes: Counter[tuple[int, int, int]] = Counter()
    for _, cells in rows:
        numbers = [at for at in range(len(cells)) if _scored(cells, at)]
        words = [at for at, cell in enumerate(cells) if cell and not _scored(cells, at)]
        if len(words) > 1 and numbers:
            votes[
                words[0], words[1], next((at for at in numbers if at > words[1]), numbers[-1])
            ] += 1
    return votes.most_common(1)[0] if votes else (None, 0)
