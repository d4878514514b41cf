"""Logit stumps of many classes, whose search starts from rounded values."""

import numpy as np
import pytest

from adaboost_c import AdaBoostClassifier

from ..tables import assert_same_trees

N_ROWS = 4500
STUMPS = {"algorithm": "logit", "calibration": "none", "n_estimators": 8}


def table(kind, n_classes):
    random = np.random.default_rng(n_classes)
    y, weights = random.integers(n_classes, size=N_ROWS), np.ones(N_ROWS)
    spread = {"noise": 0, "separate": 3}.get(kind, 0.2)
    X = random.normal(size=(N_ROWS, 19)) + spread * random.normal(size=(n_classes, 19))[y]
    if kind == "copies":
        X = X[:, np.arange(19) % 2] * np.arange(1, 20)
    elif kind == "near copies":
        X = X[:, :1] + 1e-3 * X
    elif kind == "uneven weights":
        weights = np.exp(5 * random.normal(size=N_ROWS))
    elif kind == "heavy rows":  # which cancel, and leave the others a few steps each
        X[:n_classes], y[:n_classes], weights[:n_classes] = 0, np.arange(n_classes), 1e7
    elif kind == "infinities":
        X[np.flatnonzero(y == 0)[:100], 3], X[np.flatnonzero(y == 1)[:100], 5] = -np.inf, np.inf
    elif kind == "ties and gaps":
        X[:, 0], X[::9, 1] = X[:, 0].round(), np.nan
    return X, y, weights


def gains(column, hessians, gradients):
    """Of the split after each row, in the column's order."""
    order = np.argsort(column)
    sums = 0
    for rows, back in ((order, 1), (order[::-1], -1)):
        sums += (gradients[rows].cumsum(0) ** 2 / hessians[rows].cumsum(0)).sum(1)[:-1][::back]
    sums -= (gradients.sum(0) ** 2 / hessians.sum(0)).sum()
    return sums * (np.diff(column[order]) > 0), column[order]


@pytest.mark.parametrize("n_classes", [5, 7, 10, 22])
@pytest.mark.parametrize("kind", ["plain", "noise", "near copies", "uneven weights", "heavy rows"])
def test_each_stump_gains_as_much_as_brute_force(compiled, kind, n_classes):
    X, y, weights = table(kind, n_classes)
    model = AdaBoostClassifier(**STUMPS).fit(X, y, weights)
    forest, truth = model.model_.forest, np.eye(n_classes)[y]
    before = [np.full(truth.shape, 1 / n_classes), *model.staged_predict_proba(X)]
    for root, p in zip(forest.tree_start[:-1], before, strict=False):
        sums = weights[:, None] * p * (1 - p), weights[:, None] * (truth - p)
        found, values = gains(X[:, forest.feature[root]], *sums)
        place = np.searchsorted(values, forest.threshold[root], side="right") - 1
        assert found[place] == pytest.approx(max(gains(x, *sums)[0].max() for x in X.T), rel=1e-6)


@pytest.mark.parametrize(
    ("kind", "settings"),
    [
        ("copies", {}),
        ("heavy rows", {}),
        ("infinities", {}),
        ("ties and gaps", {}),
        ("separate", {"n_estimators": 40}),
        ("noise", {"min_weight_fraction_leaf": 0.3}),
        ("plain", {"max_features": 9}),
        ("plain", {"weight_trim": 0.9}),
    ],
    ids=str,
)
def test_same_stumps_from_every_kernel_set(each_kernel_set, kind, settings):
    data = table(kind, 8)
    wide, *narrower, fallback = (
        AdaBoostClassifier(**STUMPS | settings).fit(*data) for _ in each_kernel_set()
    )
    for other in narrower:
        assert_same_trees(wide, other, exactly=True)
    assert_same_trees(wide, fallback)


def test_threads_change_no_bit(compiled):
    data = table("plain", 10)
    one, other = (AdaBoostClassifier(n_jobs=n, **STUMPS).fit(*data) for n in (1, 3))
    assert_same_trees(one, other, exactly=True)
    np.testing.assert_array_equal(one.feature_importances_, other.feature_importances_)
