"""Any image file or PIL image, as the upright RGB frames that a viewer would see."""

import io
import math
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, Image, ImageSequence, UnidentifiedImageError

from evenhand.images.locks import ProcessLock
from evenhand.images.sources import ImageError, ImageSource, content, named

MAX_PIXELS = 80_000_000
MAX_EDGE = 32_000
MAX_FRAMES = 2_000
MAX_PIXELS_IN_ALL_FRAMES = 1_000_000_000
SAMPLED_FRAMES = 12
WORKING_PIXELS = 8_000_000
"""Larger frames are scaled down to this before any engine sees them."""

# Pillow reads many more, some by running other programs on the file.
FORMATS = ("JPEG", "PNG", "GIF", "WEBP", "AVIF", "BMP", "TIFF")

_UPRIGHT = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}

# Loading and seeking change a PIL image, and a caller may hand the same one to many threads.
_callers_image = ProcessLock()


@dataclass(frozen=True)
class Picture:
    frames: dict[int, Image.Image]
    """The sampled frames, by their place in the file."""
    notes: tuple[str, ...] = ()


def decode(source: bytes | Image.Image) -> Picture:
    """The frames to read. They are copies: a caller's image stays as it was."""
    with _opened(source) as image:
        # The further pictures of an MPO are previews and depth maps, which no viewer shows.
        if image.format == "MPO" or not getattr(image, "is_animated", False):
            return Picture({0: _as_seen(image)})
        position, info = image.tell(), dict(image.info)
        try:
            return _sampled(image)
        finally:
            image.seek(position)
            image.info = info


def thumbnail(source: ImageSource, *, side: int = 256) -> bytes:
    """A small JPEG of the image's first frame, with none of its metadata."""
    try:
        with _opened(source if isinstance(source, Image.Image) else content(source)) as image:
            small = _as_seen(image)
    except ImageError as error:
        raise named(source, error) from None
    small.thumbnail((side, side))
    file = io.BytesIO()
    small.save(file, "JPEG", quality=70)
    return file.getvalue()


def fit(
    image: Image.Image, side: float, *, least_scale: float = 0, multiple: int = 1
) -> Image.Image:
    """The image scaled to about `side` × `side` pixels, each edge a multiple of `multiple`.

    It is scaled by no less than `least_scale`, which keeps the small print of a large image. A
    strip more than twice as long as it is wide gets up to four times the area.
    """
    short, long = sorted(image.size)
    area = side**2 * min(max(long / short / 2, 1), 4)
    scale = max(min(math.sqrt(area / (short * long)), 8 * side / long), least_scale)
    width, height = (max(round(edge * scale / multiple), 1) * multiple for edge in image.size)
    return image.resize((width, height), Image.Resampling.BILINEAR)


@contextmanager
def _opened(source: bytes | Image.Image) -> Iterator[Image.Image]:
    try:
        if isinstance(source, Image.Image):
            with _callers_image():
                yield source
        else:
            with Image.open(io.BytesIO(source), formats=FORMATS) as image:
                yield image
    except ImageError:
        raise
    except UnidentifiedImageError:
        raise ImageError(f"It is damaged, or is none of {', '.join(FORMATS)}.") from None
    except (Image.DecompressionBombError, Image.DecompressionBombWarning):
        raise ImageError(f"It is over the limit of {MAX_PIXELS:,} pixels.") from None
    except Exception as error:  # Pillow's decoders raise errors of many types.
        raise ImageError(f"It is cut or damaged ({error}).") from None


def _as_seen(image: Image.Image) -> Image.Image:
    pixels = image.width * image.height
    if pixels > MAX_PIXELS:
        raise ImageError(f"It is over the limit of {MAX_PIXELS:,} pixels.")
    if max(image.size) > MAX_EDGE:
        raise ImageError(f"It has an edge over the limit of {MAX_EDGE:,} pixels.")
    if not pixels:
        raise ImageError("It has no pixels.")
    frame = _rgb(image)
    frame.info = {}
    if pixels > WORKING_PIXELS:
        scale = math.sqrt(WORKING_PIXELS / pixels)
        frame = frame.resize((math.ceil(frame.width * scale), math.ceil(frame.height * scale)))
    # With no orientation, or with broken EXIF, the pixels stay as they are.
    with suppress(Exception):
        frame = frame.transpose(_UPRIGHT[image.getexif()[ExifTags.Base.Orientation]])
    return frame


def _rgb(image: Image.Image) -> Image.Image:
    if image.mode.startswith(("I", "F")):
        # Pillow would clip deep pixels at 255, which leaves a white page.
        values = np.nan_to_num(np.asarray(image, np.float32), posinf=0, neginf=0)
        values -= values.min()
        values *= 255 / (values.max() or 1)
        return Image.fromarray(values.round().astype(np.uint8)).convert("RGB")
    if not image.has_transparency_data:
        return image.convert("RGB")
    # What is drawn must stand out, so the backdrop is the shade that the fewest pixels are near.
    drawn = image.convert("RGBA")
    shades = drawn.convert("L").histogram(mask=drawn.getchannel("A"))
    shade = min((255, 0, 128), key=lambda shade: sum(shades[max(shade - 64, 0) : shade + 64]))
    frame = Image.new("RGB", image.size, (shade, shade, shade))
    frame.paste(drawn, mask=drawn)
    return frame


def _sampled(image: Image.Image) -> Picture:
    """Half the frames spread over the running time; the rest are those least like any taken."""
    sketches: list[NDArray[np.int16]] = []
    durations, pixels = [], 0
    for frame in ImageSequence.Iterator(image):
        pixels += frame.width * frame.height
        if len(sketches) == MAX_FRAMES or pixels > MAX_PIXELS_IN_ALL_FRAMES:
            raise ImageError(
                f"It is over the limit of {MAX_FRAMES:,} frames, "
                f"or of {MAX_PIXELS_IN_ALL_FRAMES:,} pixels in all."
            )
        sketch = _as_seen(frame).resize((48, 48), Image.Resampling.BOX)
        sketches.append(np.asarray(sketch, np.int16).ravel())
        durations.append(frame.info.get("duration") or 100)

    ends = np.cumsum(durations)
    moments = np.linspace(0, ends[-1], SAMPLED_FRAMES // 2)
    spread = np.searchsorted(ends, moments).tolist()
    rows, taken = np.stack(sketches), list[int]()
    novelty = np.full(len(rows), np.inf)
    while len(taken) < SAMPLED_FRAMES and novelty.any():
        index = spread.pop(0) if spread else int(novelty.argmax())
        if novelty[index]:
            taken.append(index)
            novelty = np.minimum(novelty, np.abs(rows - rows[index]).sum(axis=1))

    frames = {}
    for index in sorted(taken):
        image.seek(index)
        frames[index] = _as_seen(image)
    note = f"{len(taken)} of {len(rows):,} frames were read."
    return Picture(frames, (note,) if novelty.any() else ())
