"""Inputs on which AdaBoost is known to go wrong."""

import warnings

import numpy as np
import pytest

from adaboost_c import AdaBoostClassifier, AdaBoostRegressor

from ..tables import assert_same_trees, blobs, messy, slopes

ALGORITHMS = ["SAMME", "SAMME.R", "gentle", "logit", "MH"]
XOR = np.tile([[0, 0], [0, 1], [1, 0], [1, 1]], (5, 1)), np.tile([0, 1, 1, 0], 5)


@pytest.mark.parametrize("algorithm", ALGORITHMS)
@pytest.mark.parametrize("n_classes", [2, 3])
def test_rows_of_no_weight_are_as_if_absent(backend, algorithm, n_classes):
    X, y = blobs(200, 3, n_classes)
    more_X, more_y = np.r_[X, X[:30] + 1e-3, [[1e30] * 3]], np.r_[2 * y, np.ones(31, int)]
    plain = AdaBoostClassifier(algorithm=algorithm, n_estimators=9, max_depth=2).fit(X, 2 * y)
    padded = AdaBoostClassifier(**plain.get_params()).fit(more_X, more_y, np.arange(231) < 200)
    assert padded.classes_.tolist() == sorted([1, *plain.classes_])
    np.testing.assert_array_equal(padded.model_.forest.threshold, plain.model_.forest.threshold)
    expected = np.insert(plain.predict_proba(more_X), 1, 0, axis=1)
    np.testing.assert_allclose(padded.predict_proba(more_X), expected, atol=1e-9)
    np.testing.assert_array_equal(padded.predict(more_X), plain.predict(more_X))


@pytest.mark.parametrize("algorithm", ALGORITHMS)
@pytest.mark.parametrize("max_bins", [None, 16])
def test_whole_weights_are_repeated_rows_in_any_order(backend, algorithm, max_bins):
    X, y = blobs(150, 3, 3)
    random = np.random.default_rng(0)
    weights = random.integers(4, size=150)
    rows = random.permutation(np.arange(150).repeat(weights))
    settings = {"algorithm": algorithm, "n_estimators": 10, "max_depth": 2, "max_bins": max_bins}
    weighted = AdaBoostClassifier(**settings).fit(X, y, weights)
    repeated = AdaBoostClassifier(**settings).fit(X[rows], y[rows])
    assert_same_trees(weighted, repeated)
    np.testing.assert_allclose(weighted.predict_proba(X), repeated.predict_proba(X), atol=1e-8)


@pytest.mark.parametrize("n_classes", [2, 3])
def test_a_late_perfect_tree_is_not_outvoted(backend, n_classes):
    raised = 0
    for seed in range(5, 15):
        X, y = blobs(18, 2, n_classes, seed, noise=2)
        model = AdaBoostClassifier(max_depth=3, n_estimators=15, calibration="none").fit(X, y)
        if model.stop_reason_ == "perfect_fit":
            assert model.score(X, y) == 1
            *earlier, last = model.estimator_weights_
            assert 1 <= last <= max(1, sum(earlier) * 1.001)
            raised += last > 1
    assert raised


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_xor_needs_deeper_trees_and_says_so(backend, algorithm):
    with pytest.raises(ValueError, match=r"no better than chance.*deeper trees"):
        AdaBoostClassifier(algorithm=algorithm).fit(*XOR)
    assert AdaBoostClassifier(algorithm=algorithm, max_depth=2).fit(*XOR).score(*XOR) == 1


def test_regression_trees_solve_xor(backend):
    assert AdaBoostRegressor(resample=False).fit(*XOR).score(*XOR) == pytest.approx(1)


def test_a_tree_at_chance_ends_the_fit(backend):
    model = AdaBoostClassifier().fit(np.zeros((30, 2)), np.arange(30) < 10)
    assert (model.n_estimators_, model.stop_reason_) == (1, "no_better_than_chance")
    np.testing.assert_allclose(model.predict_proba([[0, 0]]), [[2 / 3, 1 / 3]], atol=0.02)


def test_one_bad_draw_does_not_end_boosting(backend):
    X, y = blobs(60, 3, noise=3)
    kept = [
        AdaBoostClassifier(resample=True, random_state=s).fit(X, y).n_estimators_ for s in range(3)
    ]
    assert kept == [50] * 3


