from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

__all__ = ["bootstrap_sums", "count", "leave_one_out_sums", "relabel", "shuffled_counts"]

_Csr: TypeAlias = tuple[NDArray[np.int64], NDArray[np.uint32], int]

def count(sets: _Csr, kind_of_row: NDArray[np.uint8], kinds: int) -> NDArray[np.int64]: ...
def relabel(
    sets: _Csr, targets: NDArray[np.int32]
) -> tuple[NDArray[np.int64], NDArray[np.uint32]]: ...
def leave_one_out_sums(
    sets: _Csr, used: NDArray[np.bool], log_ratios: NDArray[np.float64]
) -> NDArray[np.float64]: ...
def bootstrap_sums(
    groups: _Csr,
    positive: NDArray[np.bool],
    scores: NDArray[np.float64],
    units: NDArray[np.uint32],
    threshold: float,
    resamples: int,
    seed: int,
) -> NDArray[np.float64]: ...
def shuffled_counts(
    groups: _Csr, among: NDArray[np.bool], flagged: int, shuffles: int, seed: int
) -> NDArray[np.uint32]: ...
