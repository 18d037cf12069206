"""How long jobs tell a front how far they are. The library itself prints nothing."""

from collections.abc import Callable

Progress = Callable[[str, int, int], None]
"""Called with the step's name, the items done and the items in all."""


def silent(step: str, done: int, total: int) -> None:
    """The default `Progress`."""
