"""The hooks. They only register named factories; the work runs through typed protocols."""

from collections.abc import Callable
from typing import Any, Literal

import pluggy

API_VERSION = 1
"""A plugin module may set `EVENHAND_API` to the version that it was written for."""

Kind = Literal["encoder", "tagger", "subspace", "mitigation", "ocr", "loader"]

Factory = Callable[..., Any] | str
"""A class or function that takes the plugin's options as keywords. As `"module:name"`, it is
imported only when it is used."""

Register = Callable[[str, Factory], None]

hookimpl = pluggy.HookimplMarker("evenhand")
hookspec = pluggy.HookspecMarker("evenhand")

HOOKS: dict[Kind, str] = {
    "encoder": "register_encoders",
    "tagger": "register_taggers",
    "subspace": "register_subspace_builders",
    "mitigation": "register_mitigations",
    "ocr": "register_ocr_engines",
    "loader": "register_model_loaders",
}


@hookspec
def register_encoders(register: Register) -> None:
    """Register encoders, which turn texts into vectors."""


@hookspec
def register_taggers(register: Register) -> None:
    """Register object taggers, which turn images into tag probabilities."""


@hookspec
def register_subspace_builders(register: Register) -> None:
    """Register subspace builders, which find the directions to remove from vectors."""


@hookspec
def register_mitigations(register: Register) -> None:
    """Register mitigations, which correct a classifier."""


@hookspec
def register_ocr_engines(register: Register) -> None:
    """Register OCR engines, which read the text of images."""


@hookspec
def register_model_loaders(register: Register) -> None:
    """Register model loaders, each named by the prefix of the model references that it opens."""
