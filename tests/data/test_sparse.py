import numpy as np
import pytest
from numpy.testing import assert_array_equal

from adaboost_c._data.features import read_features
from adaboost_c._data.schema import Schema

sparse = pytest.importorskip("scipy.sparse")

DENSE = np.array([[0, 2, 0, 1], [0, 0, 0, 0], [3, 4, 0, 5]])


def both_ways(X):
    by_column, schema = read_features(X)
    by_row = schema.encode(X)
    assert by_column.by_column and not by_row.by_column
    for matrix, build in ((by_column, sparse.csc_array), (by_row, sparse.csr_array)):
        assert (matrix.indices.dtype, matrix.indptr.dtype) == (np.int32, np.int64)
        assert matrix.data.dtype in (np.float32, np.float64)
        rebuilt = build((matrix.data, matrix.indices, matrix.indptr), shape=matrix.shape)
        assert rebuilt.has_canonical_format
        yield rebuilt.toarray()


@pytest.mark.filterwarnings("ignore:Constructing a DIA")
@pytest.mark.parametrize("dtype", [bool, np.int64, np.float32])
@pytest.mark.parametrize("form", ["matrix", "array"])
@pytest.mark.parametrize("layout", ["csr", "csc", "coo", "lil", "dok", "dia", "bsr"])
def test_every_format(layout, form, dtype):
    for dense in (
        DENSE.astype(dtype),
        np.tile(DENSE, (400, 1)).astype(dtype),
        np.zeros((2, 2), dtype),
    ):
        for result in both_ways(getattr(sparse, f"{layout}_{form}")(dense)):
            assert_array_equal(result, dense)


@pytest.mark.parametrize("index", [np.int32, np.int64])
@pytest.mark.parametrize("build", [sparse.csr_array, sparse.csc_array])
def test_unsorted_and_repeated_entries_with_a_stale_flag(build, index):
    X = build((np.array([1.0, 2, 4]), np.array([1, 0, 1], index), np.array([0, 3, 3], index)))
    X.has_canonical_format = True
    for result in both_ways(X):
        assert_array_equal(result, X.toarray())
    assert (X.data.tolist(), X.indices.tolist()) == ([1, 2, 4], [1, 0, 1])


@pytest.mark.parametrize(
    ("layout", "part", "values"),
    [
        ("csr", "indices", [1, 3, 0, 1, 4]),
        ("csr", "indices", [1, 3, 0, 1, -1]),
        ("csr", "indices", [1, 3, 0, 1, 2**32 + 3]),
        ("csr", "indices", [1, 3]),
        ("csr", "indptr", [0, 4, 2, 5]),
        ("csr", "indptr", [0, 900, 2, 0]),
        ("csr", "indptr", [0, 2, 2, 900]),
        ("csr", "indptr", [0, 2, 5]),
        ("csc", "indices", [2, 0, 2, 0, 3]),
        ("csc", "data", [1.0]),
        ("coo", "row", [0, 0, 2, 2, 900]),
    ],
)
def test_malformed_buffers_are_refused(layout, part, values):
    X = sparse.csr_array(DENSE).asformat(layout)
    setattr(X, part, np.array(values))
    for read in (read_features, Schema.numeric(4).encode):
        with pytest.raises(ValueError, match="malformed sparse"):
            read(X)


def test_a_huge_matrix_stays_sparse():
    X = sparse.coo_array(([1.5], ([7], [9])), shape=(10**9, 10**6))
    assert read_features(X)[0].indices.tolist() == [7]


def test_sparse_has_no_categories():
    X = sparse.csr_array(DENSE)
    with pytest.raises(ValueError, match="categorical_features needs a dense X"):
        read_features(X, [0])
    with pytest.raises(TypeError, match=r"Column 1 .* sparse"):
        Schema(4, None, {1: (2, 4)}).encode(X)
