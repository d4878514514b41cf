"""Every split that the training kernels choose, against brute force."""

import itertools
import threading

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from adaboost_c import AdaBoostClassifier, AdaBoostRegressor

from ..tables import assert_same_trees, blobs, messy, slopes


def impurity(criterion, weights):
    """Of class weights along the last axis."""
    total = weights.sum(axis=-1)
    shares = weights / np.maximum(total, 1e-300)[..., None]
    if criterion == "entropy":
        return -(weights * np.log(np.maximum(shares, 1e-300))).sum(axis=-1)
    return total * (1 - (shares.max(axis=-1) if criterion == "error" else (shares**2).sum(axis=-1)))


def least_impurity(criterion, X, by_class, min_rows):
    least = impurity(criterion, by_class.sum(axis=0))
    for column in X.T:
        for side in (-1, 1):
            # Ranks, with missing values at one end or the other.
            ranks = np.unique(column, return_inverse=True)[1].ravel()
            ranks[np.isnan(column)] = side * len(column)
            order = np.argsort(ranks)
            left = by_class[order].cumsum(axis=0)[:-1]
            right = by_class[order][::-1].cumsum(axis=0)[::-1][1:]
            n_left = np.arange(1, len(column))
            valid = (np.diff(ranks[order]) > 0) & (np.minimum(n_left, n_left[::-1]) >= min_rows)
            both = impurity(criterion, left) + impurity(criterion, right)
            least = min(least, both[valid].min(initial=np.inf))
    return least


def check_every_split(X, y, weights=None, criterion="gini", depth=1, min_rows=1, rounds=3):
    seen = [np.ones(len(y)) if weights is None else weights]
    model = AdaBoostClassifier(
        n_estimators=rounds,
        criterion=criterion,
        max_depth=depth,
        min_samples_leaf=min_rows,
        calibration="none",
    ).fit(X, y, weights, callback=lambda step: seen.append(step.sample_weight))
    forest = model.model_.forest
    for root, weights in zip(forest.tree_start[:-1], seen, strict=False):
        weights = np.maximum(weights / weights.sum(), np.finfo(float).eps)
        by_class = weights[:, None] * (y[:, None] == np.unique(y))
        waiting = [(root, np.arange(len(y)), 0)]
        while waiting:
            node, rows, level = waiting.pop()
            sides = [rows]
            if forest.feature[node] >= 0:
                values = X[rows, forest.feature[node]]
                left = np.where(
                    np.isnan(values), forest.missing_left[node], values <= forest.threshold[node]
                ).astype(bool)
                sides = [rows[left], rows[~left]]
                assert min(map(len, sides)) >= min_rows
                if level + 1 < depth:
                    waiting += [(forest.child[node] + i, sides[i], level + 1) for i in (0, 1)]
            found = sum(impurity(criterion, by_class[side].sum(axis=0)) for side in sides)
            best = least_impurity(criterion, X[rows], by_class[rows], min_rows)
            # A gain under four tolerances makes no split, and entropy's is 3.2e-11.
            slack = 2e-10 if criterion == "entropy" else 1e-10
            assert found <= best + slack * weights[rows].sum()


@given(
    seed=st.integers(0, 2**32),
    n_rows=st.sampled_from([5, 30, 200, 1500]),
    n_classes=st.integers(2, 5),
    criterion=st.sampled_from(["gini", "entropy", "error"]),
    depth=st.integers(1, 4),
    min_rows=st.sampled_from([1, 1, 2, 9]),
    orders=st.sampled_from([0, 3, 30]),
)
def test_splits_are_as_good_as_brute_force(
    backend, seed, n_rows, n_classes, criterion, depth, min_rows, orders
):
    X, y = messy(n_rows, n_classes, seed)
    weights = 10 ** np.random.default_rng(seed).uniform(-orders, 0, n_rows)
    try:
        check_every_split(X, y, weights, criterion, depth, min_rows)
    except ValueError as error:
        assert "no better than chance" in str(error)  # a few rows of balanced classes


@pytest.mark.parametrize("n_classes", [2, 3])
def test_long_fits_stay_exact_on_updated_histograms(compiled, n_classes):
    X, y = blobs(14_000, 2, n_classes, noise=2.5)
    X[::17, 1] = np.nan
    check_every_split(X, y, rounds=50)


@pytest.mark.parametrize("criterion", ["entropy", "error"])
@pytest.mark.parametrize("shares", [(0.5, 0.5), (0.9, 0.1), (0.3, 0.3, 0.4)])
def test_weak_splits_in_large_nodes(compiled, criterion, shares):
    """On noise many bins are near the best, so one that is wrongly closed soon matters."""
    random = np.random.default_rng(0)
    X, y = random.normal(size=(6000, 3)), random.choice(len(shares), 6000, p=shares)
    check_every_split(X, y, criterion=criterion, depth=3, rounds=10)


