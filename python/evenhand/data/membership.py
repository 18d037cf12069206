"""Which rows hold which terms, tags or groups."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from evenhand._core import stats

Rows = NDArray[np.integer[Any]]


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

    def csr(self) -> tuple[NDArray[np.int64], NDArray[np.uint32], int]:
        """The matrix as the kernels take it."""
        ids = self.matrix.indices.astype(np.int32, copy=False).view(np.uint32)
        return self.matrix.indptr.astype(np.int64), ids, len(self.names)

    def sizes(self) -> NDArray[np.int64]:
        """How many rows hold each name."""
        return self.count(np.zeros(self.matrix.shape[0], np.uint8), 1)[0]  # type: ignore[no-any-return]

    def count(self, kind_of_row: NDArray[np.uint8], kinds: int) -> NDArray[np.int64]:
        """For each kind of row, how many hold each name."""

        return stats.count(self.csr(), kind_of_row, kinds)

    def take(self, rows: Rows | NDArray[np.bool]) -> Self:
        if rows.dtype == bool and rows.all():
            return self
        return replace(self, matrix=self.matrix[rows])

    def only(self, places: Sequence[int] | Rows) -> Self:
        """The names at these places, in this order."""
        names, kinds = [self.names[at] for at in places], [self.kinds[at] for at in places]
        return type(self)(names, kinds, self.matrix[:, np.asarray(places, np.intp)])

    def merged(self, targets: Sequence[tuple[str, str] | None]) -> Self:
        """With each name moved to a (name, kind) that others may share, or dropped for `None`."""
        places = {target: at for at, target in enumerate(dict.fromkeys(filter(None, targets)))}
        moves = [(at, places[target]) for at, target in enumerate(targets) if target]
        source, target = np.array(moves, np.int32).reshape(-1, 2).T
        shape = (len(targets), len(places))
        mapping = sparse.csr_array((np.ones(len(moves), bool), (source, target)), shape=shape)
        names, kinds = [name for name, _ in places], [kind for _, kind in places]
        return type(self)(names, kinds, self.matrix @ mapping)

    def holders(self) -> list[Rows]:
        """The rows that hold each name."""
        columns = self.matrix.tocsc()
        return list(np.split(columns.indices, columns.indptr[1:-1])) if self.names else []
