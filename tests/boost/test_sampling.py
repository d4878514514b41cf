"""What foreign learners are handed, which also shows what each kind of sampling draws."""

import pickle
from typing import ClassVar

import numpy as np
import pytest

from adaboost_c import AdaBoostClassifier, AdaBoostRegressor

from ..tables import blobs, slopes


class Spy:
    """Predicts from the sign of column 1, and notes column 0 of what it is trained on."""

    calls: ClassVar[list] = []

    def fit(self, X, y, sample_weight=None):
        Spy.calls.append((X[:, 0].astype(int), sample_weight))

    def predict(self, X):
        return (X[:, 1] > 0).astype(int)


def spy_on(weights=None, n_rows=1000, rare=0.5, **settings):
    y = (np.random.default_rng(0).random(n_rows) < rare).astype(int)
    X = np.c_[np.arange(n_rows), np.where(np.arange(n_rows) % 9, y, 1 - y)]
    Spy.calls.clear()
    AdaBoostClassifier(Spy(), n_estimators=1, calibration="none", **settings).fit(X, y, weights)
    return *Spy.calls[0], y


def test_weights_have_mean_one(backend):
    rows, weights, _ = spy_on(np.arange(1000) / 7)
    assert rows.tolist() == list(range(1, 1000))
    np.testing.assert_allclose(weights, rows / 500)


def test_a_learner_is_asked_about_each_row_once_a_round(backend):
    asked = []

    class Asked(Spy):
        def predict(self, X):
            asked.extend(X[:, 0])
            return super().predict(X)

    y = np.arange(100) % 2
    X = np.c_[np.arange(100), np.where(np.arange(100) % 9, y, 1 - y)]
    model = AdaBoostClassifier(Asked(), n_estimators=1, n_iter_no_change=1, calibration="none")
    model.fit(X, y, np.arange(100) >= 10)
    assert sorted(asked) == list(range(10, 100))


def test_rows_are_drawn_in_proportion_to_weight(backend):
    n_rows = 200_000
    rows, weights, _ = spy_on(np.arange(n_rows) % 4 + 0.5, n_rows, resample=True)
    assert (len(rows), weights) == (n_rows, None)
    np.testing.assert_allclose(
        np.bincount(rows % 4) / n_rows, np.array([1, 3, 5, 7]) / 16, atol=0.004
    )
    counts = np.bincount(rows, minlength=n_rows)[3::4]
    assert counts.var() == pytest.approx(counts.mean(), rel=0.05)  # independent draws


def test_balanced_takes_equally_many_of_each_class(backend):
    rows, _, y = spy_on(rare=0.05, resample="balanced")
    assert np.bincount(y[rows]).tolist() == [y.sum()] * 2
    assert len(set(rows)) == len(rows)


@pytest.mark.parametrize("power", [0.01, 1, 3])
def test_trimming_keeps_the_heaviest_rows(backend, power):
    """Weights that differ in their exponents, and only in their later digits."""
    weights = np.random.default_rng(0).exponential(size=1000) ** power
    heaviest = np.argsort(-weights)
    count = np.searchsorted(weights[heaviest].cumsum(), 0.8 * weights.sum()) + 1
    assert spy_on(weights, weight_trim=0.8)[0].tolist() == sorted(heaviest[:count])
    assert len(spy_on(n_rows=1024, weight_trim=0.5)[0]) == 1024  # all tie


def test_balanced_sampling_finds_a_rare_class(compiled):
    X, y = blobs(8000, 4, noise=1.2)
    rows = (y == 0) | (np.arange(8000) % 40 == 0)
    recall = [
        AdaBoostClassifier(resample=how).fit(X[rows], y[rows]).predict(X[~rows]).mean()
        for how in (False, "balanced")
    ]
    assert recall[1] > recall[0] + 0.15


def test_a_regressor_on_weights_draws_nothing(backend):
    X, y = slopes()
    first, second, drawn = (
        AdaBoostRegressor(n_estimators=4, max_depth=2, resample=how, random_state=seed).fit(X, y)
        for how, seed in [(False, 0), (False, 1), (True, 1)]
    )
    np.testing.assert_array_equal(first.predict(X), second.predict(X))
    assert (first.predict(X) != drawn.predict(X)).any()


