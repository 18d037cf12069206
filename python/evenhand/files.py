"""Paths in and out. An output appears whole or not at all, and never replaces an input."""

import os
import secrets
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from evenhand.errors import InputError, MissingFileError

StrPath = str | os.PathLike[str]


def existing_file(path: StrPath) -> Path:
    """The path, once it is known to lead to a file."""
    file = Path(path)
    if file.is_dir():
        raise InputError(f"{file} is a folder; give a file.")
    if not file.exists():
        raise MissingFileError(f"There is no file {file}.")
    return file


def check_output(path: StrPath, *, inputs: Iterable[StrPath] = ()) -> Path:
    """Refuse a destination that cannot be written, before any long work is done for it."""
    file = Path(path)
    if file.exists() and not file.is_file():
        raise InputError(f"Cannot write {file}: it is not a regular file; give a file name.")
    if not file.parent.is_dir():
        raise InputError(f"Cannot write {file}: the folder {file.parent} does not exist.")
    if file.exists() and any(Path(other).exists() and file.samefile(other) for other in inputs):
        raise InputError(f"Cannot write {file}: it is an input; choose another name.")
    return file


@contextmanager
def replacing(path: StrPath, *, inputs: Iterable[StrPath] = ()) -> Iterator[Path]:
    """A temporary path to write to, which takes the final name if the block ends well."""
    file = check_output(path, inputs=inputs).resolve()
    draft = file.with_name(f".{secrets.token_hex(6)}.part")
    try:
        draft.touch(exist_ok=False)
        if file.exists():
            shutil.copymode(file, draft)
        yield draft
        draft.replace(file)
    finally:
        draft.unlink(missing_ok=True)
