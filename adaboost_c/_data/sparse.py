"""SciPy's sparse matrices and arrays, checked and never made dense."""

import sys
from typing import Any

import numpy as np

from .matrix import REAL_KINDS, Matrix, SparseMatrix, as_floats
from .scalars import refuse_dtype

#: Up to this many values, rows and columns, sorting takes less than SciPy needs to make a matrix.
FEW_ENTRIES = 2_500


def is_sparse(X: Any) -> bool:
    sparse = sys.modules.get("scipy.sparse")
    return sparse is not None and sparse.issparse(X)


def read_sparse(X: Any, by_column: bool) -> SparseMatrix:
    """Read a 2-D X. Repeated entries add up, as in ``X.toarray()``."""
    if X.dtype.kind not in REAL_KINDS:
        refuse_dtype(X.dtype, "X")
    layout = "csc" if by_column else "csr"
    if not _is_canonical(X):
        return _as_matrix(_repaired(X, layout))
    if X.format != layout and len(X.data) + sum(X.shape) <= FEW_ENTRIES:
        return _as_matrix(X).turned()
    return _as_matrix(X.asformat(layout))


def by_row(matrix: Matrix) -> Matrix:
    """Compress a fit's sparse matrix by row, as predictions read it."""
    if isinstance(matrix, SparseMatrix) and matrix.by_column:
        return read_sparse(as_scipy(matrix), by_column=False)
    return matrix


def as_scipy(matrix: SparseMatrix) -> Any:
    from scipy import sparse

    kind = sparse.csc_matrix if matrix.by_column else sparse.csr_matrix
    return kind((matrix.data, matrix.indices, matrix.indptr), matrix.shape)


def _as_matrix(X: Any) -> SparseMatrix:
    return SparseMatrix(
        as_floats(np.ascontiguousarray(X.data)),
        np.require(X.indices, np.int32, ["C", "A"]),
        np.array(X.indptr, np.int64),
        (int(X.shape[0]), int(X.shape[1])),
        X.format == "csc",
    )


def _is_canonical(X: Any) -> bool:
    """Whether X is compressed, sound, and sorted without repeats. SciPy's checks are slower."""
    if X.format not in ("csr", "csc"):
        return False
    n_lines, length = X.shape if X.format == "csr" else X.shape[::-1]
    indices, indptr = X.indices, X.indptr
    if not (
        indices.dtype == indptr.dtype == np.int32
        and indptr.shape == (n_lines + 1,)
        and X.data.shape == indices.shape == (indptr[-1],)
        and indptr[0] == 0
        and not np.count_nonzero(indptr[1:] < indptr[:-1])
    ):
        return False
    falls = np.empty(len(indices) + 1, bool)
    np.less_equal(indices[1:], indices[:-1], out=falls[1:-1])
    falls.put(indptr, False)
    greatest = int(indices.view(np.uint32).max(initial=0))  # a negative index becomes a huge one
    return greatest < min(length, 2**31) and not np.count_nonzero(falls)


def _repaired(X: Any, layout: str) -> Any:
    try:
        checked = _checked_view(X)
    except ValueError as error:
        raise ValueError(f"X is a malformed sparse matrix: {error}") from error
    wanted = checked.asformat(layout)
    if not wanted.has_canonical_format:
        wanted = wanted.copy() if wanted is checked else wanted
        wanted.sum_duplicates()
    return wanted


def _checked_view(X: Any) -> Any:
    """A new object on X's buffers, as SciPy's conversions trust indices and cached flags."""
    if X.format not in ("csr", "csc", "bsr"):
        X = X.tocoo()
        return type(X)((X.data, (X.row, X.col)), shape=X.shape)
    view = type(X)((X.data, X.indices, X.indptr), shape=X.shape)
    # SciPy's own check skips this when the last entry is 0.
    if (view.indptr[1:] < view.indptr[:-1]).any():
        raise ValueError("indptr must not decrease")
    view.check_format(full_check=True)
    return view
