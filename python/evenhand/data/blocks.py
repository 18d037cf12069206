"""Which rows hold which terms, for more rows than fit in memory."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from evenhand._core import stats
from evenhand.data.membership import Csr, Membership, Rows
from evenhand.data.shelf import Shelf

_SLAB_CELLS = 10_000_000


class Blocks:
    """A `Membership` in blocks of consecutive rows, each given as CSR starts and ids."""

    def __init__(
        self, names: Sequence[str], kinds: Sequence[str], blocks: Iterable[tuple[Rows, Rows]]
    ) -> None:
        shelf = Shelf()
        self.names, self.kinds = names, kinds
        self._blocks = [(shelf.put(starts), shelf.put(ids)) for starts, ids in blocks]

    def blocks(self) -> Iterator[tuple[slice, Csr]]:
        """Each block, and the rows that it covers."""
        first = 0
        for shelved_starts, shelved_ids in self._blocks:
            starts = shelved_starts()
            rows = slice(first, first := first + len(starts) - 1)
            yield rows, (starts, shelved_ids(), len(self.names))

    def count(self, kind_of_row: NDArray[np.uint8], kinds: int) -> NDArray[np.int64]:
        """For each kind of row, how many hold each name."""
        counts = np.zeros((kinds, len(self.names)), np.int64)
        for rows, csr in self.blocks():
            counts += stats.count(csr, kind_of_row[rows], kinds)
        return counts

    def sizes(self) -> NDArray[np.int64]:
        rows = sum(len(starts()) - 1 for starts, _ in self._blocks)
        return self.count(np.zeros(rows, np.uint8), 1)[0]  # type: ignore[no-any-return]

    def sums(self, weights: NDArray[np.float64]) -> NDArray[np.float64]:
        """For each name, the sum of its rows' weights."""
        sums = np.zeros(len(self.names))
        for rows, (starts, ids, width) in self.blocks():
            sums += np.bincount(ids, np.repeat(weights[rows], np.diff(starts)), width)
        return sums

    def narrowed(self, places: Sequence[int] | Rows) -> "Blocks":
        """The names at these different places, in this order."""
        targets = np.full(len(self.names), -1, np.int32)
        targets[np.asarray(places, np.intp)] = np.arange(len(places))
        names, kinds = [self.names[at] for at in places], [self.kinds[at] for at in places]
        return Blocks(names, kinds, (stats.relabel(csr, targets) for _, csr in self.blocks()))

    def whole(self) -> Membership:
        return Membership.stacked(self.names, self.kinds, (csr[:2] for _, csr in self.blocks()))

    def only(self, places: Sequence[int] | Rows) -> Membership:
        return self.narrowed(places).whole()

    def slabs(self) -> Iterator[Membership]:
        """All the rows, for as many consecutive names at a time as fit in memory."""
        slab = np.cumsum(self.sizes()) // _SLAB_CELLS
        yield from map(self.only, np.split(np.arange(len(slab)), np.flatnonzero(np.diff(slab)) + 1))
