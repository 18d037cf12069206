"""What an OCR engine and an object tagger must do, and the checks on what they return.

Both get a batch of upright RGB images, which they must not change. Either may also have:

- `thread_safe = True`, to be called from all cores at once. Otherwise calls take turns.
- `cache_key`, a string that changes whenever its results would. Without one, nothing is cached.
"""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, Protocol, runtime_checkable

from evenhand.errors import PluginError

if TYPE_CHECKING:
    from PIL.Image import Image


@runtime_checkable
class OcrEngine(Protocol):
    def read(self, images: Sequence["Image"], /) -> Sequence[str]:
        """The text of each image in reading order; `""` if it has none. A failure must raise."""


@runtime_checkable
class Tagger(Protocol):
    def tag(self, images: Sequence["Image"], /) -> Sequence[Mapping[str, float]]:
        """For each image, the probability that it shows each tag. A tag left out counts as 0."""


def checked_texts(result: Any, count: int, who: str) -> list[str]:
    """An OCR engine's result for `count` images, or an error that begins with `who`."""
    return [str(text) for text in _one_each(result, count, str, who)]


def checked_tags(result: Any, count: int, who: str) -> list[dict[str, float]]:
    """A tagger's result for `count` images, or an error that begins with `who`."""
    return [
        dict(_checked_tag(tag, value, who) for tag, value in tags.items())
        for tags in _one_each(result, count, Mapping, who)
    ]


def _one_each(result: Any, count: int, kind: type, who: str) -> list[Any]:
    if isinstance(result, str | Mapping) or not hasattr(result, "__len__"):
        raise PluginError(f"{who} returned a {type(result).__name__}; it must return a list.")
    if len(result) != count:
        raise PluginError(f"{who} returned {len(result)} results for {count} images.")
    for item in result:
        if not isinstance(item, kind):
            raise PluginError(
                f"{who} returned a {type(item).__name__} for an image, not a {kind.__name__}."
            )
    return list(result)


def _checked_tag(tag: Any, value: Any, who: str) -> tuple[str, float]:
    if not isinstance(tag, str) or not tag.strip():
        raise PluginError(f"{who} returned the tag {tag!r}; a tag is a name.")
    if not hasattr(value, "__float__") or not 0 <= float(value) <= 1:
        raise PluginError(
            f"{who} returned {value} for {tag!r}, which is not a probability from 0 to 1. "
            "Logits need a sigmoid or a softmax."
        )
    return str(tag), float(value)
