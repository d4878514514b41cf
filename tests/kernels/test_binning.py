import numpy as np
import pytest

from adaboost_c._kernels.fallback.binning import codes_of
from adaboost_c._threads import Team
from adaboost_c._tree.columns import build_columns, plan_bins
from adaboost_c._tree.cuts import search_cuts

from ..tables import messy


@pytest.mark.parametrize("n_rows", [3, 517, 5000])
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_each_value_lies_within_its_bin(backend, n_rows, dtype):
    X = messy(n_rows, 2, seed=0)[0]
    X = np.c_[X, -X, 1.7e9 + X[:, 10], 1e-40 * X[:, 10]].astype(dtype)
    no_categories = np.zeros(X.shape[1], np.int32)
    cuts, has_ties = search_cuts(X[::2].T.copy(), 256)
    bins = plan_bins(cuts, no_categories, True, has_ties)
    columns = build_columns(X, np.arange(n_rows, dtype=np.int32), no_categories, bins, Team(1))
    for feature, values in enumerate(X.T.astype(float)):
        codes, missing = codes_of(columns, feature), np.isnan(values)
        expected = np.where(missing, 0, 1 + (bins.cuts[feature, 1:] < values[:, None]).sum(axis=1))
        np.testing.assert_array_equal(codes, expected)
        low, high = columns.extents[feature, codes[~missing]].T
        assert (low <= values[~missing]).all()
        assert (values[~missing] <= high).all()
        assert np.isnan(columns.extents[feature, 0, 0]) == missing.any()
