"""Published results, and scikit-learn's on real data. All but the first need ADABOOST_C_DATA."""

import numpy as np
import pytest

from adaboost_c import AdaBoostClassifier, AdaBoostRegressor

from ..tables import real

pytest.importorskip("sklearn")
from sklearn import datasets, ensemble

pytestmark = pytest.mark.usefixtures("compiled")


def error(data, **settings):
    X, y, X_test, y_test = data
    model = AdaBoostClassifier(**{"n_estimators": 200, "calibration": "none"} | settings)
    return 100 * (1 - model.fit(X, y).score(X_test, y_test))


def test_elements_of_statistical_learning_figure_10_2():
    X, y = datasets.make_hastie_10_2(12_000, random_state=1)
    data = X[:2000], y[:2000], X[2000:], y[2000:]
    assert error(data, algorithm="SAMME.R", n_estimators=400) < 5.8 + 0.7


def test_digits_get_confident_probabilities_and_sound_real_boosting():
    X, y = datasets.load_digits(return_X_y=True)
    data = X[::2], y[::2], X[1::2], y[1::2]
    assert error(data, algorithm="SAMME.R") < error(data) + 2
    model = AdaBoostClassifier(max_depth=6).fit(*data[:2])
    assert model.predict_proba(data[2]).max(axis=1).mean() == pytest.approx(
        model.score(*data[2:]), abs=0.03
    )


def test_the_regressor_is_as_good_as_scikit_learns_on_friedman():
    scores = []
    for seed in range(8):
        X, y = datasets.make_friedman1(1500, noise=1, random_state=seed)
        fits = (k(random_state=seed) for k in (AdaBoostRegressor, ensemble.AdaBoostRegressor))
        scores.append([fit.fit(X[:500], y[:500]).score(X[500:], y[500:]) for fit in fits])
    ours, theirs = np.mean(scores, axis=0)
    assert ours > theirs - 0.005  # the two means' own noise


def test_keep_best_on_abalone():
    X, y, X_test, y_test = real("abalone")
    scores = [AdaBoostRegressor(random_state=s).fit(X, y).score(X_test, y_test) for s in range(5)]
    assert np.mean(scores) > 0.42


@pytest.mark.parametrize("name", ["spambase", "adult"])
def test_the_errors_of_200_stumps_are_scikit_learns(name):
    X, y, *_ = real(name, one_hot=True)
    theirs = ensemble.AdaBoostClassifier(n_estimators=200, random_state=0).fit(X, y)
    ours = AdaBoostClassifier(n_estimators=200).fit(X, y)
    np.testing.assert_allclose(ours.estimator_errors_, theirs.estimator_errors_, atol=1e-9, rtol=0)


ZHU = {
    "letter": (2.6, 2.6, 3.0),
    "pendigits": (2.5, 2.8, 3.0),
    "satimage": (8.6, 8.8, 8.7),
    "segmentation": (4.9, 5.3, 4.5),
}


@pytest.mark.parametrize("name", ZHU)
def test_zhu_table_3(name):
    data, deep = real(name), {"max_depth": 20, "min_samples_leaf": 2}
    samme, samme_r, mh = ZHU[name]
    assert error(data, **deep) <= samme + 0.5
    assert error(data, algorithm="SAMME.R", **deep) <= samme_r + 0.7
    assert error(data, algorithm="MH", **deep) <= mh + 0.7


@pytest.mark.parametrize(
    ("name", "most"), [("pendigits", 5.6), ("satimage", 12.5), ("letter", 15.5), ("adult", 13.5)]
)
def test_200_stumps_come_near_gradient_boosting(name, most):
    assert min(error(real(name), algorithm=kind) for kind in ("logit", "MH")) <= most
