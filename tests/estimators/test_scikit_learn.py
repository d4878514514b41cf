"""The same model as scikit-learn's, and at home in its tools."""

import pickle

import numpy as np
import pytest

from adaboost_c import AdaBoostClassifier, AdaBoostRegressor, from_sklearn

from ..tables import blobs, slopes

pytest.importorskip("sklearn")
from sklearn import datasets, ensemble
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV, train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor, export_text
from sklearn.utils.estimator_checks import check_estimator


def assert_same_tree(ours, theirs):
    for name in ("children_left", "children_right", "feature", "threshold", "n_node_samples"):
        np.testing.assert_array_equal(getattr(ours.tree_, name), getattr(theirs.tree_, name), name)
    np.testing.assert_array_equal(
        *(getattr(tree.tree_, "split_kind", 0) for tree in (ours, theirs))
    )
    for name in ("value", "impurity"):
        np.testing.assert_allclose(
            getattr(ours.tree_, name), getattr(theirs.tree_, name), atol=1e-9
        )


@pytest.mark.parametrize("rate", [1.0, 0.3, 1.4])
@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("n_classes", [2, 4])
@pytest.mark.parametrize("depth", [1, 3])
def test_the_very_same_model(backend, depth, n_classes, weighted, rate):
    X, y = blobs(1500, 4, n_classes, noise=2)
    weights = np.random.default_rng(0).random(1500) if weighted else None
    # Tiny leaves would have tied splits, which scikit-learn settles by its seed.
    tree = DecisionTreeClassifier(max_depth=depth, min_samples_leaf=1 if depth == 1 else 25)
    settings = {"n_estimators": 12, "learning_rate": rate}
    theirs = ensemble.AdaBoostClassifier(tree, random_state=0, **settings).fit(X, y, weights)
    ours = AdaBoostClassifier(tree, calibration="sklearn", **settings).fit(X, y, weights)
    for pair in zip(ours.estimators_, theirs.estimators_, strict=True):
        assert_same_tree(*pair)
    for name in ("estimator_errors_", "estimator_weights_", "feature_importances_"):
        np.testing.assert_allclose(getattr(ours, name), getattr(theirs, name), atol=1e-9)
    X = blobs(300, 4, n_classes, seed=1)[0]
    np.testing.assert_array_equal(list(ours.staged_predict(X)), list(theirs.staged_predict(X)))
    for name in ("staged_decision_function", "staged_predict_proba"):
        found, expected = (list(getattr(model, name)(X)) for model in (ours, theirs))
        np.testing.assert_allclose(found, expected, atol=1e-9)


@pytest.mark.parametrize(
    "shape",
    [
        {"max_leaf_nodes": 7},
        {"max_leaf_nodes": 7, "max_depth": 3},
        {"max_depth": 3, "criterion": "log_loss", "min_samples_leaf": 0.02},
        {"max_depth": 4, "min_weight_fraction_leaf": 0.07},
    ],
    ids=str,
)
def test_tree_parameters_mean_the_same(backend, shape):
    X, y = blobs(1500, 4, 3, noise=2)
    tree = DecisionTreeClassifier(**shape)
    theirs = ensemble.AdaBoostClassifier(tree, n_estimators=8, random_state=0).fit(X, y)
    ours = AdaBoostClassifier(tree, n_estimators=8).fit(X, y)
    np.testing.assert_allclose(ours.decision_function(X), theirs.decision_function(X), atol=1e-9)


def test_missing_values_take_the_side_that_scikit_learns_tree_learns(backend):
    X, y = blobs(1500, 4, noise=1.5)
    X[np.random.default_rng(0).random(X.shape) < 0.1 + 0.2 * y[:, None]] = np.nan
    tree = DecisionTreeClassifier(max_depth=3, min_samples_leaf=25)
    ours = AdaBoostClassifier(tree, n_estimators=1).fit(X, y)
    np.testing.assert_array_equal(ours.predict(X), tree.fit(X, y).predict(X))
    np.testing.assert_array_equal(ours.estimators_[0].predict(X), tree.predict(X))


@pytest.mark.skipif(
    not hasattr(DecisionTreeClassifier(), "categorical_features"), reason="scikit-learn 1.10"
)
def test_a_trees_categorical_features_are_honoured(backend):
    X, y = blobs(1500, 4, noise=2)
    X[:, 0] = np.floor(X[:, 0]).clip(-4, 4) * 4 % 9
    tree = DecisionTreeClassifier(max_depth=2, min_samples_leaf=25, categorical_features=[0])
    theirs = ensemble.AdaBoostClassifier(tree, n_estimators=8, random_state=0).fit(X, y)
    ours = AdaBoostClassifier(tree, n_estimators=8).fit(X, y)
    assert (ours.model_.forest.category_start >= 0).any()
    np.testing.assert_allclose(ours.decision_function(X), theirs.decision_function(X), atol=1e-9)
    with pytest.raises(ValueError, match="categorical_features once"):
        AdaBoostClassifier(tree, categorical_features=[1]).fit(X, y)
    with pytest.raises(ValueError, match="categorical_features can't become a Model"):
        from_sklearn(theirs)


