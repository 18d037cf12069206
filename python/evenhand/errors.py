"""The errors that Evenhand raises. Each is also the built-in that a caller would catch."""

import importlib
from collections.abc import Iterable
from types import ModuleType


class EvenhandError(Exception):
    """The base of every error that Evenhand raises on purpose."""


class InputError(EvenhandError, ValueError):
    """A file, value or option cannot be used. The message gives the cause and the fix."""


class MissingFileError(InputError, FileNotFoundError):
    """A path leads to no file."""


class PluginError(EvenhandError, RuntimeError):
    """A plugin or a user's classifier failed, or broke its contract. The message names it."""


class MissingDependencyError(EvenhandError, ImportError):
    """An optional package or program is absent. The message gives the install command."""


def require(module: str, *, extra: str) -> ModuleType:
    """Import a module that one of Evenhand's extras brings."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise MissingDependencyError(
            f'This needs {module}. In Evenhand\'s source folder, run: pip install ".[{extra}]"'
        ) from error


def listing(names: Iterable[object], *, most: int = 20) -> str:
    """Names for a message: quoted, escaped and bounded in length."""
    quoted = [repr(str(name)[:60]) for name in names]
    more = f" and {len(quoted) - most:,} more" if len(quoted) > most else ""
    return ", ".join(quoted[:most]) + more if quoted else "none"
