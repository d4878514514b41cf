"""SciPy's sparse matrices and arrays, checked and never made dense."""

import sys
from typing import Any

import numpy as np

from .matrix import REAL_KINDS, SparseMatrix, as_floats
from .scalars import refuse_dtype


def is_sparse(X: Any) -> bool:
    sparse = sys.modules.get("scipy.sparse")
    return sparse is not None and sparse.issparse(X)


def read_sparse(X: Any, by_column: bool) -> SparseMatrix:
    """Read a 2-D X. Repeated entries add up, as in ``X.toarray()``."""
    if X.dtype.kind not in REAL_KINDS:
        refuse_dtype(X.dtype, "X")
    try:
        checked = _checked_view(X)
    except ValueError as error:
        raise ValueError(f"X is a malformed sparse matrix: {error}") from error
    wanted = checked.tocsc() if by_column else checked.tocsr()
    if not wanted.has_canonical_format:
        wanted = wanted.copy() if wanted is checked else wanted
        wanted.sum_duplicates()
    return SparseMatrix(
        as_floats(np.ascontiguousarray(wanted.data)),
        np.require(wanted.indices, np.int32, ["C", "A"]),
        np.require(wanted.indptr, np.int64, ["C", "A"]),
        (int(X.shape[0]), int(X.shape[1])),
        by_column,
    )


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
