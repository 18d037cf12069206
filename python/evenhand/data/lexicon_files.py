"""The built-in lexicon, and users' files that extend or replace it."""

import functools
import json
import tomllib
from collections.abc import Iterator, Mapping
from importlib import resources
from pathlib import Path
from typing import Any

from evenhand._core import text as core
from evenhand.data.lexicon import Entry, Lexicon
from evenhand.errors import InputError
from evenhand.files import StrPath

MAX_TERMS = 100_000
_CATEGORY, _FORM = "other", "term"


@functools.cache
def default_lexicon() -> Lexicon:
    source = resources.files("evenhand.data").joinpath("identities.toml").read_text("utf-8")
    return Lexicon(_nested(tomllib.loads(source), "identities.toml"))


def read_lexicon(*paths: StrPath, replace: bool = False, encoding: str | None = None) -> Lexicon:
    """The built-in lexicon with these files' terms added, or with `replace`, theirs alone."""
    entries = [] if replace else list(default_lexicon().entries)
    if replace and not paths:
        raise InputError("--replace-lexicon needs a --lexicon FILE.")
    for path in paths:
        name, added = Path(path).name, list(_read(path, encoding))
        if not added or len(added) > MAX_TERMS:
            raise InputError(f"{name} must list from 1 to {MAX_TERMS:,} terms.")
        for entry in added:
            if not core.tokenize(entry.term):
                raise InputError(f"{name}: the term {entry.term!r} has no letter, digit or emoji.")
        entries += added
    # A group keeps its first spelling and category, so that a file can add to it by name alone.
    first = {entry.group.casefold(): entry for entry in reversed(entries)}
    homes = (first[entry.group.casefold()] for entry in entries)
    return Lexicon(
        entry._replace(group=home.group, category=home.category)
        for entry, home in zip(entries, homes, strict=True)
    )


def as_lexicon(lexicon: Lexicon | StrPath | None) -> Lexicon:
    if lexicon is None:
        return default_lexicon()
    return lexicon if isinstance(lexicon, Lexicon) else read_lexicon(lexicon)


def _read(path: StrPath, encoding: str | None) -> Iterator[Entry]:
    from evenhand.data.cells import as_strings
    from evenhand.data.tables import read_table
    from evenhand.data.textfiles import format_of, read_text

    name, kind = Path(path).name, format_of(path)
    if kind == ".txt":
        lines = filter(None, map(str.strip, read_text(path, encoding).splitlines()))
        yield from (Entry(line, line, _CATEGORY, _FORM) for line in lines if line[0] != "#")
    elif kind in (".toml", ".json"):
        try:
            content = (tomllib if kind == ".toml" else json).loads(read_text(path, encoding))
        except (json.JSONDecodeError, tomllib.TOMLDecodeError, RecursionError) as error:
            raise InputError(f"{name} is not valid {kind[1:].upper()}: {error}") from None
        yield from _nested(content, name)
    else:
        table = read_table(path, expected=["term"], encoding=encoding)
        columns = [
            as_strings(table.column(field, "the word term in its header"), field).to_pylist()
            if field == "term" or table.find(field)
            else [""] * len(table.row_numbers)
            for field in Entry._fields
        ]
        for cells in zip(*columns, strict=True):
            term, group, category, form = (" ".join(cell.split()) for cell in cells)
            yield Entry(term, group or term, category or _CATEGORY, form.lower() or _FORM)


def _nested(content: Any, name: str, path: tuple[str, ...] = ()) -> Iterator[Entry]:
    """Lists of terms under category, group and form. The later levels may be left out."""
    if isinstance(content, Mapping) and len(path) < 3:
        for key, inner in content.items():
            yield from _nested(inner, name, (*path, key.strip()))
    elif isinstance(content, list) and all(isinstance(term, str) for term in content):
        for term in map(str.strip, content):
            category, group, form = (*path, *(_CATEGORY, term, _FORM)[len(path) :])
            yield Entry(term, "" if category == "ignore" else group, category, form)
    else:
        where = ".".join(path) or "the top"
        raise InputError(f"{name}: expected a list of terms at {where} (category.group.form).")