class Scripted:
    """Says yes for Overcast in the first round and for Rainy in the second."""

    def fit(self, X, y, sample_weight):
        self.outlook = 1 if np.ptp(sample_weight) < 1e-9 else 2

    def predict(self, X):
        return np.where(X[:, 0] == self.outlook, "yes", "no")


def test_the_play_tennis_tutorial(backend):
    steps = []
    model = AdaBoostClassifier(Scripted(), n_estimators=2)
    model.fit([[0], [1], [2], [0], [2]], ["no", "yes", "yes", "no", "yes"], callback=steps.append)
    np.testing.assert_allclose(model.estimator_errors_, [0.4, 1 / 6])
    np.testing.assert_allclose(model.estimator_weights_ / 2, [0.2027, 0.8047], atol=1e-4)
    np.testing.assert_allclose(steps[0].sample_weight, [1 / 6, 1 / 6, 1 / 4, 1 / 6, 1 / 4])
    np.testing.assert_allclose(steps[1].sample_weight, [0.1, 0.5, 0.15, 0.1, 0.15])


@pytest.mark.parametrize("algorithm", ["SAMME", "SAMME.R"])
@pytest.mark.parametrize(
    "learner", ["linear_model.LogisticRegression", "neighbors.KNeighborsClassifier"]
)
def test_scikit_learn_learners(backend, learner, algorithm):
    module, name = learner.split(".")
    estimator = getattr(pytest.importorskip(f"sklearn.{module}"), name)()
    X, codes = blobs(400, 4, 3, noise=0.7)
    y = np.array(["a", "b", "c"])[codes]
    model = AdaBoostClassifier(estimator, n_estimators=5, algorithm=algorithm).fit(X[:300], y[:300])
    assert not hasattr(estimator, "classes_")
    assert (
        model.score(X[300:], y[300:])
        > estimator.fit(X[:300], y[:300]).score(X[300:], y[300:]) - 0.1
    )
    probabilities = model.predict_proba(X)
    np.testing.assert_array_equal(list(model.staged_predict_proba(X))[-1], probabilities)
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(model)).predict_proba(X), probabilities)
    with pytest.raises(AttributeError, match="has no model_"):
        _ = model.model_


def test_foreign_trees_give_what_scikit_learn_gives(backend):
    ensemble = pytest.importorskip("sklearn.ensemble")
    tree = pytest.importorskip("sklearn.tree").DecisionTreeClassifier(
        max_depth=2, min_samples_split=90
    )
    X, y = blobs(400, 4, 3, noise=1.5)
    with pytest.warns(UserWarning, match="min_samples_split=90"):
        ours = AdaBoostClassifier(tree, n_estimators=6).fit(X, y)
    theirs = ensemble.AdaBoostClassifier(tree, n_estimators=6, random_state=0).fit(X, y)
    np.testing.assert_allclose(ours.decision_function(X), theirs.decision_function(X), atol=1e-9)
    np.testing.assert_allclose(ours.feature_importances_, theirs.feature_importances_, atol=1e-9)


def test_a_foreign_regressor_gets_categories_one_hot(backend):
    linear = pytest.importorskip("sklearn.linear_model")
    X = np.c_[np.arange(90) % 3, np.sin(np.arange(90))]
    y = np.array([0, 5, 1])[X[:, 0].astype(int)] + X[:, 1] + np.cos(np.arange(90) * 7) / 100
    model = AdaBoostRegressor(linear.LinearRegression(), categorical_features=[0]).fit(X, y)
    assert model.score(X, y) > 0.999
    assert list(model.staged_score(X, y))[-1] == model.score(X, y)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"algorithm": "logit"}, "can't boost Spy"),
        ({"algorithm": "SAMME.R"}, "needs predict_proba"),
        ({"max_depth": 2}, "max_depth is for the built-in trees"),
        ({"max_bins": 9}, "max_bins is for the built-in trees"),
    ],
)
def test_what_a_foreign_learner_cannot_serve(settings, message):
    with pytest.raises(ValueError, match=message):
        AdaBoostClassifier(Spy(), **settings).fit(*blobs())
