"""A column of texts that Rust reads in place."""

from collections.abc import Iterator, Sequence
from typing import Any, overload

import numpy as np
import pyarrow.compute as pc
from numpy.typing import NDArray

from evenhand.data.cells import as_strings, mask
from evenhand.data.membership import Rows


class Texts(Sequence[str]):
    """A sequence of strings kept in one Arrow array."""

    array: Any

    def __init__(self, values: Any) -> None:
        self.array = values.array if isinstance(values, Texts) else as_strings(values, "texts")

    def __len__(self) -> int:
        return len(self.array)

    @overload
    def __getitem__(self, at: int) -> str: ...
    @overload
    def __getitem__(self, at: slice) -> list[str]: ...
    def __getitem__(self, at: int | slice) -> Any:
        return self.array[at].to_pylist() if isinstance(at, slice) else self.array[at].as_py()

    def __iter__(self) -> Iterator[str]:
        for start in range(0, len(self), 8_192):
            yield from self[start : start + 8_192]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sequence) and list(self) == list(other)

    def __repr__(self) -> str:
        return f"<{len(self):,} texts>"

    def take(self, rows: Rows) -> "Texts":
        return Texts(self.array.take(rows))

    def blank(self) -> NDArray[np.bool]:
        return mask(pc.or_(pc.equal(self.array, ""), pc.utf8_is_space(self.array)))

    def packed(self) -> tuple[NDArray[np.int64], NDArray[np.uint8]]:
        """The offsets and the bytes, as the kernels take them."""
        _, offsets, content = self.array.buffers()
        starts = np.frombuffer(offsets, np.int64, len(self) + 1, 8 * self.array.offset)
        return starts, np.frombuffer(content or b"", np.uint8)
