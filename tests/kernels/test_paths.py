"""Bins that are ruled out by an earlier scan, against the fallback, which remembers nothing."""

import numpy as np
import pytest

from adaboost_c import AdaBoostClassifier, AdaBoostRegressor
from adaboost_c._tree.grower import Grower

from ..tables import assert_same_trees


def weak_table(n_classes, n_rows=30_000):
    """Late splits are weak, and often cut a few rows off. Column 1 has ties and gaps."""
    random = np.random.default_rng(n_classes)
    X = random.normal(size=(n_rows, 2))
    score = np.sin(9 * X).sum(axis=1) + 2 * random.normal(size=n_rows)
    X[:, 1] = np.where(random.random(n_rows) < 0.05, np.nan, X[:, 1].round(3))
    return X, score.argsort().argsort() * n_classes // n_rows


def assert_same_on_each(each_kernel_set, model, *data):
    wide, *narrower, fallback = (model.fit(*data).model_ for _ in each_kernel_set())
    for other in narrower:
        assert_same_trees(wide, other, exactly=True)
    assert_same_trees(wide, fallback)


@pytest.mark.parametrize("algorithm", ["SAMME", "SAMME.R", "logit", "MH"])
@pytest.mark.parametrize("n_classes", [2, 3])
def test_from_one_stump_to_the_next(each_kernel_set, algorithm, n_classes):
    settings = {"n_estimators": 80, "algorithm": algorithm, "calibration": "none"}
    data = weak_table(n_classes)
    assert_same_on_each(each_kernel_set, AdaBoostClassifier(**settings), *data)


@pytest.mark.parametrize("algorithm", ["SAMME", "SAMME.R", "logit", "MH"])
@pytest.mark.parametrize(
    ("depth", "script"), [(1, [[0], [0], [1], [0, 2]]), (3, [[0], [1], [0, 2]])], ids=str
)
def test_a_straight_path_that_another_feature_bends(
    compiled, monkeypatch, algorithm, depth, script
):
    """The script names the columns of each search.

    The classes alternate in a heavy range of column 0, until column 1 favours one in each half.
    The best split is then in its middle, and column 2 wins if the bin there still seems straight.
    """

    def search_next(grower, first, last, *settings):
        allowed = np.tile(np.isin(range(3), next(columns)), (last - first, 1))
        grower.rows.search(first, last, *settings, allowed)

    monkeypatch.setattr(Grower, "_search_some", search_next)
    rows, random = np.arange(40_000), np.random.default_rng(0)
    model = AdaBoostClassifier(n_estimators=len(script) // depth, max_depth=depth, max_features=1)
    for start in range(19_000, 19_600, 100):
        place, y, columns = rows - start, rows % 2, iter(script)
        is_heavy = (place >= 0) & (place < 200)
        y[:50] = 0  # for the first splits
        bends = place < 100 if depth == 1 else ((y == 1) == (place < 100)) & (rows % 8 < 6)
        flag = np.where(is_heavy, bends, (y == 1) & (rows % 20 < 4))
        X = np.column_stack([rows, flag, place < 90])
        light = np.select([flag, y == 0], [15, 3], 0) if depth == 1 else 1
        weights = np.where(is_heavy, 100, light) + random.random(len(y)) / 9
        model.set_params(algorithm=algorithm, calibration="none").fit(X, y, weights)
        forest = model.model_.forest
        assert 2 not in forest.feature
        assert (abs(forest.threshold - start - 100) < 4).any()


@pytest.mark.parametrize(
    "settings",
    [{}, {"criterion": "entropy"}, {"algorithm": "logit"}, {"max_leaf_nodes": 30}],
    ids=str,
)
@pytest.mark.parametrize("n_classes", [2, 3])
def test_from_a_node_to_its_descendants(each_kernel_set, settings, n_classes):
    settings = {"n_estimators": 8, "max_depth": 8, "calibration": "none"} | settings
    data = weak_table(n_classes)
    assert_same_on_each(each_kernel_set, AdaBoostClassifier(**settings), *data)


def test_no_path_outlives_its_sample(each_kernel_set):
    X, y = weak_table(50)
    settings = {"n_estimators": 8, "max_depth": 5}
    assert_same_on_each(each_kernel_set, AdaBoostRegressor(**settings), X, y)
