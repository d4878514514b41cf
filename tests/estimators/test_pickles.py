"""A pickled estimator outlives its release. Never regenerate a fixture: add new ones."""

import json
import pickle
import pickletools
from pathlib import Path

import numpy as np
import pytest

from adaboost_c import AdaBoostClassifier, AdaBoostRegressor
from adaboost_c._estimators import record

from ..tables import assert_same_trees, messy

FIXTURES = Path(__file__).with_name("fixtures")


@pytest.mark.parametrize("name", sorted(path.stem for path in FIXTURES.glob("*.json")))
def test_pickles_of_each_format_answer_the_same_and_train_on(backend, name):
    expected = json.loads((FIXTURES / f"{name}.json").read_text())
    X, y = np.array(expected["X"], float), expected["y"]
    estimator = pickle.loads((FIXTURES / f"{name}.pickle").read_bytes())
    assert estimator.predict(X).tolist() == expected["predictions"]
    assert estimator.history_["alpha"].tolist() == expected["alphas"]
    np.testing.assert_allclose(estimator.feature_importances_, expected["importances"])
    estimator.set_params(warm_start=True, n_estimators=6).fit(X, y)
    assert estimator.history_["alpha"].tolist()[:4] == expected["alphas"]
    assert len(estimator.history_["alpha"]) == 6


@pytest.mark.parametrize("kind", [AdaBoostClassifier, AdaBoostRegressor])
def test_a_pickle_is_whole_names_nothing_private_and_crosses_back_ends(each_kernel_set, kind):
    X, y = messy(200, 3, seed=0)
    fitted = kind(n_estimators=5, max_depth=2, categorical_features=[0]).fit(X, y)
    fitted.note = "kept"
    data = pickle.dumps(fitted)
    texts = [text for _, text, _ in pickletools.genops(data) if isinstance(text, str)]
    assert not [text for text in texts if "adaboost_c._" in text]
    for _ in each_kernel_set():
        loaded = pickle.loads(data)
        assert vars(loaded).keys() == vars(fitted).keys()
        assert_same_trees(loaded, fitted, exactly=True)
        np.testing.assert_array_equal(loaded.predict(X), fitted.predict(X))
        np.testing.assert_equal(loaded.history_, fitted.history_)
        np.testing.assert_array_equal(loaded.boosting_weights(X, y), fitted.boosting_weights(X, y))


@pytest.mark.parametrize("kind", [AdaBoostClassifier, AdaBoostRegressor])
def test_kept_and_dropped_rounds_come_back_and_train_on(backend, kind):
    X, y = messy(400, 3, seed=1)
    settings = {"max_leaf_nodes": 6, "categorical_features": [0, 1], "warm_start": True}
    fitted = kind(n_estimators=40, n_iter_no_change=2, **settings).fit(X, y)
    assert fitted.n_estimators_ < len(fitted.history_["alpha"])
    loaded = pickle.loads(pickle.dumps(pickle.loads(pickle.dumps(fitted))))
    for ours, theirs in zip(loaded._fit.rounds, fitted._fit.rounds, strict=True):
        splits = theirs.member.nodes["left"] > 0
        assert ours.member.nodes[splits].tobytes() == theirs.member.nodes[splits].tobytes()
        for field in ("left", "parent", "n_rows", "cover"):
            np.testing.assert_array_equal(ours.member.nodes[field], theirs.member.nodes[field])
        np.testing.assert_equal(ours[1:], theirs[1:])
        np.testing.assert_array_equal(ours.member.stats, theirs.member.stats)
    for estimator in (fitted, loaded):
        estimator.set_params(n_estimators=45, n_iter_no_change=99).fit(X, y)
    assert_same_trees(loaded, fitted, exactly=True)
    np.testing.assert_equal(loaded.history_, fitted.history_)


def test_a_newer_record_says_to_upgrade(monkeypatch):
    fitted = AdaBoostClassifier(n_estimators=2).fit(*messy(50, 2, seed=0))
    assert list(FIXTURES.glob(f"format{record.RECORD_VERSION}-*.pickle"))
    with monkeypatch.context() as patch:
        patch.setattr(record, "RECORD_VERSION", record.RECORD_VERSION + 1)
        data = pickle.dumps(fitted)
    with pytest.raises(ValueError, match="upgrade adaboost_c"):
        pickle.loads(data)
