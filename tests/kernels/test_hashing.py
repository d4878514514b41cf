import numpy as np
import pytest

from adaboost_c import _kernels
from adaboost_c._data.matrix import SparseMatrix
from adaboost_c._kernels.fallback import hashing

from ..tables import messy


def hashed(matrix, kernel):
    hashes = np.empty(matrix.shape[0], np.uint64)
    kernel.hash_rows(matrix, hashes)
    return hashes


def as_columns(X):
    columns, rows = np.nonzero(X.T)
    ends = np.searchsorted(columns, np.arange(X.shape[1] + 1)).astype(np.int64)
    return SparseMatrix(X[rows, columns], rows.astype(np.int32), ends, X.shape, True)


@pytest.mark.parametrize(
    "hold", [np.array, np.asfortranarray, as_columns, lambda X: X.astype(np.float32) - 0.0]
)
@pytest.mark.filterwarnings("ignore:overflow")
def test_a_hash_depends_on_the_values_alone(backend, hold):
    X = messy(300, 2, seed=0)[0]
    X[:6, 3] = -0.0, 0.0, 1e300, -np.inf, -np.nan, 3.4028235e38
    found = hashed(hold(X), _kernels.hashing)
    np.testing.assert_array_equal(found, hashed(X, hashing))
    assert len(set(found)) == len(X)
