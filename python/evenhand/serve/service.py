"""The models behind the routes, and the threads that keep slow work off the event loop."""

import asyncio
import functools
import logging
import os
import traceback
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeAlias, TypeVar

from evenhand.errors import InputError, MissingDependencyError
from evenhand.files import StrPath
from evenhand.models.decision import Decision
from evenhand.models.moderator import Moderator
from evenhand.serve.bodies import image_bytes
from evenhand.serve.counters import Counters
from evenhand.serve.limits import MOST_TAGS, Limits, Refusal, busy, within

T = TypeVar("T")
Model: TypeAlias = Moderator | StrPath
Post: TypeAlias = Mapping[str, Any]

DEFAULT = "default"
THREADS = 2

# Up to here an instant model is done in about a millisecond, and a thread would only add to it.
_INSTANT_CHARACTERS = 10_000
_INSTANT_POSTS = 32

_log = logging.getLogger("evenhand.serve")


def loaded(*groups: Mapping[str, Model]) -> list[dict[str, Moderator]]:
    """The groups with a model for each path. A file that is named twice is opened once."""
    load = functools.cache(Moderator.load)
    return [
        {
            name: load(os.fspath(model)) if isinstance(model, str | os.PathLike) else model
            for name, model in group.items()
        }
        for group in groups
    ]


def refusal(error: Exception, bad_input: int) -> Refusal:
    """What the caller is told of an error. The server's own faults are logged too."""
    if isinstance(error, Refusal):
        return error
    if isinstance(error, InputError):
        return Refusal(bad_input, str(error))
    # An error's message may quote the post, so the log has only its kind and its place.
    cause = error.__cause__ or error
    frames = "".join(traceback.format_tb(cause.__traceback__))
    _log.error("A post could not be judged: %s\n%s", type(cause).__name__, frames)
    if isinstance(error, MissingDependencyError):
        return Refusal(501, str(error))
    return Refusal(500, f"The model failed with {type(cause).__name__}; see the server's log.")


def judged(model: Moderator, posts: Sequence[Post], reasons: int | None) -> list[Decision]:
    """A decision for each post, whose image is bytes or base64."""
    failed, ready = {}, []
    for at, post in enumerate(posts):
        try:
            image = post.get("image")
            ready.append({**post, "image": image_bytes(image)} if isinstance(image, str) else post)
        except InputError as error:
            failed[at] = Decision(model.model_id, model.threshold, error=error)
    if len(posts) == 1 and ready and ready[0].get("image") is None:
        try:
            return [model.moderate(**ready[0], reasons=reasons)]  # Its path is the shorter.
        except InputError as error:
            return [Decision(model.model_id, model.threshold, error=error)]
    decisions = iter(model.moderate_many(ready, reasons=reasons))
    return [failed[at] if at in failed else next(decisions) for at in range(len(posts))]


class _Lane:
    """A queue with threads of its own, which start at the first request."""

    def __init__(self, name: str, room: int) -> None:
        self._name, self._room = name, room
        self._pools: dict[int, ThreadPoolExecutor] = {}

    async def run(self, work: Callable[[], T]) -> T:
        if self._room <= 0:
            raise busy()
        if (pid := os.getpid()) not in self._pools:  # Threads do not outlive a fork.
            self._pools[pid] = ThreadPoolExecutor(THREADS, f"evenhand-{self._name}")
        self._room -= 1
        try:
            return await asyncio.get_running_loop().run_in_executor(self._pools[pid], work)
        finally:
            self._room += 1


class Service:
    """`categories` answer in OpenAI's format, `attributes` in Perspective's, `model` in ours."""

    def __init__(
        self,
        model: Model,
        categories: Mapping[str, Model],
        attributes: Mapping[str, Model],
        limits: Limits,
        routes: Sequence[str],
        metrics_folder: StrPath | None,
    ) -> None:
        own, self.categories, self.attributes = loaded({DEFAULT: model}, categories, attributes)
        self.model, self.limits = own[DEFAULT], limits
        named = {**self.categories, **self.attributes}
        for name, moderator in named.items():
            try:
                moderator.moderate("a first post", reasons=0)
            except InputError as error:
                raise InputError(f"The model for {name} cannot score a text. {error}") from error
        self.model_ids = {name: moderator.model_id for name, moderator in (own | named).items()}
        self.counters = Counters(routes, self.model_ids, metrics_folder)
        self.held = 0
        """Bytes of the bodies of unanswered requests."""
        self._texts, self._images = _Lane("texts", limits.waiting), _Lane("images", limits.waiting)

    async def run(
        self, work: Callable[[], T], models: Sequence[Moderator], posts: Sequence[Post]
    ) -> T:
        """Check the posts against the limits, and do the work on them where it delays least."""
        within(len(posts), self.limits.batch, "posts")
        characters = images = tags = 0
        for post in posts:
            characters += len(post.get("text") or "")
            images += post.get("image") is not None
            tags = max(tags, len(post.get("tags") or ()))
        within(characters, self.limits.characters, "characters")
        if images:
            within(images, self.limits.images, "images")
        if tags:
            within(tags, MOST_TAGS, "tags for a post")
        short = characters <= _INSTANT_CHARACTERS and len(posts) <= _INSTANT_POSTS
        if short and not (images or tags) and all(model.instant for model in models):
            return work()
        return await (self._images if images else self._texts).run(work)
