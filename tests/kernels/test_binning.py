import numpy as np
import pytest

from adaboost_c._kernels.fallback.binning import codes_of
from adaboost_c._threads import Team
from adaboost_c._tree.columns import build_columns, plan_bins
from adaboost_c._tree.cuts import search_cuts, snap_to_grids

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


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize(("centre", "spread"), [(0, 1), (-7, 1e-3), (1e4, 30), (0, 1e30)])
def test_a_grid_gives_the_codes_of_a_search(backend, dtype, centre, spread):
    sample = (centre + spread * np.random.default_rng(0).normal(size=(1, 3000))).astype(dtype)
    cuts, _ = search_cuts(sample.copy(), 256)
    steps = snap_to_grids(cuts, np.ones(1, bool))
    assert steps > 0
    edges = cuts[0].astype(dtype)
    beside = [np.nextafter(edges, dtype(end)) for end in (-np.inf, np.inf)]
    extremes = [np.nan, np.inf, -np.inf, 0, np.finfo(dtype).smallest_subnormal, np.finfo(dtype).max]
    X = np.concatenate([sample[0], edges, *beside, extremes], dtype=dtype)[:, None]
    numeric = np.zeros(1, np.int32)
    bins = plan_bins(cuts, numeric, True, False, steps)
    columns = build_columns(X, np.arange(len(X), dtype=np.int32), numeric, bins, Team(1))
    expected = np.where(np.isnan(X[:, 0]), 0, 1 + (cuts < X).sum(axis=1))
    np.testing.assert_array_equal(codes_of(columns, 0), expected)
    assert np.isnan(columns.extents[0, 0, 0])


def test_skewed_and_endless_features_get_no_grid():
    normal = np.random.default_rng(0).normal(size=3000)
    sample = np.array([np.exp(4 * normal), np.where(normal > 2, np.inf, normal), 1e-300 * normal])
    cuts, _ = search_cuts(sample, 256)
    before = cuts.copy()
    assert not snap_to_grids(cuts, np.ones(3, bool)).any()
    np.testing.assert_array_equal(cuts, before)
