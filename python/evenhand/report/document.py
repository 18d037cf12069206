"""What a report is made of, whatever it is shown on. Every string is plain text."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Number:
    """An estimate with its interval. With no value, `reason` says why."""

    value: float | None
    interval: Sequence[float] | None = None
    format: str = ".3f"
    reason: str | None = None

    def __str__(self) -> str:
        return "n/a" if self.value is None else format(self.value, self.format)

    @property
    def range(self) -> str:
        """The interval in words, or nothing."""
        return " to ".join(format(end, self.format) for end in self.interval or ())


Cell = str | int | Number


@dataclass(frozen=True)
class Paragraph:
    text: str


@dataclass(frozen=True)
class Finding:
    """A conclusion in plain words, and the figures behind it."""

    headline: str
    evidence: str = ""
    tone: Literal["bad", "good", "neutral"] = "neutral"


@dataclass(frozen=True)
class Figures:
    """A few headline numbers, by label."""

    items: Sequence[tuple[str, Cell]]


@dataclass(frozen=True)
class Table:
    """The terminal shows the first `terminal_rows` rows, and says how many it left out."""

    columns: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    caption: str = ""
    terminal_rows: int = 40


@dataclass(frozen=True)
class IntervalChart:
    """One estimate to a line, as a dot on its interval, beside an optional reference line."""

    title: str
    rows: Sequence[tuple[str, Number]]
    reference: tuple[str, float] | None = None


@dataclass(frozen=True)
class Point:
    x: float
    y: float
    label: str = ""
    series: str = ""


@dataclass(frozen=True)
class ScatterChart:
    title: str
    x_label: str
    y_label: str
    points: Sequence[Point]


@dataclass(frozen=True)
class Example:
    """A row of the user's data. `thumbnail` is a JPEG, shown blurred until it is clicked."""

    text: str
    caption: str
    thumbnail: bytes | None = None


@dataclass(frozen=True)
class Examples:
    """Shown folded, since the rows may be abusive."""

    title: str
    rows: Sequence[Example]


Block = Paragraph | Finding | Figures | Table | IntervalChart | ScatterChart | Examples


@dataclass(frozen=True)
class Section:
    """Charts and examples are left out of the terminal, as is a section with `terminal=False`."""

    title: str
    blocks: Sequence[Block]
    terminal: bool = True


@dataclass(frozen=True)
class Document:
    title: str
    subtitle: str
    sections: Sequence[Section]
