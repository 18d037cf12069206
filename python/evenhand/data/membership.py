"""Which rows hold which terms, tags or groups."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from evenhand._core import stats

Rows = NDArray[np.integer[Any]]
Csr = tuple[NDArray[np.int64], NDArray[np.uint32], int]
"""Row starts, ids and width, as the kernels take them."""


@dataclass(frozen=True)
class Membership:
    """A boolean CSR matrix of rows by names. `kinds` has each name's kind or category."""

    names: Sequence[str]
    kinds: Sequence[str]
    matrix: Any

    @classmethod
    def from_csr(cls, names: Sequence[str], kinds: Sequence[str], starts: Rows, ids: Rows) -> Self:
        """From CSR rows that hold no id twice."""
        index = np.int32 if len(ids) < 2**31 else np.int64
        ids = ids.view(np.int32) if ids.dtype == np.uint32 else ids
        parts = (np.ones(len(ids), bool), ids.astype(index, copy=False), starts.astype(index))
        return cls(names, kinds, sparse.csr_array(parts, shape=(len(starts) - 1, len(names))))

    @classmethod
    def from_lists(cls, rows: Sequence[Sequence[str]], kind: str) -> Self:
        places: dict[str, int] = {}
        ids = [
            [places.setdefault(name, len(places)) for name in dict.fromkeys(row)] for row in rows
        ]
        starts = np.cumsum([0, *map(len, ids)])
        flat = np.array([at for row in ids for at in row], np.int32)
        return cls.from_csr(list(places), [kind] * len(places), starts, flat)

    @classmethod
    def from_mask(cls, name: str, kind: str, held: NDArray[np.bool]) -> Self:
        starts = np.concatenate([[0], np.cumsum(held)])
        return cls.from_csr([name], [kind], starts, np.zeros(starts[-1], np.int32))

    @classmethod
    def empty(cls, rows: int) -> Self:
        return cls([], [], sparse.csr_array((rows, 0), dtype=bool))

    @classmethod
    def beside(cls, first: Self, *others: Self) -> Self:
        """The names of all, over the same rows."""
        parts = [part for part in (first, *others) if part.names]
        if len(parts) < 2:
            return parts[0] if parts else first
        return cls(
            [name for part in parts for name in part.names],
            [kind for part in parts for kind in part.kinds],
            sparse.hstack([part.matrix for part in parts], format="csr"),
        )

    @classmethod
    def stacked(
        cls, names: Sequence[str], kinds: Sequence[str], blocks: Iterable[tuple[Rows, Rows]]
    ) -> Self:
        """From the CSR starts and ids of consecutive rows."""
        starts, ids = zip(*blocks, strict=True)
        before = np.cumsum([0, *map(len, ids)])
        ends = (block[1:] + shift for block, shift in zip(starts, before, strict=False))
        return cls.from_csr(names, kinds, np.concatenate([[0], *ends]), np.concatenate(ids))

    def csr(self) -> Csr:
        ids = self.matrix.indices.astype(np.int32, copy=False).view(np.uint32)
        return self.matrix.indptr.astype(np.int64), ids, len(self.names)

    def blocks(self) -> Iterator[tuple[slice, Csr]]:
        """As `Blocks.blocks`, with all the rows in one."""
        yield slice(None), self.csr()

    def slabs(self) -> Iterator["Membership"]:
        """As `Blocks.slabs`, with all the names in one."""
        yield self

    def sizes(self) -> NDArray[np.int64]:
        """How many rows hold each name."""
        return self.count(np.zeros(self.matrix.shape[0], np.uint8), 1)[0]  # type: ignore[no-any-return]

    def count(self, kind_of_row: NDArray[np.uint8], kinds: int) -> NDArray[np.int64]:
        """For each kind of row, how many hold each name."""
        return stats.count(self.csr(), kind_of_row, kinds)

    def take(self, rows: Rows | NDArray[np.bool] | slice) -> Self:
        if isinstance(rows, np.ndarray) and rows.dtype == bool and rows.all():
            return self
        return replace(self, matrix=self.matrix[rows])

    def only(self, places: Sequence[int] | Rows) -> Self:
        """The names at these places, in this order."""
        names, kinds = [self.names[at] for at in places], [self.kinds[at] for at in places]
        return type(self)(names, kinds, self.matrix[:, np.asarray(places, np.intp)])

    def merged(self, targets: Sequence[tuple[str, str] | None]) -> Self:
        """With each name moved to a (name, kind) that others may share, or dropped for `None`."""
        names, kinds, places = numbered(targets)
        return self.from_csr(names, kinds, *stats.relabel(self.csr(), places))

    def holders(self) -> list[Rows]:
        """The rows that hold each name."""
        columns = self.matrix.tocsc()
        return list(np.split(columns.indices, columns.indptr[1:-1])) if self.names else []


def numbered(
    targets: Sequence[tuple[str, str] | None],
) -> tuple[list[str], list[str], NDArray[np.int32]]:
    """The different names and kinds, and the place of each target among them; -1 for `None`."""
    places = {target: at for at, target in enumerate(dict.fromkeys(filter(None, targets)))}
    numbers = np.array([places[target] if target else -1 for target in targets], np.int32)
    return [name for name, _ in places], [kind for _, kind in places], numbers
