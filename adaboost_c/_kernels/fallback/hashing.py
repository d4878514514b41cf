"""A hash of each row's values."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

CHUNK_CELLS = 2**16


def _mix(keys: NDArray[np.uint64]) -> NDArray[np.uint64]:
    keys = (keys ^ keys >> np.uint64(31)) * np.uint64(0xBF58476D1CE4E5B9)
    return (keys ^ keys >> np.uint64(29)) * np.uint64(0x94D049BB133111EB) >> np.uint64(1)


def _cell_keys(values: NDArray[np.floating]) -> NDArray[np.uint64]:
    """The same for a float64 as for its float32, and 0 for a zero, stored or not."""
    with np.errstate(over="ignore"):
        single = values.astype(np.float32) + np.float32(0)
    single[single != single] = np.nan
    return single.view(np.uint32).astype(np.uint64)


def hash_rows(matrix: Any, hashes: NDArray[np.uint64]) -> None:
    """For an array, or sparse columns."""
    n_rows, n_features = matrix.shape
    factors = _mix(np.arange(1, n_features + 1, dtype=np.uint64)) | np.uint64(1)
    sums = np.zeros(n_rows, np.uint64)
    if isinstance(matrix, np.ndarray):
        step = max(1, CHUNK_CELLS // n_features)
        for start in range(0, n_rows, step):
            sums[start : start + step] = _cell_keys(matrix[start : start + step]) @ factors
    else:
        cells = _cell_keys(matrix.data) * np.repeat(factors, np.diff(matrix.indptr))
        np.add.at(sums, matrix.indices, cells)
    hashes[:] = _mix(sums) >> np.uint64(20)
