"""Where an image comes from, and which places a table may name."""

import os
import re
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

from evenhand.errors import InputError
from evenhand.files import StrPath

if TYPE_CHECKING:
    from PIL.Image import Image

ImageSource: TypeAlias = "StrPath | bytes | bytearray | memoryview | Image"

MAX_BYTES = 256 * 2**20

_URL = re.compile(r"\s*([a-z][a-z0-9+.-]+://|data:)", re.IGNORECASE)


class ImageError(InputError):
    """One image cannot be read."""


def inside(folder: StrPath, cell: StrPath) -> Path:
    """The file that a table's cell names, which must lie in `folder` once links are followed."""
    name = _local(cell)
    root = Path(folder).resolve()
    # Tables made on Windows separate folders with backslashes.
    relative = name.strip().replace("\\", "/")
    # On Windows, merely resolving //host/share contacts that host.
    if not relative.startswith("//"):
        path = Path(os.path.realpath(root / relative))
        if path.is_relative_to(root):
            return path
    raise ImageError(f"The image path {name[:200]!r} leaves the folder {root}; move it there.")


def content(source: object) -> bytes:
    """The bytes of an image that was given as a path or as bytes."""
    if isinstance(source, bytes | bytearray | memoryview):
        _check_size(memoryview(source).nbytes)
        return bytes(source)
    if not isinstance(source, str | os.PathLike):
        raise ImageError(f"An image is a path, bytes or a PIL image, not {type(source).__name__}.")
    path = Path(_local(source))
    try:
        if not path.is_file():
            raise ImageError("It is not a regular file." if path.exists() else "No such file.")
        _check_size(path.stat().st_size)
        return path.read_bytes()
    except OSError as error:
        raise ImageError(f"{error.strerror}.") from error


def named(source: object, error: ImageError) -> ImageError:
    """The error with its file's name, and with no traceback to keep pixels in memory."""
    is_path = isinstance(source, str | os.PathLike)
    name = repr(str(source)[:200]) if is_path else "the image"
    return ImageError(f"Cannot read {name}: {error}")


def _local(path: StrPath) -> str:
    name = os.fspath(path)
    if _URL.match(name):
        raise ImageError("URLs are not fetched; download the image and give its path.")
    if not name.strip() or "\0" in name:
        raise ImageError("The image path is empty, or holds a null character.")
    return name


def _check_size(size: int) -> None:
    if size > MAX_BYTES:
        raise ImageError(f"It is over the limit of {MAX_BYTES // 2**20} MiB.")
