"""A column of texts that Rust reads in place."""

import bisect
import itertools
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, overload

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from evenhand.data.arrow import Packed, from_numpy, from_packed, is_blank, mask, packed
from evenhand.data.cells import as_strings
from evenhand.data.membership import Rows
from evenhand.data.shelf import Shelf, Shelved

PART_BYTES = 32 << 20
_ROW_BYTES = 32
"""What a row counts for beside its text, so that a part of empty texts has a limit too."""


class Texts(Sequence[str]):
    """A sequence of strings in Arrow's layout, in pieces that may lie on the disk."""

    _pieces: list[tuple[Shelved, Shelved]]
    _starts: list[int]

    def __init__(self, values: Any) -> None:
        if isinstance(values, Texts):
            self._pieces, self._starts = values._pieces, values._starts
        else:
            self._hold(packed(as_strings(values, "texts")))

    @classmethod
    def gathered(cls, columns: Iterable[Any]) -> "Texts":
        """The texts of one column after another, however many there are."""
        texts, shelf = cls.__new__(cls), Shelf()
        texts._pieces, texts._starts = [], [0]
        for column in filter(len, columns):
            offsets, content = packed(as_strings(column, "texts"))
            texts._pieces.append((shelf.put(offsets), shelf.put(content)))
            texts._starts.append(texts._starts[-1] + len(column))
        return texts

    def _hold(self, piece: Packed) -> None:
        self._pieces, self._starts = (
            [(lambda: piece[0], lambda: piece[1])],
            [0, len(piece[0]) - 1],
        )

    def _piece(self, at: int) -> pa.Array:
        return from_packed(*(shelved() for shelved in self._pieces[at]))

    def _arrays(self) -> Iterator[pa.Array]:
        return map(self._piece, range(len(self._pieces)))

    def __len__(self) -> int:
        return self._starts[-1]

    @overload
    def __getitem__(self, at: int) -> str: ...
    @overload
    def __getitem__(self, at: slice) -> list[str]: ...
    def __getitem__(self, at: int | slice) -> Any:
        if isinstance(at, slice):
            return list(self.take(at))
        row = range(len(self))[at]
        piece = bisect.bisect(self._starts, row) - 1
        return self._piece(piece)[row - self._starts[piece]].as_py()

    def __iter__(self) -> Iterator[str]:
        for array in self._arrays():
            for start in range(0, len(array), 8_192):
                yield from array.slice(start, 8_192).to_pylist()

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sequence) and list(self) == list(other)

    def __repr__(self) -> str:
        return f"<{len(self):,} texts>"

    def __reduce__(self) -> tuple[type["Texts"], tuple[pa.Array]]:
        return Texts, (self.array,)

    @property
    def array(self) -> pa.Array:
        """All the texts, in memory."""
        if len(self._pieces) != 1:
            self._hold(packed(pa.chunked_array(self._arrays(), pa.large_string()).combine_chunks()))
        return self._piece(0)

    def packed(self) -> Packed:
        """The offsets and the bytes of all the texts, as the kernels take them."""
        return packed(self.array)

    def parts(self) -> Iterator["Texts"]:
        """The same texts, about `PART_BYTES` at a time."""
        for array in self._arrays():
            sizes = packed(array)[0] + _ROW_BYTES * np.arange(len(array) + 1)
            cuts = np.searchsorted(sizes, np.arange(0, sizes[-1], PART_BYTES)).tolist()
            for start, end in itertools.pairwise(dict.fromkeys([*cuts, len(array)])):
                yield Texts(array.slice(start, end - start))

    def fitting(self, size: int) -> int:
        """How many texts of their mean length fit in `size` bytes; at least one."""
        total = sum(np.ptp(offsets()) for offsets, _ in self._pieces)
        return max(int(size * len(self) // max(total, 1)), 1)

    def take(self, rows: Rows | slice) -> "Texts":
        if isinstance(rows, slice):
            start, end, step = rows.indices(len(self))
            at = bisect.bisect(self._starts, start) - 1
            if step == 1 and start < end <= self._starts[at + 1]:
                return Texts(self._piece(at).slice(start - self._starts[at], end - start))
            rows = np.arange(start, end, step)
        if len(self._pieces) == 1:
            return Texts(self._piece(0).take(from_numpy(rows)))
        if (rows[1:] < rows[:-1]).any():
            ordered, places = np.unique(rows, return_inverse=True)
            return Texts(self.take(ordered).array.take(from_numpy(places)))
        spans = enumerate(itertools.pairwise(np.searchsorted(rows, self._starts)))
        return Texts.gathered(
            self._piece(at).take(from_numpy(rows[start:end] - self._starts[at]))
            for at, (start, end) in spans
            if start < end
        )

    def blank(self) -> NDArray[np.bool]:
        blanks = map(is_blank, self._arrays())
        return np.concatenate([np.zeros(0, bool), *map(mask, blanks)])
