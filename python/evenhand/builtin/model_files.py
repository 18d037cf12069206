"""The loader of Evenhand's own model files."""

from typing import Any

from evenhand.plugins.hooks import Register, hookimpl


@hookimpl
def register_model_loaders(register: Register) -> None:
    register("evenhand", from_file)


def from_file(reference: str) -> Any:
    from evenhand.models.moderator import Moderator

    return Moderator.load(reference)
