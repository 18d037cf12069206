"""Long texts are judged by their worst passage, so that harmless words cannot bury abuse."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from evenhand._core import model as core
from evenhand._core.text import tokenize


@dataclass(frozen=True)
class Windows:
    """A text of more than `long` terms gets the logit of its worst `window` terms, less
    `penalty` × ln(windows), since among many harmless windows one looks bad by luck."""

    long: int
    window: int
    penalty: float

    def __post_init__(self) -> None:
        if not (2 <= self.window <= self.long and 0 <= self.penalty < 1e6):
            raise ValueError("the window is out of range")

    @classmethod
    def suiting(cls, texts: Sequence[str], labels: NDArray[np.bool]) -> "Windows":
        """For training texts such as these."""
        sample = slice(None, None, len(texts) // 2_000 + 1)
        lengths = np.array([len(tokenize(text)) for text in texts[sample]])
        abusive = lengths[labels[sample]] if labels[sample].any() else lengths
        long = int(np.clip(np.quantile(lengths, 0.98), 64, 256))
        return cls(long, int(np.clip(np.median(abusive), 20, 40)), 0.65)

    def cut(self, text: str) -> Sequence[tuple[int, int]]:
        """Where the text's half-overlapping passages are. One that is not long is its own."""
        tokens = core.tokens(text) if len(text) > self.long else ()
        if len(tokens) <= self.long:
            return [(0, len(text))]
        last = len(tokens) - self.window
        starts = [*range(0, last, self.window // 2), last]
        return [(tokens[at][1][0], tokens[at + self.window - 1][1][1]) for at in starts]

    def toll(self, passages: NDArray[np.int64]) -> NDArray[np.float64]:
        return self.penalty * np.log((passages + 1) / 2)
