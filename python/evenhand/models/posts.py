"""Posts as callers hand them in: texts, images, tags and an outside classifier's scores."""

import hashlib
import os
from collections.abc import Iterable, Mapping, Sequence
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from evenhand._core import model as core
from evenhand.data.tags import as_tags
from evenhand.errors import InputError, listing
from evenhand.images.sources import ImageError
from evenhand.plugins.mitigations import Floats, Tags
from evenhand.unicode import valid_text


class Post(NamedTuple):
    text: str
    image: Any
    tags: Tags
    score: float | None

    @classmethod
    def of(cls, text: Any = None, image: Any = None, tags: Any = None, score: Any = None) -> "Post":
        if not isinstance(text, str) and not (text is None and (image is not None or tags)):
            raise InputError(f"A post's text must be a string, not {type(text).__name__}.")
        if tags is not None and not isinstance(tags, Mapping | Sequence | set):
            raise InputError("Tags must be a dict of tag to probability, or a list of tags.")
        if score is not None and not (isinstance(score, Real) and 0 <= float(score) <= 1):
            raise InputError("The classifier's score must be a number from 0 to 1.")
        if isinstance(image, ImageError):
            raise image
        return cls(
            valid_text(text or ""), image, as_tags(tags), None if score is None else float(score)
        )

    @classmethod
    def from_item(cls, item: Any) -> "Post":
        """From a text, an image, a (text, image) pair, or a dict with any of the four fields."""
        if isinstance(item, Mapping):
            if unknown := item.keys() - set(cls._fields):
                raise InputError(
                    f"An item may have {listing(cls._fields)}, not {listing(unknown)}."
                )
            return cls.of(**item)
        if isinstance(item, tuple) and len(item) == 2:
            return cls.of(*item)
        is_image = isinstance(item, bytes | os.PathLike) or hasattr(item, "getbands")
        return cls.of(image=item) if is_image else cls.of(item)

    def showing(self, text: str, tags: Tags) -> "Post":
        """With what one frame of its image holds. The caller's own tags win."""
        both = "\n".join(filter(None, dict.fromkeys((self.text, valid_text(text)))))
        return Post(both, None, {**as_tags(tags), **self.tags}, self.score)


def as_texts(texts: Any) -> Sequence[str]:
    """A list of valid strings, or a data set's column. A missing text is an empty one."""
    if isinstance(texts, str):
        texts = [texts]
    if hasattr(texts, "packed"):
        return texts  # type: ignore[no-any-return]
    if isinstance(texts, list | tuple) and all(isinstance(text, str) for text in texts):
        return [*map(valid_text, texts)]
    from evenhand.data.texts import Texts

    return Texts(texts)


def packed_parts(texts: Sequence[str]) -> Iterable[tuple[int, Any]]:
    """The count and the kernels' form of each part of the texts that fits in memory."""
    if hasattr(texts, "parts"):
        return ((len(part), part.packed()) for part in texts.parts())
    return [(len(texts), texts)]


def checked_given(scores: Any, count: int) -> Floats:
    """An outside classifier's scores of `count` posts."""
    try:
        values = np.asarray(scores, np.float64).reshape(count)
    except (TypeError, ValueError):
        raise InputError(f"Give one score for each of the {count:,} texts.") from None
    if len(bad := np.flatnonzero(~((values >= 0) & (values <= 1)))):
        raise InputError(f"Row {bad[0] + 1}: the classifier's score must be from 0 to 1.")
    return values


def fingerprints(texts: Sequence[str], tags: Sequence[Tags] | None) -> NDArray[np.uint64]:
    """The same for posts with the same terms. Where there are none, the tags tell posts apart."""
    prints = np.concatenate([core.fingerprints(packed) for _, packed in packed_parts(texts)])
    for row in np.flatnonzero(prints == 0).tolist():
        if tags and tags[row]:
            held = repr(sorted(tags[row].items())).encode()
            prints[row] = int.from_bytes(hashlib.blake2b(held, digest_size=8).digest())
    return prints
