"""The two forms in which kernels see X."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from .. import _kernels

FLOAT64, FLOAT32 = _FLOATS = np.dtype(np.float64), np.dtype(np.float32)
#: NumPy's dtype kinds for booleans, integers and floats.
REAL_KINDS = "biuf"
#: Up to this many rows, the calls for each column cost more than its values do.
SMALL_ROWS = 1000


@dataclass(frozen=True, eq=False)
class SparseMatrix:
    """Compressed columns (``by_column``) or rows. What isn't stored is 0.

    The arrays are contiguous and may be the caller's. ``data`` may hold zeros and NaN.
    """

    #: float32 or float64.
    data: NDArray[Any]
    #: In range, and strictly rising within each column or row.
    indices: NDArray[np.int32]
    indptr: NDArray[np.int64]
    shape: tuple[int, int]
    by_column: bool

    def turned(self) -> "SparseMatrix":
        """The same matrix, compressed the other way."""
        n_lines, length = self.shape[::-1] if self.by_column else self.shape
        order = self.indices.argsort(kind="stable")
        lines = np.arange(n_lines, dtype=np.int32).repeat(self.indptr[1:] - self.indptr[:-1])
        indptr = np.zeros(length + 1, np.int64)
        np.bincount(self.indices, minlength=length).cumsum(out=indptr[1:])
        return SparseMatrix(self.data[order], lines[order], indptr, self.shape, not self.by_column)


#: An array is 2-D, float32 or float64, native and aligned, with any strides, and may be read-only.
#: NaN is missing. A categorical column holds codes from 0.
Matrix: TypeAlias = NDArray[Any] | SparseMatrix


def is_ready(X: Any) -> bool:
    """Whether kernels can read X's values as they lie."""
    return type(X) is np.ndarray and X.dtype in _FLOATS and X.flags.aligned


def fits_float32(array: NDArray[Any]) -> bool:
    """Whether float32 is sure to hold each value of this real array."""
    if array.dtype.kind == "f":
        return array.itemsize <= 4
    return array.itemsize <= 2 or _within_float32(array)


def as_floats(array: NDArray[Any]) -> NDArray[Any]:
    """A real array in a form that kernels read, copied only if it isn't in one."""
    if is_ready(array):
        return array
    if array.dtype.kind == "f":
        return array.astype(FLOAT32 if fits_float32(array) else FLOAT64)
    if array.dtype == np.int64 and array.flags.aligned and array.flags.forc:
        narrow = np.empty_like(array, FLOAT32)
        fits = _kernels.integers.narrow(array.ravel("K"), narrow.ravel("K"))
    else:
        narrow = array.astype(FLOAT32)  # whose range is quicker to find than the integers'
        fits = array.itemsize <= 2 or _within_float32(narrow)
    return narrow if fits else array.astype(FLOAT64)


def _within_float32(whole: NDArray[Any]) -> bool:
    return not whole.size or -(2**24) < whole.min() <= whole.max() < 2**24


def stack_columns(columns: Sequence[Any]) -> NDArray[Any]:
    """Real arrays side by side, in Fortran order."""
    narrow = len(columns[0]) > SMALL_ROWS and all(map(fits_float32, columns))
    return np.array(columns, FLOAT32 if narrow else FLOAT64).T
