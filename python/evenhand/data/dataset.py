"""Rows of posts with what is known about each."""

import copy
import functools
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from evenhand.data import lists
from evenhand.data.captions import with_images_read
from evenhand.data.cells import as_numbers, distinct, fold
from evenhand.data.groups import parse_groups
from evenhand.data.labels import one_or_many, parse_labels
from evenhand.data.membership import Membership, Rows
from evenhand.data.pictures import Images
from evenhand.data.tags import Tags, as_tags, present
from evenhand.data.texts import Texts
from evenhand.errors import EvenhandError, InputError, listing

TRAIN, DEV, TEST = range(3)
_SPLITS = {
    **dict.fromkeys(("train", "training"), TRAIN),
    **dict.fromkeys(("dev", "development", "val", "valid", "validation"), DEV),
    **dict.fromkeys(("test", "testing"), TEST),
}
_PER_ROW = ("labels", "scores", "baseline", "clusters", "split", "row_numbers")


class Dataset:
    """Posts to audit or train on. Each column is a list, or a numpy, pandas, polars or Arrow one.

    `positive` names the labels to be flagged, unless they are 0/1, true/false or yes/no.
    `groups` is one column, or a mapping of category to column; `no_group` lists the values that
    mean none. Rows with one value in `clusters` are split and resampled together.

    `images` has a path, bytes, a PIL image or `None` for each row. The `ocr` engine gives the text
    of rows that have none, and the `tagger` gives the tags unless `tags` does.
    """

    def __init__(
        self,
        texts: Any = None,
        labels: Any = None,
        *,
        positive: object = None,
        groups: Any = None,
        no_group: object = None,
        tags: Any = None,
        images: Iterable[Any] | None = None,
        ocr: str | None = "auto",
        tagger: str | None = "auto",
        scores: Any = None,
        baseline: Any = None,
        clusters: Any = None,
        split: Any = None,
        row_numbers: Rows | None = None,
    ) -> None:
        if isinstance(images, str | bytes):
            raise InputError("images must hold one image for each row, as a list does.")
        self.images = None if images is None else Images([*map(_image_or_none, images)])
        if texts is None and (self.images or tags is not None):
            texts = [""] * len(self.images.sources if self.images else tags)
        self.texts = Texts(texts)
        if not self.texts:
            raise InputError("There are no rows.")
        self.row_numbers = np.arange(1, len(self) + 1) if row_numbers is None else row_numbers
        """What messages and reports call each row: its place in the input, from 1."""
        self.name = "the data"
        self.sources: Sequence[Path] = ()
        self.notes: list[str] = []
        self.failures: Sequence[tuple[int, EvenhandError]] = ()
        """The number of each row that was left out for its image, with the error."""
        self.why_unlabelled = "The data has no labels; pass labels=."

        self.labels: NDArray[np.int8] | None = None
        """1 for positive, 0 for negative and -1 for missing."""
        self.classes: Mapping[str, bool] = {}
        if labels is not None:
            parsed = parse_labels(labels, positive)
            self.labels, self.classes = self._sized(parsed.values, "labels"), parsed.classes
            self.notes += [parsed.note] if parsed.note else []

        self.groups: Membership | None = None
        if groups is not None:
            self.groups, notes = parse_groups(groups, one_or_many(no_group))
            self._sized(self.groups.matrix, "groups")
            self.notes += notes

        self.tags = None if tags is None else self._tags(tags)
        self.scores = None if scores is None else self._scores(scores, "scores")
        self.baseline = None if baseline is None else self._scores(baseline, "baseline scores")
        self.clusters = None if clusters is None else self._clusters(clusters)
        self.split = None if split is None else self._split(split)
        if self.images:
            self._sized(np.empty(len(self.images.sources)), "images")
            vars(self).update(vars(with_images_read(self, ocr=ocr, tagger=tagger)))

    def __len__(self) -> int:
        return len(self.texts)

    def __repr__(self) -> str:
        return f"<Dataset of {len(self):,} rows>"

    def take(self, rows: Rows | NDArray[np.bool] | Sequence[int] | slice) -> "Dataset":
        """The rows at these places, or under this mask."""
        places = rows if isinstance(rows, slice) else np.arange(len(self))[rows]
        part = copy.copy(self)
        vars(part).pop("tags_present", None)
        part.texts, part.notes = self.texts.take(places), list(self.notes)
        for name in _PER_ROW:
            if (column := getattr(self, name)) is not None:
                setattr(part, name, column[places])
        part.groups = self.groups and self.groups.take(places)
        part.tags = self.tags and _taken(self.tags, places)
        if self.images:
            part.images = replace(self.images, sources=_taken(self.images.sources, places))
        return part

    def parts(self) -> Iterator["Dataset"]:
        """The rows in order, as many at a time as are sure to fit in memory."""
        start = 0
        for texts in self.texts.parts():
            yield self.take(slice(start, start := start + len(texts)))

    @functools.cached_property
    def tags_present(self) -> Membership:
        if self.tags is None:
            return Membership.empty(len(self))
        return Membership.from_lists([present(tags) for tags in self.tags], "tag")

    def both_classes(self) -> NDArray[np.int8]:
        """The labels, once it is known that there are positive and negative ones."""
        if self.labels is None:
            raise InputError(self.why_unlabelled)
        for label, name in ((1, "positive"), (0, "negative")):
            if not (self.labels == label).any():
                raise InputError(
                    f"No row is {name}, and both classes are needed. Check --label, --positive "
                    "and --where."
                )
        return self.labels

    def _sized(self, column: Any, what: str) -> Any:
        if column.shape[0] != len(self):
            raise InputError(f"There are {len(self):,} texts but {column.shape[0]:,} {what}.")
        return column

    def _codes(self, cells: Any, what: str) -> tuple[list[str], NDArray[np.int32]]:
        values, codes = distinct(cells, what)
        return values, self._sized(codes, what)

    def _first(self, rows: NDArray[np.bool]) -> int:
        return int(self.row_numbers[rows.argmax()])

    def _scores(self, cells: Any, what: str) -> NDArray[np.float64]:
        numbers, other = as_numbers(cells, what)
        if (bad := self._sized(other, what) | np.isinf(numbers)).any():
            raise InputError(
                f"Row {self._first(bad)}: the {what} must be numbers, or empty where there is "
                f"none (rows like it: {bad.sum():,})."
            )
        return numbers

    def _tags(self, cells: Any) -> list[Tags]:
        values, codes = self._codes(cells, "tags cells")
        parsed = []
        for code, value in enumerate(values):
            items: Iterable[str] | None = lists.structured(value)
            try:
                if items is None and value.lstrip().startswith(("[", "{")):
                    raise InputError("The tags are not valid JSON.")
                parsed.append(as_tags(lists.split(value, ",;|") if items is None else items))
            except InputError as error:
                raise InputError(f"Row {self._first(codes == code)}: {error}") from None
        return [parsed[code] for code in codes.tolist()]

    def _clusters(self, cells: Any) -> NDArray[np.uint32]:
        values, codes = self._codes(cells, "clusters")
        # A row with no cluster stands alone.
        alone = np.array([not value.strip() for value in values])[codes]
        return np.where(alone, len(values) + np.arange(len(self)), codes).astype(np.uint32)

    def _split(self, cells: Any) -> NDArray[np.int8]:
        values, codes = self._codes(cells, "split cells")
        parts = np.array([_SPLITS.get(fold(value), -1) for value in values], np.int8)[codes]
        if (parts < 0).any():
            raise InputError(
                f"Row {self._first(parts < 0)}: the split must be train, dev or test. "
                f"The column holds: {listing(values)}."
            )
        return parts


def _taken(cells: Sequence[Any], places: Rows | slice) -> list[Any]:
    return list(cells[places]) if isinstance(places, slice) else [cells[at] for at in places]


def _image_or_none(cell: Any) -> Any:
    cell = cell.as_py() if hasattr(cell, "as_py") else cell
    missing = isinstance(cell, float) or type(cell).__name__ == "NAType"
    return None if missing or (isinstance(cell, str) and not cell.strip()) else cell