@pytest.mark.parametrize(("depth", "n_classes"), [(1, 2), (1, 3), (3, 2)])
def test_splits_among_values_that_a_grid_cannot_tell_apart(compiled, depth, n_classes):
    """The labels change within a tight cluster, and among outliers far past the grid's end."""
    random = np.random.default_rng(depth)
    X, y = random.normal(size=(9000, 2)), random.integers(n_classes, size=9000)
    X[:300, 0], X[-25:, 1] = 0.3 + 1e-9 * random.random(300), 1e6 + random.random(25)
    X[300:360, 0] = 0.31
    y[:300], y[-25:] = X[:300, 0] > 0.3 + 4e-10, X[-25:, 1] > 1e6 + 0.5
    weights = np.where((X[:, 1] > 9) | (np.arange(9000) < 300), 20.0, 1.0)
    check_every_split(X, y, weights, depth=depth, rounds=12)


@pytest.mark.parametrize("levels", [None, 500])
def test_weak_splits_in_long_bins_below_the_root(compiled, levels):
    """Those of distinct values are sorted only roughly; those of ties leave out their last."""
    random = np.random.default_rng(0)
    X, y = random.normal(size=(70_000, 2)), random.integers(3, size=70_000)
    check_every_split(X if levels is None else np.round(X * levels / 4), y, depth=4)


@pytest.mark.parametrize("n_classes", [2, 3])
def test_bins_that_mix_long_ties_with_rare_values(compiled, n_classes):
    """A long tie is tried only at its end, and leaves a bin straighter than its rows' order is."""
    random = np.random.default_rng(n_classes)
    shares = np.where(random.random(9000) < 0.04, 50, 1)
    levels = random.choice(9000, (50_000, 2), p=shares / shares.sum())
    y = random.integers(n_classes, size=50_000)
    check_every_split(levels.astype(float), y, rounds=40)
    check_every_split(levels.astype(float), y, depth=3)


def least_squares(X, y, weights):
    """Of a node's two sides, for the best split."""
    y, least = y - np.average(y, weights=weights), np.inf
    for column in X.T:
        order = column.argsort()
        left, excess = weights[order].cumsum()[:-1], (weights * y)[order].cumsum()[:-1]
        right = weights[order][::-1].cumsum()[::-1][1:]
        gains = (excess**2 * (1 / left + 1 / right))[np.diff(column[order]) > 0]
        least = min(least, weights @ y**2 - gains.max(initial=0))
    return least


@pytest.mark.parametrize("noise", ["none", "normal", "two values", "long tail"])
def test_regression_nodes_whose_targets_are_far_from_the_centre(compiled, noise):
    """Their bins are bounded by the targets' range, which two values reach in every bin."""
    random = np.random.default_rng(0)
    X, weights = random.random((20_000, 3)), random.lognormal(size=20_000)
    y = (
        np.floor(4 * X[:, 0])
        + 0.01
        * {
            "none": np.sin(9 * X[:, 1]) * X[:, 2],
            "normal": random.normal(size=20_000),
            "two values": random.random(20_000) < 0.2,
            "long tail": -random.lognormal(size=20_000),
        }[noise]
    )
    model = AdaBoostRegressor(n_estimators=1, max_depth=9, resample=False).fit(X, y, weights)
    forest, waiting = model.model_.forest, [(0, np.arange(len(y)))]
    for node, rows in waiting:
        if forest.feature[node] >= 0:
            left = X[rows, forest.feature[node]] <= forest.threshold[node]
            sides = rows[left], rows[~left]
            waiting += zip(forest.child[node] + np.arange(2), sides, strict=True)
            means = [np.average(y[side], weights=weights[side]) for side in sides]
            found = weights[rows] @ (y[rows] - np.where(left, *means)) ** 2
            assert found <= least_squares(X[rows], y[rows], weights[rows]) + 1e-11 * len(rows)
    assert len(waiting) > 200


@pytest.mark.parametrize("n_classes", [2, 4])
def test_features_that_all_follow_the_rows_order(compiled, n_classes):
    """A deep node is then a range of every feature, and has all the rows of a few bins."""
    random = np.random.default_rng(0)
    X = np.sort(random.random((30_000, 3)), axis=0)
    y = (40 * X[:, 0] + random.normal(size=30_000)).astype(int) % n_classes
    check_every_split(X, y, depth=7, rounds=6)


@pytest.mark.parametrize("criterion", ["gini", "entropy"])
def test_a_weight_of_a_histograms_rounding_settles_no_tie(backend, criterion):
    """The features differ in one row, which spoils a pure side, where entropy is steepest."""
    X, y, weights = [[0, 0], [1, 1], [1, 0]], [0, 1, 1], [0.5, 0.5, 2e-13]
    models = (AdaBoostClassifier(criterion=criterion, random_state=seed) for seed in range(12))
    assert {model.fit(X, y, weights).model_.forest.feature[0] for model in models} == {0, 1}


