"""The images of a data set: finding their files, and reading text and tags from them."""

import itertools
import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from evenhand.errors import EvenhandError, InputError, listing
from evenhand.files import StrPath
from evenhand.images.sources import ImageError, content, inside, named
from evenhand.progress import Progress
from evenhand.workers import spread

if TYPE_CHECKING:
    from evenhand.images.reader import ImageReader, Reading

_JOB_IMAGES = 8


@dataclass(frozen=True)
class Images:
    """`ocr` and `tagger` are the engines that read the images, or that were asked for."""

    sources: Sequence[Any]
    """For each row a path, bytes, a PIL image, `None`, or the `ImageError` of a refused path."""
    ocr: str = "auto"
    tagger: str = "auto"


def image_files(cells: Sequence[str], table: Path, folder: StrPath | None) -> list[Any]:
    """The file that each cell names, in `folder` or else beside the table."""
    if folder is not None and not Path(folder).is_dir():
        raise InputError(f"There is no image folder {folder}.")
    home = Path(folder) if folder else _folder_holding(cells, table.parent)
    return [_file(home, cell) if cell.strip() else None for cell in cells]


def _file(folder: Path, cell: str) -> Path | ImageError:
    try:
        return inside(folder, cell)
    except ImageError as error:
        return ImageError(str(error))


def _folder_holding(cells: Sequence[str], beside: Path) -> Path:
    """The table's own folder or, as in MAMI's layout, the one folder in it that has the files."""
    sample = list(itertools.islice(filter(str.strip, cells), 100))

    def holds(folder: Path) -> bool:
        files = (_file(folder, cell) for cell in sample)
        return any(isinstance(file, Path) and os.path.isfile(file) for file in files)  # noqa: PTH113

    if holds(beside):
        return beside
    inner = (path for path in sorted(beside.iterdir()) if path.is_dir() and not path.is_symlink())
    found = list(filter(holds, inner))
    if len(found) > 1:
        raise InputError(
            f"The images could be those in {listing(path.name for path in found)}; name one "
            "with --image-folder."
        )
    return found[0] if found else beside


def readings(
    reader: "ImageReader", sources: Sequence[Any], progress: Progress, client: Any
) -> Iterator["Reading | EvenhandError"]:
    if client is None:
        yield from reader.stream(sources, progress)
        return
    starts = range(0, len(sources), _JOB_IMAGES)
    jobs = ([*map(portable, sources[start : start + _JOB_IMAGES])] for start in starts)
    for start, results in zip(starts, spread(_read, reader, jobs, client), strict=True):
        progress("Reading images", start + len(results), len(sources))
        yield from results


def portable(source: Any) -> Any:
    """A worker may not see our files, so it is sent their bytes."""
    try:
        return content(source) if isinstance(source, str | Path) else source
    except ImageError as error:
        return named(source, error)


def _read(reader: "ImageReader", sources: list[Any]) -> list["Reading | EvenhandError"]:
    results = reader.stream([source for source in sources if not isinstance(source, ImageError)])
    return [source if isinstance(source, ImageError) else next(results) for source in sources]
