"""A text file as blocks of UTF-8, however it is encoded or compressed."""

import codecs
import json
from collections.abc import Iterator
from pathlib import Path

import pyarrow as pa

from evenhand.errors import InputError
from evenhand.files import StrPath, existing_file

BLOCK_BYTES = 32 << 20
_CODECS = {".gz": "gzip", ".bz2": "bz2", ".zst": "zstd"}


def format_of(path: StrPath) -> str:
    """The file's ending, past that of any compression."""
    file = Path(path)
    return (file.with_suffix("") if file.suffix in _CODECS else file).suffix.lower()


def text_blocks(path: StrPath, encoding: str | None = None) -> Iterator[bytes]:
    """Without `encoding` the file is UTF-8, or what its byte order mark says.

    UTF-8 is passed on unchecked, and a block may end inside a character: see `decoded`.
    """
    file = existing_file(path)
    try:
        with file.open("rb") as raw:
            codec = _CODECS.get(file.suffix)
            stream = pa.CompressedInputStream(raw, codec) if codec else raw
            block = stream.read(BLOCK_BYTES)
            encoding = encoding or json.detect_encoding(block)
            plain = codecs.lookup(encoding).name in ("utf-8", "utf-8-sig")
            decoder = codecs.getincrementaldecoder(encoding)()
            mark = codecs.BOM_UTF8
            while block:
                ahead = stream.read(BLOCK_BYTES)
                block = block if plain else decoder.decode(block, not ahead).encode()
                yield block.removeprefix(mark)
                block, mark = ahead, b""
    except UnicodeError:
        raise InputError(f"{file.name} is not {encoding} text; name its --encoding.") from None
    except (LookupError, OSError, TypeError) as error:
        raise InputError(f"Cannot read {file.name}: {error}") from None


def decoded(content: bytes, name: str, first_line: int = 1) -> str:
    try:
        return content.decode()
    except UnicodeDecodeError as error:
        line = first_line + content.count(b"\n", 0, error.start)
        raise InputError(
            f"{name}, line {line}: not UTF-8 text. Save the file as UTF-8, or name its encoding, "
            "as in --encoding cp1252."
        ) from None


def read_text(path: StrPath, encoding: str | None = None) -> str:
    return decoded(b"".join(text_blocks(path, encoding)), Path(path).name)