def test_rows_at_the_weight_floor_stay_exact(backend):
    X, y = blobs(400, 4, noise=0.45)
    check_every_split(X, y, rounds=250)


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("regress", [False, True])
def test_category_sets_are_the_best_of_all_subsets(backend, seed, regress):
    random = np.random.default_rng(seed)
    codes, weights = random.integers(7, size=200), random.random(200)
    y = random.random(7)[codes] + random.normal(size=200) / 3
    y = y if regress else (y > 0.5).astype(int)
    X = np.where(codes == 6, np.nan, codes)[:, None]
    settings = {"n_estimators": 1, "max_depth": 1, "categorical_features": [0], "resample": False}
    model = (AdaBoostRegressor if regress else AdaBoostClassifier)(**settings).fit(X, y, weights)

    def squares(left):  # for two classes, this is half of Gini
        return sum(
            np.sum(weights[side] * (y[side] - np.average(y[side], weights=weights[side])) ** 2)
            for side in (left, ~left)
        )

    forest = model.model_.forest
    members = [code for code in range(6) if forest.category_bits[0] >> code & 1]
    found = squares(np.isin(codes, members + [6] * int(forest.missing_left[0])))
    subsets = (s for size in range(1, 7) for s in itertools.combinations(range(7), size))
    assert found == pytest.approx(min(squares(np.isin(codes, s)) for s in subsets), rel=1e-12)


@pytest.mark.parametrize("settings", [{"criterion": "entropy"}, {"algorithm": "MH"}], ids=str)
def test_a_weight_of_a_histograms_rounding_orders_no_categories(backend, settings):
    """Light categories without a class tie at a share of 0, with or without a speck of it."""
    model = AdaBoostClassifier(n_estimators=1, categorical_features=[0], **settings)
    X = np.tile(np.arange(30).repeat(20), 2)[:, None]
    for random in map(np.random.default_rng, range(4)):
        labels, weights = random.integers(20, size=30), random.uniform(0.5, 1, 60)
        weights[:30:2] *= 1e-5
        weights[30:] *= 1e-13
        y, weights = np.append(labels, random.permutation(labels)).repeat(20), weights.repeat(20)
        clean = model.fit(X[:600], y[:600], weights[:600]).model_
        dusty = model.fit(X, y, weights).model_
        np.testing.assert_array_equal(dusty.forest.category_bits, clean.forest.category_bits)


SETTINGS = [
    {},
    {"max_depth": 5},
    {"max_depth": None, "n_estimators": 2},
    {"max_depth": 3, "criterion": "entropy", "min_samples_leaf": 7},
    {"max_depth": 2, "criterion": "error"},
    {"max_leaf_nodes": 9},
    {"max_depth": 4, "max_features": 2},
    {"max_depth": 5, "max_bins": 20},
    {"max_depth": 2, "max_bins": 600},
    {"max_depth": 3, "resample": True},
    {"max_depth": 2, "resample": "balanced", "weight_trim": 0.9},
    *(
        {"algorithm": a, "max_depth": d}
        for a in ("SAMME.R", "gentle", "logit", "MH")
        for d in (1, 4)
    ),
]


@pytest.mark.parametrize("settings", SETTINGS, ids=str)
@pytest.mark.parametrize("n_classes", [2, 11])
def test_same_trees_from_every_kernel_set(each_kernel_set, settings, n_classes):
    X, y = messy(4000 if settings.get("max_depth", 1) else 600, n_classes, seed=1)
    settings = {"n_estimators": 5, "categorical_features": [0, 1], "calibration": "none"} | settings
    wide, *narrower, fallback = (
        AdaBoostClassifier(**settings).fit(X, y) for _ in each_kernel_set()
    )
    for other in narrower:
        assert_same_trees(wide, other, exactly=True)
    assert_same_trees(wide, fallback)


@pytest.mark.parametrize("resample", [False, True])
def test_same_regression_trees_from_every_kernel_set(each_kernel_set, resample):
    X, y = messy(5000, 3, seed=2)
    y = y + X[:, 10] + 1e6
    settings = {"n_estimators": 5, "max_depth": 5, "categorical_features": [0, 1]}
    wide, *narrower, fallback = (
        AdaBoostRegressor(resample=resample, **settings).fit(X, y) for _ in each_kernel_set()
    )
    for other in narrower:
        assert_same_trees(wide, other, exactly=True)
    assert_same_trees(wide, fallback)


