"""Reads images, one at a time or in batches on all cores."""

import hashlib
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from functools import lru_cache, partial
from itertools import islice
from typing import Any

from PIL import Image

from evenhand.errors import EvenhandError, InputError, MissingDependencyError, PluginError
from evenhand.files import StrPath
from evenhand.images.cache import Cache, cache_folder
from evenhand.images.pixels import WORKING_PIXELS, Picture, decode
from evenhand.images.sources import ImageError, ImageSource, content, named
from evenhand.images.steps import OFF, Step, StepKind, resolve
from evenhand.plugins.registry import Registry, default_registry
from evenhand.progress import Progress, silent

BATCH = 4
"""The most images in one call of a plugin. An animation counts once, with its sampled frames."""


@dataclass(frozen=True)
class Frame:
    """What one frame holds. `index` is its place in the file, from 0."""

    text: str
    tags: dict[str, float]
    index: int = 0


@dataclass(frozen=True)
class Reading:
    """What an image holds. `ocr` and `tagger` are the specs that read it, or `"none"`."""

    frames: tuple[Frame, ...]
    ocr: str
    tagger: str
    notes: tuple[str, ...] = ()

    @property
    def text(self) -> str:
        """The text of all frames, each different one once."""
        return "\n".join(dict.fromkeys(frame.text for frame in self.frames if frame.text))

    @property
    def tags(self) -> dict[str, float]:
        """Each tag's highest probability in any frame, the likeliest first."""
        tags: dict[str, float] = {}
        pairs = (pair for frame in self.frames for pair in frame.tags.items())
        for tag, probability in sorted(pairs, key=lambda pair: (-pair[1], pair[0])):
            tags.setdefault(tag, probability)
        return tags

    def to_dict(self) -> dict[str, Any]:
        """Plain values. `frames` is left out for a still image, where it adds nothing."""
        frames = {"frames": [asdict(frame) for frame in self.frames]} if self.frames[1:] else {}
        engines = {"ocr": self.ocr, "tagger": self.tagger}
        return {"text": self.text, "tags": self.tags, **frames, **engines, "notes": [*self.notes]}


@dataclass
class _Item:
    """An image on its way through the steps."""

    digest: str = ""
    pixels: list[Image.Image] = field(default_factory=list)
    indices: list[int] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    results: dict[StepKind, list[Any]] = field(default_factory=dict)
    error: EvenhandError | None = None


