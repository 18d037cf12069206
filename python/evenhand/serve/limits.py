"""How much a request may ask for, and how one is turned down."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass

from evenhand.errors import InputError, listing

MIB = 2**20
MOST_TAGS = 200
"""Each tag costs one more scoring of its post when reasons are asked for."""


@dataclass(frozen=True, kw_only=True)
class Limits:
    """The first four are for one request (413). `waiting` and `held` are for one worker (503)."""

    body: int = 32 * MIB
    """Bytes."""
    batch: int = 1_000
    """Posts."""
    characters: int = 2_000_000
    """Of all its texts together."""
    images: int = 16
    waiting: int = 256
    """Requests in the queue for texts, and in that for images."""
    held: int = 512 * MIB
    """Bytes of the bodies of unanswered requests. One body of the largest size always fits."""
    upload_seconds: float = 60
    """For a body to arrive (408)."""

    def __post_init__(self) -> None:
        for name, value in asdict(self).items():
            if not value > 0:
                raise InputError(f"The limit on {name} must be above 0.")

    @classmethod
    def parse(cls, given: Mapping[str, str]) -> "Limits":
        """From names and whole numbers, as typed on a command line."""
        known = asdict(cls())
        for name, value in given.items():
            if name not in known or not value.isdecimal():
                raise InputError(f"A limit is NAME=N: a whole number for one of {listing(known)}.")
        return cls(**{name: int(value) for name, value in given.items()})


class Refusal(Exception):
    """An answer other than 200. Its message goes to the caller, and never to a log."""

    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status


def within(count: int, limit: int, what: str) -> None:
    if count > limit:
        raise Refusal(413, f"The request is over the limit of {limit:,} {what}. Send less at once.")


def busy() -> Refusal:
    return Refusal(503, "The server has too much work waiting. Try again shortly.")
