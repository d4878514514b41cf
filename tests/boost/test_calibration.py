import itertools
from dataclasses import replace

import numpy as np
import pytest

from adaboost_c import AdaBoostClassifier

from ..tables import assert_same_trees, blobs, real

ALGORITHMS = ["SAMME", "SAMME.R", "gentle", "logit", "MH"]


def log_loss(probabilities, y):
    return -np.log(probabilities[np.arange(len(y)), y]).mean()


def least_log_loss(model, X, y):
    logs = model.predict_log_proba(X)
    losses = []
    for scale in np.geomspace(0.05, 20, 200):
        odds = np.exp(scale * (logs - logs.max(axis=1, keepdims=True)))
        losses.append(log_loss(odds / odds.sum(axis=1, keepdims=True) + 1e-300, y))
    return min(losses)


@pytest.mark.parametrize("algorithm", ALGORITHMS)
@pytest.mark.parametrize(("depth", "n_classes"), [(1, 2), (1, 5), (6, 2), (6, 5)])
def test_probabilities_are_near_the_best_scale(compiled, algorithm, depth, n_classes):
    X, y = blobs(6000, 6, n_classes, noise=1.3)
    model = AdaBoostClassifier(algorithm=algorithm, max_depth=depth, n_estimators=30)
    model.fit(X[:3000], y[:3000])
    found = log_loss(model.predict_proba(X[3000:]), y[3000:])
    assert found < 1.05 * least_log_loss(model, X[3000:], y[3000:])


def test_the_validation_rows_set_the_scale(backend):
    X, y = blobs(1300, noise=1.5)
    model = AdaBoostClassifier(max_depth=4, n_estimators=10)
    model.fit(X[:300], y[:300], X_val=X[300:], y_val=y[300:])
    found = log_loss(model.predict_proba(X[300:]), y[300:])
    assert found < 1.001 * least_log_loss(model, X[300:], y[300:])


@pytest.mark.parametrize("algorithm", ALGORITHMS)
@pytest.mark.parametrize("n_classes", [2, 4])
def test_calibration_changes_only_probabilities(backend, algorithm, n_classes):
    X, y = blobs(200, 3, n_classes)
    fits = [
        AdaBoostClassifier(algorithm=algorithm, n_estimators=6, calibration=kind).fit(X, y)
        for kind in ("auto", "none", "sklearn")
    ]
    for model in fits:
        assert_same_trees(model, fits[0], exactly=True)
        np.testing.assert_array_equal(model.decision_function(X), fits[0].decision_function(X))
        np.testing.assert_array_equal(model.predict_proba(X).argmax(axis=1), fits[0].predict(X))
        for method in ("predict", "predict_proba", "decision_function"):
            stages = list(getattr(model, f"staged_{method}")(X))
            assert len(stages) == 6
            np.testing.assert_array_equal(stages[-1], getattr(model, method)(X))


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_the_algorithms_own_odds_converge_on_the_truth(backend, algorithm):
    X, y = np.repeat([[0], [1]], 1000, axis=0), np.arange(2000) % 1000 < np.repeat([200, 700], 1000)
    model = AdaBoostClassifier(algorithm=algorithm, calibration="none").fit(X, y)
    np.testing.assert_allclose(model.predict_proba([[0], [1]])[:, 1], [0.2, 0.7], atol=1e-3)


@pytest.mark.parametrize("algorithm", ALGORITHMS)
@pytest.mark.parametrize("y", [[0, 1, 1], [0, 1, 2], [0] * 60 + [1], [0, 1] * 40 + [2]])
def test_tiny_data_and_classes_of_one_row(backend, algorithm, y):
    X = np.arange(len(y), dtype=float)[:, None]
    probabilities = (
        AdaBoostClassifier(algorithm=algorithm, n_estimators=9).fit(X, y).predict_proba(X)
    )
    assert ((probabilities > 0) & (probabilities < 1)).all()
    np.testing.assert_allclose(probabilities.sum(axis=1), 1)


def test_class_weights_shift_the_population(backend):
    X, y = np.repeat([[0], [1]], 1000, axis=0), np.arange(2000) % 1000 < np.repeat([50, 250], 1000)
    model = AdaBoostClassifier(class_weight={False: 1, True: 6}).fit(X, y)
    np.testing.assert_allclose(model.predict_proba([[0], [1]])[:, 1], [0.24, 2 / 3], atol=2e-3)


REAL_SETS = "segmentation splice spambase satimage pendigits letter adult bank_marketing skin"


def test_real_sets_are_near_the_best_scale_and_never_behind_scikit_learn(compiled):
    ratios = []
    for name in ["sonar", "german_credit", *REAL_SETS.split()]:
        X, y, X_test, y_test = real(name)
        for depth, rounds in itertools.product((1, 3, 8), (50, 200)):
            model = AdaBoostClassifier(max_depth=depth, n_estimators=rounds).fit(X, y)
            codes = np.searchsorted(model.classes_, y_test)
            found = log_loss(model.predict_proba(X_test), codes)
            ratios.append(found / least_log_loss(model, X_test, codes))
            if len(y) + len(y_test) > 1000:
                link = model.model_.link
                theirs = replace(link, scale=1 / link.divisor / (model.n_classes_ - 1))
                assert found <= log_loss(
                    model.model_.with_link(theirs).predict_proba(X_test), codes
                )
                assert ratios[-1] < 1.25, (name, depth, rounds)
    assert np.median(ratios) < 1.03


def test_a_short_fit_of_many_classes_takes_its_scale_from_a_sample(backend):
    X, y = blobs(12_000, 4, 8, noise=1.3)
    model = AdaBoostClassifier(n_estimators=4).fit(X, y)
    assert log_loss(model.predict_proba(X), y) < 1.002 * least_log_loss(model, X, y)
    # The sample is chosen by the rows' values, not by their places.
    backwards = AdaBoostClassifier(n_estimators=4).fit(X[::-1], y[::-1])
    np.testing.assert_allclose(backwards.predict_proba(X), model.predict_proba(X), rtol=1e-9)


@pytest.mark.parametrize("value", range(4))
def test_a_much_repeated_row_does_not_skew_that_sample(compiled, value):
    X, y = blobs(30_000, 4, 8, noise=0.7)
    X[:15_000] = value
    model = AdaBoostClassifier(n_estimators=4).fit(X, y)
    assert log_loss(model.predict_proba(X), y) < 1.0001 * least_log_loss(model, X, y)
