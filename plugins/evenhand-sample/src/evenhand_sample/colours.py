"""A tagger that names the strong colours of an image, such as those of a logo or a frame."""

from collections.abc import Sequence

import numpy as np
from PIL import Image

from evenhand import InputError

HUES = ("red", "yellow", "green", "cyan", "blue", "magenta")


class Colours:
    """A colour that covers `share` of the image gets the probability ½, and twice that gets 1."""

    thread_safe = True
    cache_key = "1"

    def __init__(self, share: float = 0.02) -> None:
        if not 0 < share <= 0.5:
            raise InputError("colours' share must be above 0 and at most 0.5.")
        self.share = share

    def tag(self, images: Sequence[Image.Image]) -> list[dict[str, float]]:
        return [self._tags(image) for image in images]

    def _tags(self, image: Image.Image) -> dict[str, float]:
        small = image.resize((96, 96), Image.Resampling.NEAREST).convert("HSV")
        hue, saturation, value = np.asarray(small).reshape(-1, 3).T / 255
        strong = np.rint(hue * 6).astype(int)[(saturation > 0.6) & (value > 0.4)] % 6
        shares = np.bincount(strong, minlength=6) / len(hue)
        chances = np.minimum(shares / (2 * self.share), 1).round(3).tolist()
        return {name: chance for name, chance in zip(HUES, chances, strict=True) if chance}
