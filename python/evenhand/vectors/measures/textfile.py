"""The text files that utility is measured on."""

from evenhand.errors import InputError
from evenhand.files import StrPath, existing_file

MAX_BYTES = 256 << 20


def read_lines(path: StrPath) -> list[str]:
    file = existing_file(path)
    if file.stat().st_size > MAX_BYTES:
        raise InputError(f"Cannot read {file}: it is larger than {MAX_BYTES >> 20} MiB.")
    try:
        return file.read_text("utf-8-sig").split("\n")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InputError(f"Cannot read {file}: line {line} is not UTF-8; save it so.") from None
