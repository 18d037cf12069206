"""A Parquet file, or a folder of them."""

from collections.abc import Callable, Iterator
from pathlib import Path
from urllib.parse import unquote

import pyarrow as pa
from pyarrow import parquet

from evenhand.errors import InputError, listing

ENDINGS = (".parquet", ".pq")
_BATCH_ROWS = 100_000


def parquet_files(folder: Path) -> list[Path]:
    """In order of name. Writers keep their drafts and logs under names that start with _ or ."""
    return sorted(
        file
        for file in folder.rglob("*")
        if file.suffix.lower() in ENDINGS
        and file.is_file()
        and not any(part[0] in "._" for part in file.relative_to(folder).parts)
    )


def parquet_batches(path: Path, used: Callable[[str], bool]) -> Iterator[pa.Table]:
    """Columns that are not `used` are left unread, as nulls. A `name=value` folder is a column."""
    files = parquet_files(path) if path.is_dir() else [path]
    if not files:
        raise InputError(f"{path} is a folder with no .parquet file in it; give a table file.")
    first: set[str] | None = None
    for file in files:
        folders = file.relative_to(path).parts[:-1]
        constants = dict(part.split("=", 1) for part in folders if "=" in part)
        try:
            with parquet.ParquetFile(file) as source:
                names = source.schema_arrow.names
                wanted = [name for name in names if used(name)]
                if first is not None and (differing := first ^ {*wanted, *constants}):
                    raise InputError(
                        f"{file.name} and {files[0].name} differ in the columns "
                        f"{listing(sorted(differing))}; a folder must hold one table."
                    )
                first = {*wanted, *constants}
                for batch in source.iter_batches(_BATCH_ROWS, columns=wanted):
                    yield _complete(batch, names, constants)
        except (pa.ArrowException, OSError) as error:
            raise InputError(f"{file.name} is not a whole Parquet file: {error}") from None


def _complete(batch: pa.RecordBatch, names: list[str], constants: dict[str, str]) -> pa.Table:
    read = dict(zip(batch.schema.names, batch.columns, strict=True))
    for name, value in constants.items():
        cell = "" if value == "__HIVE_DEFAULT_PARTITION__" else unquote(value)
        read.setdefault(name, pa.repeat(cell, batch.num_rows))
    names = [*names, *(name for name in constants if name not in names)]
    return pa.Table.from_arrays(
        [read.get(name, pa.nulls(batch.num_rows)) for name in names], names=names
    )