def test_regression_trees_are_scikit_learns(backend):
    X, y = slopes(1000)
    weights = np.random.default_rng(0).random(1000)
    tree = DecisionTreeRegressor(max_depth=3, min_samples_leaf=20)
    ours = AdaBoostRegressor(tree, n_estimators=1, resample=False).fit(X, y, weights)
    assert_same_tree(ours[0], tree.fit(X, y, weights))
    assert export_text(ours[0]) == export_text(tree)
    assert ours.score(X, y, weights) == pytest.approx(tree.score(X, y, weights))


def test_max_features_draws_for_each_node_and_skips_constant_columns(backend):
    X, y = blobs(400, 6)
    X[:, :3] = 0
    model = AdaBoostClassifier(max_features=1, max_depth=2, n_estimators=12).fit(X, y)
    forest = model.model_.forest
    assert set(forest.feature[forest.tree_start[:-1]]) == {3, 4, 5}
    assert any(len(set(tree.tree_.feature)) > 2 for tree in model)


@pytest.mark.parametrize("algorithm", ["SAMME.R", "gentle", "logit", "MH"])
def test_members_of_every_algorithm_are_trees(algorithm):
    X, y = blobs(200, 3, 3)
    model = AdaBoostClassifier(algorithm=algorithm, n_estimators=3, max_depth=2).fit(X, y)
    assert all("feature_" in export_text(tree) for tree in model.estimators_[:])
    if algorithm != "SAMME.R":
        np.testing.assert_allclose(
            sum(tree.predict(X) for tree in model), model.decision_function(X)
        )


def test_trees_that_cannot_be_converted_say_so():
    y = np.arange(20) >= 10
    with pytest.raises(ValueError, match=r"plot\.tree"):
        AdaBoostClassifier(categorical_features=[0]).fit(y[:, None] + 1, y).estimators_[0]
    with pytest.warns(UserWarning, match=r"plot\.tree"):
        AdaBoostClassifier().fit(1.7e9 + np.arange(20)[:, None], y).estimators_[0]


def test_tutorial_calls(backend):
    X1, y1 = datasets.make_gaussian_quantiles(cov=2.0, n_samples=200, n_classes=2, random_state=1)
    X2, y2 = datasets.make_gaussian_quantiles(
        mean=(3, 3), cov=1.5, n_samples=300, n_classes=2, random_state=1
    )
    X, y = np.r_[X1, X2], np.r_[y1, 1 - y2]
    stump = DecisionTreeClassifier(max_depth=1, random_state=42)
    model = AdaBoostClassifier(stump, algorithm="SAMME.R", n_estimators=200).fit(X, y)
    assert model.score(X, y) > 0.85
    assert set(model.predict(np.mgrid[-5:8:0.2, -5:8:0.2].reshape(2, -1).T)) == {0, 1}

    made = datasets.make_classification(500, 10, n_informative=7, random_state=42)
    X, X_test, y, y_test = train_test_split(*made, test_size=0.3, random_state=42)
    settings = {"estimator": stump, "n_estimators": 50, "learning_rate": 1.0, "random_state": 42}
    ours, theirs = (
        list(kind(**settings).fit(X, y).staged_score(X_test, y_test))
        for kind in (AdaBoostClassifier, ensemble.AdaBoostClassifier)
    )
    assert ours == theirs


def test_pipeline_grid_search_clone_and_pickle(backend):
    X, y = np.tile([[0, 0], [0, 1], [1, 0], [1, 1], [1, 1]], (12, 1)), np.tile([0, 1, 1, 0, 0], 12)
    booster = AdaBoostClassifier(DecisionTreeClassifier(), n_estimators=3)
    grid = {"adaboostclassifier__estimator__max_depth": [1, 2]}
    search = GridSearchCV(make_pipeline(StandardScaler(), booster), grid, cv=3).fit(X, y)
    assert list(search.best_params_.values()) == [2]
    assert pickle.loads(pickle.dumps(search)).score(X, y) == 1
    assert not hasattr(clone(search.best_estimator_[-1]), "classes_")


ESTIMATORS = [
    *(
        AdaBoostClassifier(algorithm=name, n_estimators=8)
        for name in ("SAMME", "SAMME.R", "gentle", "logit", "MH")
    ),
    AdaBoostRegressor(n_estimators=5),
    AdaBoostRegressor(n_estimators=5, resample=False),
]


@pytest.mark.filterwarnings("ignore:Estimator .* does not inherit")
@pytest.mark.parametrize("estimator", ESTIMATORS, ids=repr)
def test_check_estimator(backend, estimator):
    draws = isinstance(estimator, AdaBoostRegressor) and estimator.resample
    excused = {
        f"check_sample_weight_equivalence_on_{kind}_data": "rows are drawn at random"
        for kind in ("dense", "sparse")
        if draws
    }
    results = check_estimator(estimator, expected_failed_checks=excused, on_skip=None)
    assert sum(result["status"] == "passed" for result in results) > 50
