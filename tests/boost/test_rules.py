"""Each rule against a direct transcription of its paper, on stumps found by brute force."""

import numpy as np
import pytest

from adaboost_c import AdaBoostClassifier, AdaBoostRegressor

from ..tables import blobs, slopes

ROUNDS = 8


def best_side(X, cost):
    """The rows on the left of the stump with the least summed ``cost(rows)``."""
    sides = (column <= value for column in X.T for value in np.unique(column)[:-1])
    return min(sides, key=lambda left: cost(left) + cost(~left))


def by_side(left, value):
    return np.where(left[:, None], value(left), value(~left))


def gini_side(X, weights):
    return best_side(X, lambda s: -(weights[s].sum(axis=0) ** 2).sum() / weights[s].sum())


def least_squares(X, z, w):
    left = best_side(X, lambda s: -((w * z)[s].sum(axis=0) ** 2 / w[s].sum(axis=0)).sum())
    return by_side(left, lambda s: (w * z)[s].sum(axis=0) / w[s].sum(axis=0))


def samme_r(X, truth, rate):
    (n, k), w, total = truth.shape, np.full(len(X), 1 / len(X)), 0
    for _ in range(ROUNDS):
        by_class = w[:, None] * truth
        p = by_side(gini_side(X, by_class), lambda s: by_class[s].sum(axis=0))  # noqa: B023
        p = p + 1 / n + 0.3 * p.sum(axis=1, keepdims=True) * (k - 2) / k
        logs = np.log(p / p.sum(axis=1, keepdims=True))
        total += rate * (k - 1) * (logs - logs.mean(axis=1, keepdims=True))
        w = w * np.exp(-rate * (k - 1) / k * (np.where(truth, 1, -1 / (k - 1)) * logs).sum(axis=1))
        w /= w.sum()
    return total[:, 1] - total[:, 0] if k == 2 else total


def gentle(X, truth, rate):
    signs, w, total = 2.0 * truth - 1, np.ones(truth.shape), 0
    for _ in range(ROUNDS):
        f = rate * least_squares(X, signs, w)
        total, w = total + f, w * np.exp(-signs * f)
    return total


def mh(X, truth, rate):
    signs, w, total = 2.0 * truth - 1, np.full(truth.shape, 1 / truth.size), 0

    def plus_and_minus(side):
        return (w * truth)[side].sum(axis=0), (w * ~truth)[side].sum(axis=0)

    for _ in range(ROUNDS):
        left = best_side(X, lambda s: np.sqrt(np.multiply(*plus_and_minus(s))).sum())
        odds = by_side(left, lambda s: np.divide(*np.add(plus_and_minus(s), 1 / truth.size)))
        f = rate * np.log(odds) / 2
        total, w = total + f, w * np.exp(-signs * f)
        w /= w.sum()
    return total


def logit(X, truth, rate):
    k, total = truth.shape[1], np.zeros(truth.shape)
    for _ in range(ROUNDS):
        p = np.exp(total) / np.exp(total).sum(axis=1, keepdims=True)
        w = p * (1 - p)
        total += rate * np.clip((k - 1) / k * least_squares(X, (truth - p) / w, w), -1, 1)
    return total


@pytest.mark.parametrize("rate", [1.0, 0.4])
@pytest.mark.parametrize("n_classes", [2, 4])
@pytest.mark.parametrize(
    ("name", "paper"), [("SAMME.R", samme_r), ("gentle", gentle), ("logit", logit), ("MH", mh)]
)
def test_classifiers_follow_their_papers(backend, name, paper, n_classes, rate):
    X, y = blobs(83, 2, n_classes, noise=1.5)
    expected = paper(X, y[:, None] == np.arange(n_classes), rate)
    if expected.ndim == 2 and n_classes == 2:
        expected = expected[:, 1]
    model = AdaBoostClassifier(algorithm=name, n_estimators=ROUNDS, learning_rate=rate).fit(X, y)
    np.testing.assert_allclose(model.decision_function(X), expected, atol=1e-9)


def test_mh_learns_a_matrix_of_labels(backend):
    X = blobs(80, 2)[0]
    labels = X @ np.random.default_rng(0).normal(size=(2, 3)) > np.sin(9 * X[:, :1])
    model = AdaBoostClassifier(algorithm="MH", n_estimators=ROUNDS).fit(X, labels.astype(int))
    scores = mh(X, labels, 1.0)
    np.testing.assert_allclose(model.decision_function(X), scores, atol=1e-9)
    np.testing.assert_array_equal(model.predict(X), scores > 0)
    np.testing.assert_array_equal(model.predict_proba(X) > 0.5, scores > 0)
    assert model.score(X, labels) == ((scores > 0) == labels).all(axis=1).mean()


@pytest.mark.parametrize("loss", ["linear", "square", "exponential"])
def test_r2_follows_drucker(backend, loss):
    X, y = slopes(80, 2)
    w, votes, alphas = np.full(80, 1 / 80), [], []
    for _ in range(4):
        votes.append(least_squares(X, y[:, None], w[:, None])[:, 0])
        share = np.abs(votes[-1] - y) / np.abs(votes[-1] - y).max()
        losses = {"linear": share, "square": share**2, "exponential": 1 - np.exp(-share)}[loss]
        beta = w @ losses / (1 - w @ losses)
        alphas.append(0.5 * np.log(1 / beta))
        w = w * beta ** (0.5 * (1 - losses))
        w /= w.sum()
    medians = [
        min(v for v in row if np.dot(alphas, row <= v) >= sum(alphas) / 2)
        for row in np.array(votes).T
    ]
    model = AdaBoostRegressor(
        n_estimators=4, max_depth=1, loss=loss, learning_rate=0.5, resample=False, keep_best=False
    ).fit(X, y)
    np.testing.assert_allclose(model.estimator_weights_, alphas)
    np.testing.assert_allclose(model.predict(X), medians)


@pytest.mark.parametrize("n_classes", [2, 3])
def test_samme_r_is_scikit_learn_1_5_when_smoothing_is_negligible(backend, n_classes, monkeypatch):
    """That release's round, on scikit-learn's own trees. Whole weights make 1 / n tiny."""
    trees = pytest.importorskip("sklearn.tree")
    monkeypatch.setattr("adaboost_c._boost.rules.samme_r.SPREAD", 0)
    X, y = blobs(600, 3, n_classes, noise=2)
    w, total, k = np.full(600, 1 / 600), 0, n_classes
    for _ in range(ROUNDS):
        tree = trees.DecisionTreeClassifier(max_depth=1, min_samples_leaf=60).fit(X, y, w)
        logs = np.log(tree.predict_proba(X))
        total += (k - 1) * (logs - logs.mean(axis=1, keepdims=True)) / ROUNDS
        w *= np.exp(
            -(k - 1) / k * (np.where(y[:, None] == range(k), 1, -1 / (k - 1)) * logs).sum(1)
        )
    model = AdaBoostClassifier(
        algorithm="SAMME.R", n_estimators=ROUNDS, min_samples_leaf=60, calibration="sklearn"
    ).fit(X, y, np.full(600, 1e12))
    odds = np.exp(total / (k - 1))
    np.testing.assert_allclose(model.predict_proba(X), odds / odds.sum(axis=1)[:, None], atol=1e-9)