@pytest.mark.parametrize(
    "settings", [{}, {"max_depth": 9}, {"algorithm": "logit"}, {"algorithm": "MH"}], ids=str
)
def test_threads_change_no_bit(compiled, settings):
    X, y = messy(80_000, 3 if settings else 2, seed=3)
    settings = {"n_estimators": 4, "categorical_features": [0]} | settings
    one, *others = (AdaBoostClassifier(n_jobs=n, **settings).fit(X, y) for n in (1, 2, 9))
    for other in others:
        assert_same_trees(one, other, exactly=True)
        assert one.model_.link.scale == other.model_.link.scale


def test_threads_change_no_bit_of_the_importances(compiled):
    """Weak splits leave many bins open, which the threads rule out at different times."""
    X, y = blobs(200_000, 6, noise=2)
    models = (AdaBoostClassifier(n_estimators=20, max_depth=6, n_jobs=n) for n in (1, 2, 5))
    one, *others = (model.fit(X, y).feature_importances_ for model in models)
    np.testing.assert_array_equal(others, [one, one])


def test_threads_change_no_bit_of_a_sparse_regressor(compiled):
    sparse = pytest.importorskip("scipy.sparse")
    X = sparse.random(70_000, 40, 0.02, "csr", random_state=np.random.default_rng(0))
    y = X @ np.arange(40)
    one, other = (AdaBoostRegressor(n_estimators=4, n_jobs=n).fit(X, y) for n in (1, 3))
    assert_same_trees(one, other, exactly=True)
    np.testing.assert_array_equal(one.history_["train_loss"], other.history_["train_loss"])


def test_a_thread_starts_only_when_there_is_work_for_it(compiled):
    def count_threads(n_rows):
        counts = []
        model = AdaBoostClassifier(n_estimators=2, n_jobs=8)
        model.fit(*blobs(n_rows, 4), callback=lambda _: counts.append(threading.active_count()))
        return max(counts) - threading.active_count()

    assert count_threads(100) == 0
    assert count_threads(100_000) >= 7


def test_no_thread_outlives_a_fit_that_fails(backend):
    def fail(step):
        raise KeyboardInterrupt

    before = threading.active_count()
    with pytest.raises(KeyboardInterrupt):
        AdaBoostClassifier(n_jobs=4).fit(*blobs(20_000), callback=fail)
    assert threading.active_count() == before


@pytest.mark.parametrize("settings", SETTINGS, ids=str)
def test_sparse_columns_give_the_dense_trees(backend, settings, monkeypatch):
    monkeypatch.setattr("adaboost_c._tree.columns.MOST_DENSE_CELLS", 0)
    sparse = pytest.importorskip("scipy.sparse")
    X, y = messy(700, 3, seed=4)
    X[np.random.default_rng(0).random(X.shape) < np.linspace(0, 0.98, 12)] = 0
    weights = np.arange(700) % 4
    settings = {"n_estimators": 5} | settings
    dense = AdaBoostClassifier(**settings).fit(X, y, weights)
    stored = AdaBoostClassifier(**settings).fit(sparse.csr_array(X), y, weights)
    assert_same_trees(dense, stored)
    np.testing.assert_allclose(dense.predict_proba(X), stored.predict_proba(X), atol=1e-7)


def test_near_and_far_rows_of_a_sparse_matrix_find_their_sides(compiled, monkeypatch):
    """A node's rows are looked up in a table or searched for, by how far apart they lie."""
    monkeypatch.setattr("adaboost_c._tree.columns.MOST_DENSE_CELLS", 0)
    sparse = pytest.importorskip("scipy.sparse")
    X, y = messy(40_000, 3, seed=4)
    X[np.random.default_rng(0).random(X.shape) < 1 - np.geomspace(1, 0.001, 12)] = 0
    y[::400] = 3
    settings = {"n_estimators": 2, "max_depth": 9, "class_weight": "balanced"}
    dense, stored = (
        AdaBoostClassifier(**settings).fit(held, y) for held in (X, sparse.csr_array(X))
    )
    assert_same_trees(dense, stored)


def test_a_well_filled_sparse_matrix_gives_the_dense_trees(backend):
    sparse = pytest.importorskip("scipy.sparse")
    X, y = messy(700, 3, seed=4)
    X[np.random.default_rng(0).random(X.shape) < 0.7] = 0
    dense, stored = (
        AdaBoostClassifier(n_estimators=5, max_depth=3).fit(held, y, X_val=held[:99], y_val=y[:99])
        for held in (X, sparse.csr_array(X))
    )
    assert_same_trees(dense, stored, exactly=True)


def test_more_nodes_in_a_level_than_one_batch(each_kernel_set):
    X, y = slopes(2500, 2)
    settings = {"n_estimators": 1, "max_depth": None, "resample": False}
    wide, *_, fallback = (AdaBoostRegressor(**settings).fit(X, y) for _ in each_kernel_set())
    np.testing.assert_allclose(wide.predict(X), y, atol=1e-4)
    assert_same_trees(wide, fallback)
