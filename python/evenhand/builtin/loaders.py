"""The built-in model loaders: `python:package.module:name` and `joblib:FILE`."""

import pkgutil
from typing import Any

from evenhand.errors import InputError
from evenhand.files import existing_file
from evenhand.plugins import Register, hookimpl


@hookimpl
def register_model_loaders(register: Register) -> None:
    register("python", from_module)
    register("joblib", from_joblib)


def from_module(reference: str) -> Any:
    try:
        return pkgutil.resolve_name(reference)
    except (ImportError, AttributeError, ValueError) as error:
        raise InputError(
            f"Cannot import the model {reference!r}: {error}. Write it as package.module:name."
        ) from error


def from_joblib(reference: str) -> Any:
    """Loading a pickle runs its code, so this loader is never chosen by a file's name alone."""
    import joblib

    return joblib.load(existing_file(reference))