class ImageReader:
    """An OCR engine and a tagger, built once for each process and shared by its threads.

    `ocr` and `tagger` name plugins: `"auto"` is the most accurate one installed, and `None` or
    `"none"` turns that step off. `cache` is a folder to keep results in, or `True` for the usual
    one; the default keeps nothing.
    """

    def __init__(
        self,
        *,
        ocr: str | None = "auto",
        tagger: str | None = "auto",
        cache: bool | StrPath | None = False,
        registry: Registry | None = None,
    ) -> None:
        self._options = {"cache": cache, "registry": registry}
        registry = registry or default_registry()
        self.ocr = resolve("ocr", ocr, registry)
        self.tagger = resolve("tagger", tagger, registry)
        specs: dict[StepKind, str] = {"ocr": self.ocr, "tagger": self.tagger}
        self._steps = [Step(kind, spec, registry) for kind, spec in specs.items() if spec != OFF]
        folder = cache_folder(cache)
        self._cache = Cache(folder) if folder else None
        self.notes: tuple[str, ...] = ()
        """What a user should know about the choice of plugins. Every reading repeats it."""
        if tagger == "auto" and self.tagger == OFF:
            self.notes += ("No object tagger is installed, so images give text alone.",)
        if "auto" in (ocr, tagger):
            self.notes += tuple(
                f"The plugin package {package} failed to load, so it was not used: {why}"
                for package, why in registry.broken.items()
            )

    def __reduce__(self) -> tuple[Any, ...]:
        return partial(ImageReader, ocr=self.ocr, tagger=self.tagger, **self._options), ()  # type: ignore[arg-type]

    def read(self, source: ImageSource) -> Reading:
        """Read one image, or raise `ImageError` or `PluginError`."""
        (result,) = self._read_batch([source])
        if isinstance(result, EvenhandError):
            raise result
        return result

    def read_many(
        self, sources: Iterable[ImageSource], progress: Progress = silent
    ) -> list[Reading | EvenhandError]:
        """A reading or an error for each image, in order.

        Only what would fail every image raises: a missing program or package, or a bad option.
        """
        return list(self.stream(sources, progress))

    def stream(
        self, sources: Iterable[ImageSource], progress: Progress = silent
    ) -> Iterator[Reading | EvenhandError]:
        """As `read_many`, with each result as soon as it is ready."""
        from joblib import cpu_count  # Unlike os.cpu_count, it obeys a container's quota.

        if isinstance(sources, str | bytes):
            raise InputError("Give a list of images here, or give one image to read().")
        waiting = sources if isinstance(sources, Sequence) else list(sources)
        if not waiting:
            return
        progress("Reading images", 0, len(waiting))
        for step in self._steps:
            step.engine()
        cores, done = cpu_count(), 0
        batches = _batches(waiting, cores)
        pool = ThreadPoolExecutor(cores, "evenhand-images")
        try:
            running: deque[Future[list[Reading | EvenhandError]]] = deque()
            while done < len(waiting):
                for batch in islice(batches, 4 * cores - len(running)):
                    running.append(pool.submit(self._read_batch, batch))
                results = running.popleft().result()
                done += len(results)
                progress("Reading images", done, len(waiting))
                yield from results
        finally:
            pool.shutdown(wait=False, cancel_futures=True)

    def _read_batch(self, sources: Sequence[ImageSource]) -> list[Reading | EvenhandError]:
        items: list[_Item] = []
        for place, source in enumerate(sources, 1):
            items.append(self._open(source))
            held = sum(frame.width * frame.height for item in items for frame in item.pixels)
            if place == len(sources) or held >= WORKING_PIXELS:
                for step in self._steps:
                    self._run(step, [i for i in items if not (i.error or step.kind in i.results)])
                for item in items:
                    item.pixels = []
        return [item.error or self._reading(item) for item in items]

    def _open(self, source: ImageSource) -> _Item:
        """What the cache knows of the image, and its pixels if that is not all."""
        item = _Item()
        try:
            data = decode(source) if isinstance(source, Image.Image) else content(source)
            if self._cache:
                item.digest = _digest(data)
                self._recall(self._cache, item)
            if not item.results or len(item.results) < len(self._steps):
                picture = data if isinstance(data, Picture) else decode(data)
                item.indices, item.pixels = list(picture.frames), list(picture.frames.values())
                item.notes = list(picture.notes)
        except ImageError as error:
            item.error = named(source, error)
        return item

    def _recall(self, cache: Cache, item: _Item) -> None:
        for step in self._steps:
            if step.cache_key and (entry := cache.get(item.digest, step.cache_key)):
                with suppress(PluginError, TypeError, ValueError):  # A damaged entry is a miss.
                    indices, notes, results = entry
                    if step.checked(results, indices):
                        item.results[step.kind] = results
                        item.indices, item.notes = indices, notes

    def _run(self, step: Step, items: list[_Item]) -> None:
        if not items:
            return
        step.engine()  # A plugin that cannot be built is no fault of these images.
        try:
            results = iter(step.run([frame for item in items for frame in item.pixels]))
        except MissingDependencyError:
            raise
        except EvenhandError as error:
            if len(items) == 1:
                # A fresh error, since the traceback would keep the pixels in memory.
                kind = ImageError if isinstance(error, ImageError) else PluginError
                items[0].error = kind(str(error))
            else:
                for item in items:
                    self._run(step, [item])
            return
        for item in items:
            item.results[step.kind] = list(islice(results, len(item.pixels)))
            if self._cache and step.cache_key:
                entry = [item.indices, item.notes, item.results[step.kind]]
                # A full disk or a read-only home costs the next run time, and this one nothing.
                with suppress(OSError, InputError):
                    self._cache.put(entry, item.digest, step.cache_key)

    def _reading(self, item: _Item) -> Reading:
        texts = item.results.get("ocr") or ["" for _ in item.indices]
        tags = item.results.get("tagger") or [{} for _ in item.indices]
        frames = tuple(map(Frame, texts, tags, item.indices))
        return Reading(frames, self.ocr, self.tagger, (*self.notes, *item.notes))


def _batches(sources: Sequence[ImageSource], cores: int) -> Iterator[Sequence[ImageSource]]:
    """Batches that shrink towards the end, so that the cores finish together."""
    start = 0
    while start < len(sources):
        size = max(min(BATCH, (len(sources) - start) // (2 * cores)), 1)
        yield sources[start : start + size]
        start += size


def _digest(data: bytes | Picture) -> str:
    if isinstance(data, bytes):
        return hashlib.sha256(data).hexdigest()
    frames = [(i, frame.size, _digest(frame.tobytes())) for i, frame in data.frames.items()]
    return repr((frames, data.notes))


def read_image(
    source: ImageSource,
    *,
    ocr: str | None = "auto",
    tagger: str | None = "auto",
    registry: Registry | None = None,
) -> Reading:
    """The text and the object tags of an image: a path, bytes or a PIL image.

    `ocr` and `tagger` are as for `ImageReader`. Their models stay loaded for the next call.
    """
    return _kept_reader(ocr, tagger, registry).read(source)


@lru_cache(maxsize=4)
def _kept_reader(ocr: str | None, tagger: str | None, registry: Registry | None) -> ImageReader:
    return ImageReader(ocr=ocr, tagger=tagger, registry=registry)