@pytest.mark.parametrize("algorithm", ALGORITHMS)
@pytest.mark.parametrize("rate", [3, 30, 1e6])
@pytest.mark.parametrize("n_classes", [2, 3])
def test_high_rates_stay_finite_and_warn_of_a_growing_loss(backend, algorithm, rate, n_classes):
    X, y = blobs(200, 3, n_classes, noise=2)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        model = AdaBoostClassifier(algorithm=algorithm, learning_rate=rate, n_estimators=25).fit(
            X, y
        )
    assert all("learning_rate" in str(warning.message) for warning in caught)
    assert caught or rate == 3 and model.history_["train_loss"][-1] < 1.1  # noqa: RUF021
    outputs = model.predict_proba(X), model.decision_function(X), model.feature_importances_
    assert all(np.isfinite(values).all() for values in (*outputs, *model.history_.values()))


@pytest.mark.parametrize("algorithm", ["SAMME", "SAMME.R", "logit"])
def test_twenty_thousand_rounds_stay_finite(compiled, algorithm):
    X, y = blobs(40, 2, noise=0.8)
    model = AdaBoostClassifier(algorithm=algorithm, n_estimators=20_000, calibration="none").fit(
        X, y
    )
    assert np.isfinite(model.decision_function(X)).all()
    assert model.score(X, y) == 1


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_one_class(backend, algorithm):
    X = blobs(10)[0]
    model = AdaBoostClassifier(algorithm=algorithm, n_iter_no_change=3).fit(X, ["only"] * 10)
    assert model.predict(X).tolist() == ["only"] * 10
    assert model.predict_proba(X).tolist() == [[1.0]] * 10
    for y in (np.arange(10) % 2, np.arange(10) % 3):
        model = AdaBoostClassifier(algorithm=algorithm).fit(X, y, y == 1)
        assert (model.predict(X) == 1).all()
        assert (model.predict_proba(X)[:, 1] == 1).all()


def test_many_class_logit_descends(backend):
    X, y = blobs(600, 6, 20, noise=0.5)
    losses = AdaBoostClassifier(algorithm="logit", n_estimators=60).fit(X, y).history_["train_loss"]
    assert (np.diff(losses) < 0).all()


def test_a_regressor_keeps_a_poor_first_tree(backend):
    model = AdaBoostRegressor(resample=False).fit(np.zeros((4, 1)), [0, 0, 1, 1])
    assert (model.n_estimators_, model.stop_reason_) == (1, "no_better_than_chance")
    assert model.predict([[0]]) == 0.5
    assert model.feature_importances_.tolist() == [0]


@pytest.mark.parametrize(("scale", "offset"), [(1e200, 0), (1e-200, 0), (1, 1e9), (4e307, 0)])
def test_regression_is_the_same_in_any_unit(backend, scale, offset):
    X, y = slopes()
    plain = AdaBoostRegressor(n_estimators=8, resample=False).fit(X, y)
    moved = AdaBoostRegressor(n_estimators=8, resample=False).fit(X, y * scale + offset)
    np.testing.assert_allclose((moved.predict(X) - offset) / scale, plain.predict(X), atol=1e-5)


def test_constant_and_exactly_fitted_targets(backend):
    X = np.arange(30.0)[:, None]
    for y in (np.full(30, 0.1), np.where(X[:, 0] < 11, 0.1, 0.7)):
        model = AdaBoostRegressor(resample=False).fit(X, y)
        assert model.stop_reason_ == "perfect_fit"
        np.testing.assert_allclose(model.predict(X), y, rtol=1e-14)


def test_rounding_does_not_choose_among_rounds_that_fit_exactly(backend):
    settings = {"min_samples_leaf": 2, "weight_trim": 0.8, "loss": "exponential", "max_depth": None}
    n_exact = 0
    for seed in range(7040, 7052):
        model = AdaBoostRegressor(n_estimators=30, resample=False, random_state=seed, **settings)
        exact = np.flatnonzero(model.fit(*messy(30, 2, seed)).history_["train_loss"] < 1e-25)
        if len(exact) > 1:
            assert model.n_estimators_ == exact[0] + 1
            n_exact += 1
    assert n_exact
