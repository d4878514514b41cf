"""Sparse columns that are searched through histograms, against the same dense ones."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from adaboost_c import AdaBoostClassifier, AdaBoostRegressor

from ..tables import assert_same_trees, blobs
from .test_search import SETTINGS

sparse = pytest.importorskip("scipy.sparse")


@pytest.fixture(autouse=True)
def stay_sparse(monkeypatch):
    monkeypatch.setattr("adaboost_c._tree.columns.MOST_DENSE_CELLS", 0)


def words(n_rows, n_classes, seed=0, n_words=300):
    """Common and rare words: as counts, indicators, signed amounts, and amounts with ties."""
    random = np.random.default_rng(seed)
    y = random.integers(n_classes, size=n_rows)
    rates = 8 / np.arange(2, n_words + 2) * np.exp(random.normal(size=(n_classes, n_words)) / 3)
    X = random.poisson(rates[y]).astype(float)
    X[:, 1::3] = X[:, 1::3] > 0
    X[:, 9::6] *= random.normal(y[:, None] / 4, size=X[:, 9::6].shape)
    X[:, 11::6] **= random.random(X[:, 11::6].shape) + 0.5
    X[:, 0] += 1  # no zeros
    X[:, 2], X[:, 3] = -X[:, 2], X[:, 3] * random.random(n_rows)
    X[::11, 5], X[X[:, 6] > 1, 6], X[:, 8] = np.nan, np.inf, X[:, 7]
    return X, y


def assert_as_dense(model, X, y, weights=None):
    assert_same_trees(model.fit(sparse.csr_array(X), y, weights).model_, model.fit(X, y, weights))


@pytest.mark.parametrize("settings", [s for s in SETTINGS if "max_bins" not in s], ids=str)
@pytest.mark.parametrize("n_classes", [2, 5])
def test_words_give_the_dense_trees(compiled, settings, n_classes):
    model = AdaBoostClassifier(**{"n_estimators": 5, "calibration": "none"} | settings)
    assert_as_dense(model, *words(2500, n_classes), np.arange(2500) % 4)


@given(
    seed=st.integers(0, 2**32),
    n_rows=st.sampled_from([30, 200, 900]),
    n_words=st.sampled_from([9, 40, 400]),
    depth=st.integers(1, 12),
)
def test_words_give_the_dense_regression_trees(compiled, seed, n_rows, n_words, depth):
    X, y = words(n_rows, 7, seed, n_words)
    assert_as_dense(AdaBoostRegressor(n_estimators=3, max_depth=depth), X, y + X[:, 4] / 3)


@pytest.mark.parametrize("settings", SETTINGS[:7] + SETTINGS[-8:], ids=str)
def test_amounts_give_the_dense_trees(compiled, settings):
    X, y = blobs(5000, 12, 3, noise=2)
    X[np.random.default_rng(0).random(X.shape) < np.linspace(0, 0.95, 12)] = 0
    X[:, ::3], X[:, 1] = abs(X[:, ::3]), -abs(X[:, 1])
    model = AdaBoostClassifier(**{"n_estimators": 8, "calibration": "none"} | settings)
    assert_as_dense(model, X, y)
    assert_as_dense(model, X, y == 0)


@pytest.mark.parametrize("algorithm", ["SAMME", "MH"])
def test_long_fits_on_updated_histograms(compiled, algorithm):
    assert_as_dense(AdaBoostClassifier(algorithm=algorithm, n_estimators=150), *words(5000, 3))


def test_threads_change_no_bit(compiled):
    X, y = words(20_000, 2)
    one, other = (
        AdaBoostClassifier(n_estimators=4, max_depth=9, n_jobs=n).fit(sparse.csr_array(X), y)
        for n in (1, 3)
    )
    assert_same_trees(one, other, exactly=True)
    np.testing.assert_array_equal(one.feature_importances_, other.feature_importances_)
