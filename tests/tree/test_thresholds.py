import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from adaboost_c import AdaBoostClassifier, _kernels
from adaboost_c._tree.cuts import quantile_thresholds
from adaboost_c._tree.tree import threshold_between

from ..tables import assert_same_trees, blobs


@given(st.lists(st.floats(allow_nan=False), min_size=2, max_size=2, unique=True))
def test_a_threshold_parts_any_two_floats(backend, pair):
    lower, upper = sorted(pair)
    for above in (upper, np.nextafter(lower, np.inf)):
        assert lower <= threshold_between(np.array([lower]), np.array([above]))[0] < above


@given(st.lists(st.floats(allow_nan=False), min_size=2, max_size=40, unique=True))
def test_the_back_ends_place_the_same_thresholds(each_kernel_set, values):
    lower = np.sort(values)
    upper = np.append(lower[1:], np.nan)
    wide, *_, fallback = (threshold_between(lower, upper) for _ in each_kernel_set())
    np.testing.assert_array_equal(wide, fallback)
    assert wide[-1] == np.inf


@given(st.lists(st.floats(-3e38, 3e38), min_size=1, max_size=20))
def test_a_boundary_is_the_last_float64_that_rounds_to_the_left(backend, cuts):
    boundaries = _kernels.thresholds.float32_boundary(np.array(cuts))
    assert (boundaries.astype(np.float32) <= np.array(cuts)).all()
    assert (np.nextafter(boundaries, np.inf).astype(np.float32) > np.array(cuts)).all()


@pytest.mark.parametrize(
    "x",
    [
        1.7e9 + np.arange(20),
        1e-9 * np.arange(20),
        np.repeat([1.0, np.nextafter(1.0, 2)], 10),
        np.repeat(np.float32([1, np.nextafter(np.float32(1), np.float32(2))]), 10),
        np.repeat([1.6e308, 1.7e308], 10),
        np.repeat([-1.7e308, 1.7e308], 10),
        np.repeat([-np.inf, np.inf], 10),
        np.repeat([0, 5e-324], 10),
    ],
)
def test_close_and_extreme_values_are_parted_by_one_stump(backend, x):
    y = np.arange(20) >= 10
    model = AdaBoostClassifier().fit(x[:, None], y)
    assert (model.n_estimators_, model.score(x[:, None], y)) == (1, 1)


def test_decimal_values_on_a_threshold_go_as_in_scikit_learn(backend):
    trees = pytest.importorskip("sklearn.tree")
    for tenths in range(1, 60):
        X, probe = np.array([[tenths], [tenths + 2]]) / 10, np.array([[tenths + 1]]) / 10
        expected = trees.DecisionTreeClassifier().fit(X, [0, 1]).predict(probe)
        model = AdaBoostClassifier().fit(X, [0, 1])
        assert model.predict(probe) == model.predict(probe.astype(np.float32)) == expected


@pytest.mark.parametrize("max_bins", [2, 16, 256, 400])
def test_max_bins_limits_the_thresholds(backend, max_bins):
    X, y = blobs(2000, 1, noise=2)
    forest = (
        AdaBoostClassifier(max_bins=max_bins, max_depth=8, n_estimators=8).fit(X, y).model_.forest
    )
    used = np.unique(forest.threshold[forest.feature == 0])
    assert min(max_bins // 2, 50) <= len(used) < max_bins
    levels = (used > X).mean(axis=0) * min(max_bins, 255 if max_bins == 256 else max_bins)
    np.testing.assert_allclose(levels, np.round(levels), atol=0.25)


def test_enough_bins_give_the_exact_stumps(backend):
    X, y = blobs(1000)
    X = np.round(X, 1)
    assert_same_trees(*(AdaBoostClassifier(max_bins=bins).fit(X, y) for bins in (None, 255)))


def test_a_common_value_leaves_the_bins_to_the_others():
    thresholds = quantile_thresholds(np.append(np.zeros(9000), np.arange(1, 1001)), 11)
    np.testing.assert_allclose(thresholds, np.arange(10) * 100 + 0.5, atol=1e-4)
