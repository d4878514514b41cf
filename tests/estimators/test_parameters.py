import subprocess
import sys

import numpy as np
import pytest

from adaboost_c import AdaBoostClassifier, AdaBoostRegressor

from ..tables import assert_same_trees, blobs

BAD = {
    "n_estimators": [0, 2.5, True, "9", None],
    "learning_rate": [0, -1, np.nan, np.inf, "1"],
    "algorithm": ["samme", "R2", None],
    "max_depth": [0, 1.5, "deep"],
    "max_leaf_nodes": [1],
    "min_samples_leaf": [0, 1.0],
    "min_weight_fraction_leaf": [0.6],
    "max_features": [0, 1.5, "all"],
    "criterion": ["mse"],
    "max_bins": [1, 10**6],
    "class_weight": ["even"],
    "resample": ["yes", 1],
    "weight_trim": [0, 1.1],
    "n_iter_no_change": [0],
    "validation_fraction": [0, 1],
    "tol": [-1, np.nan],
    "target_error": [-0.1, 2],
    "calibration": [None, "platt"],
    "warm_start": ["no"],
    "n_jobs": [0, 1.5],
    "random_state": [-1, "seed", 0.5],
    "estimator": ["tree", AdaBoostClassifier],
}


@pytest.mark.parametrize(("name", "value"), [(n, v) for n, values in BAD.items() for v in values])
def test_a_bad_parameter_is_named(name, value):
    with pytest.raises(ValueError, match=name):
        AdaBoostClassifier(**{name: value}).fit(*blobs(40))


def test_bad_arguments_are_named():
    X, y = blobs(40)
    with pytest.raises(ValueError, match="loss"):
        AdaBoostRegressor(loss="huber").fit(X, y)
    with pytest.raises(ValueError, match="needs classes"):
        AdaBoostRegressor(resample="balanced").fit(X, y)
    with pytest.raises(ValueError, match="X_val and y_val"):
        AdaBoostClassifier().fit(X, y, X_val=X)
    with pytest.raises(ValueError, match="X has 2 features"):
        AdaBoostClassifier().fit(X, y, X_val=X[:, :2], y_val=y)
    with pytest.raises(ValueError, match="No validation row"):
        AdaBoostClassifier().fit(X, y, X_val=X, y_val=y + 5)
    with pytest.raises(ValueError, match="callback"):
        AdaBoostClassifier().fit(X, y, callback=3)
    with pytest.raises(ValueError, match="set max_depth itself"):
        AdaBoostClassifier().set_params(estimator__max_depth=2)


def test_numpy_scalars_serve_as_parameters():
    plain = {"n_estimators": 5, "learning_rate": 0.5, "max_depth": 2, "random_state": 1}
    typed = {name: np.array(value)[()] for name, value in plain.items()}
    assert_same_trees(
        *(AdaBoostClassifier(**p).fit(*blobs()) for p in (plain, typed)), exactly=True
    )


@pytest.mark.parametrize("make", [lambda s: s, np.random.RandomState, np.random.default_rng])
def test_seeds_repeat_and_differ(make):
    first, again, other = (
        AdaBoostClassifier(n_estimators=4, resample=True, random_state=make(seed)).fit(*blobs())
        for seed in (1, 1, 2)
    )
    assert_same_trees(first, again, exactly=True)
    assert (first.estimator_errors_ != other.estimator_errors_).any()


def test_a_whole_fit_needs_no_scikit_learn():
    program = """if True:
        import sys, adaboost_c
        model = adaboost_c.AdaBoostClassifier(max_depth=2)
        try:
            model.predict([[0]])
        except ValueError as error:
            print(error)
        print(model.fit([[0], [1], [2]], [0, 1, 0]).score([[1]], [1]), model._repr_html_())
        print("sklearn" in sys.modules)
    """
    shown = subprocess.check_output([sys.executable, "-P", "-c", program], text=True).splitlines()
    assert "not fitted" in shown[0]
    assert shown[1:] == ["1.0 <pre>AdaBoostClassifier(max_depth=2)</pre>", "False"]
