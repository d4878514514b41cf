import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import adaboost_c
from adaboost_c import from_sklearn

ensemble = pytest.importorskip("sklearn.ensemble")
tree = pytest.importorskip("sklearn.tree")

RNG = np.random.default_rng(0)
X = RNG.normal(size=(300, 4)).round(2)
SCORE = X[:, 0] + X[:, 1] * X[:, 2] + RNG.normal(size=300) / 2


def rows_at_thresholds(fitted):
    """Float64 values on each threshold and on the float32 rounding boundaries around it."""
    rows = [X]
    for learner in fitted.estimators_:
        for feature, cut in zip(learner.tree_.feature[:9], learner.tree_.threshold, strict=False):
            floats = np.nextafter(np.float32(cut), np.float32([-np.inf, cut, np.inf])).astype(float)
            marks = np.r_[cut, floats, (floats[1:] + floats[:-1]) / 2]
            near = np.r_[marks, np.nextafter(marks, np.inf), np.nextafter(marks, -np.inf)]
            rows.append(X[: len(near)].copy())
            rows[-1][:, max(feature, 0)] = near
    return np.concatenate(rows)


@pytest.mark.parametrize("n_classes", [1, 2, 5])
@pytest.mark.parametrize("shape", [{"max_depth": 1}, {"max_depth": 4}, {"max_leaf_nodes": 7}, {}])
def test_a_classifier_answers_as_scikit_learn(backend, n_classes, shape):
    y = np.array(list("edcba"))[np.digitize(SCORE, np.linspace(-2, 2, n_classes + 1)[1:-1])]
    fitted = ensemble.AdaBoostClassifier(
        tree.DecisionTreeClassifier(**shape), n_estimators=12, learning_rate=0.7, random_state=0
    ).fit(X, y)
    model, rows = from_sklearn(fitted), rows_at_thresholds(fitted)
    assert_array_equal(model.predict(rows), fitted.predict(rows), strict=True)
    assert_array_equal(model.predict(rows.astype(np.float32)), fitted.predict(rows))
    assert_allclose(model.predict_proba(rows), fitted.predict_proba(rows), rtol=0, atol=1e-12)
    if n_classes > 1:
        assert_allclose(model.decision_function(rows), fitted.decision_function(rows), atol=1e-12)


@pytest.mark.parametrize("loss", ["linear", "square", "exponential"])
def test_a_regressor_answers_as_scikit_learn(backend, loss):
    fitted = ensemble.AdaBoostRegressor(n_estimators=15, loss=loss, random_state=0).fit(X, SCORE)
    rows = rows_at_thresholds(fitted)
    assert_array_equal(from_sklearn(fitted).predict(rows), fitted.predict(rows))


def test_a_regressor_whose_only_tree_has_no_weight(backend):
    fitted = ensemble.AdaBoostRegressor(tree.DecisionTreeRegressor(max_depth=1), random_state=0)
    fitted.fit(np.zeros((40, 4)), np.arange(40) % 2)
    assert not fitted.estimator_weights_.any()
    assert_array_equal(from_sklearn(fitted).predict(X), fitted.predict(X))


def test_names_and_sparse_rows_carry_over():
    frame = pytest.importorskip("pandas").DataFrame(X.clip(0), columns=list("wxyz"))
    fitted = ensemble.AdaBoostClassifier(n_estimators=10).fit(frame, SCORE > 0)
    model, expected = from_sklearn(fitted), fitted.predict(frame)
    assert_array_equal(model.feature_names_in_, fitted.feature_names_in_)
    assert_array_equal(model.predict(frame[list("zyxw")]), expected)
    assert_array_equal(
        model.predict(pytest.importorskip("scipy.sparse").csc_array(frame)), expected
    )


def test_what_cannot_be_converted_is_named():
    learner = pytest.importorskip("sklearn.naive_bayes").GaussianNB()
    with pytest.raises(ValueError, match="GaussianNB"):
        from_sklearn(ensemble.AdaBoostClassifier(learner, n_estimators=2).fit(X, SCORE > 0))
    with pytest.raises(ValueError, match="isn't fitted"):
        from_sklearn(ensemble.AdaBoostRegressor())
    for other in (ensemble.RandomForestClassifier(), adaboost_c.AdaBoostClassifier(), None):
        with pytest.raises(TypeError, match=type(other).__name__):
            from_sklearn(other)
