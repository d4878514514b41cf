"""Splitting rows by their values, so that neither their order nor their repeats matter."""

import numpy as np
from numpy.typing import NDArray

from .._data.matrix import Matrix
from .._tree.part import Part
from .._tree.rows import Rows
from .sampling import keep_rows

#: One row in this many is held out.
FOLDS = 5
#: With fewer different rows held out, their scale is worse than the training rows'.
FEWEST_HELD = 8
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


def hash_rows(matrix: Matrix) -> NDArray[np.uint64]:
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
    return _mix(sums) >> np.uint64(20)


def _mark_held(part: Part) -> NDArray[np.uint64]:
    hashes = hash_rows(part.matrix)
    held = part.notes["held"] = hashes % np.uint64(FOLDS) == 0
    return np.unique(hashes[held if part.weight is None else held & (part.weight > 0)])[
        :FEWEST_HELD
    ]


def _one_side(part: Part, held_out: bool) -> Part:
    return keep_rows(part, part.notes["held"] == held_out)


def split_by_value(rows: Rows) -> tuple[Rows, Rows] | None:
    """The rows to train a twin on and those to test it on; None if they are too few."""
    if len(np.unique(np.concatenate(rows.each(_mark_held)))) < FEWEST_HELD:
        return None
    training, held = rows.derive(_one_side, False), rows.derive(_one_side, True)
    return (training, held) if training.size()[0] else None
