import pickle

import numpy as np
import pytest

import adaboost_c

from .samples import ROWS, SIZES, da, dd, make_rows, on_dask, pair, pd, spread, spread_frame

METHODS = ["predict", "predict_proba", "predict_log_proba", "decision_function"]


def computed(lazy):
    assert isinstance(lazy, da.Array)
    found = lazy.compute(scheduler="sync")
    assert (found.dtype, found.shape[1:]) == (lazy.dtype, lazy.shape[1:])
    return found


@pytest.mark.parametrize("classes", [2, 3])
def test_arrays(client, classes):
    X, y = make_rows(classes)
    fitted = pair(client)[0].fit(spread(X), np.array(["a", "bb", "ccc"])[y])
    chunked = da.from_array(X, (SIZES, 4))
    for method in METHODS:
        expected = getattr(fitted, method)(X)
        assert type(expected) is np.ndarray
        assert getattr(fitted, method)(chunked).shape == expected.shape
        np.testing.assert_array_equal(computed(getattr(fitted, method)(chunked)), expected)
    for method in ("staged_predict", "staged_predict_proba", "staged_decision_function"):
        stages = [computed(stage) for stage in getattr(fitted, method)(chunked)]
        np.testing.assert_array_equal(stages, list(getattr(fitted, method)(X)))
    some = fitted.predict_proba(chunked[chunked[:, 0] > 0])
    np.testing.assert_array_equal(
        client.compute(some).result(), fitted.predict_proba(X[X[:, 0] > 0])
    )
    with pytest.raises(ValueError, match="X has 4 features"):
        fitted.predict(chunked[:, :4])


def test_frames_by_name_and_lazily(client):
    X, y = make_rows()
    frame = pd.DataFrame({"x": X[:, 0], "kind": pd.Categorical(np.where(X[:, 2] > 0, "p", "q"))})
    frame["code"] = pd.Categorical(y + (X[:, 4] > 0))
    fitted = pair(client, max_depth=2)[0].fit(spread_frame(frame), y)
    other = spread_frame(frame.assign(extra="text")[["code", "extra", "kind", "x"]])
    for method in METHODS:
        found = computed(getattr(fitted, method)(other))
        np.testing.assert_array_equal(found, getattr(fitted, method)(frame))
    even = dd.from_pandas(frame, npartitions=3)
    joined = client.compute(even.assign(label=fitted.predict(even))).result()
    np.testing.assert_array_equal(joined["label"], fitted.predict(frame))
    persisted = client.compute(fitted.predict(client.persist(other))).result()
    np.testing.assert_array_equal(persisted, joined["label"])
    with pytest.raises(ValueError, match="now missing:\n- kind"):
        fitted.predict(other[["x", "code"]])

    lazy = fitted.predict(other.map_partitions(lambda rows: 1 / 0, meta=other._meta))
    with pytest.raises(ZeroDivisionError):
        computed(lazy)


def test_answers_keep_the_model_that_was_asked(client):
    X, y = make_rows(2)
    fitted = pair(client)[0].fit(spread(X), y)
    expected, before = fitted.predict(X), fitted.predict(spread(X))
    after = fitted.fit(spread(X), 1 - y).predict(spread(X))
    np.testing.assert_array_equal(computed(da.stack([before, after])), [expected, 1 - expected])


@pytest.mark.parametrize("classes", [0, 3])
def test_scores(client, classes):
    metrics = pytest.importorskip("sklearn.metrics")
    metric = metrics.accuracy_score if classes else metrics.r2_score
    X, y = make_rows(classes)
    fitted = pair(client, not classes, n_estimators=3, max_depth=2)[0].fit(spread(X), y)
    weight = np.where(np.arange(ROWS) < 150, 0, np.arange(ROWS) % 5 / 3)
    expected = [metric(y, stage, sample_weight=weight) for stage in fitted.staged_predict(X)]
    found = fitted.staged_score(spread(X), spread(y, 400), spread(weight))
    assert list(found) == pytest.approx(expected)
    assert fitted.score(spread(X), spread(y)) == pytest.approx(metric(y, fitted.predict(X)))
    assert fitted.score(X, y, weight) == pytest.approx(expected[-1])
    np.testing.assert_array_equal(computed(fitted.predict(spread(X))), fitted.predict(X))


def test_pickles_have_no_client_and_clones_share_it(client):
    X, y = make_rows()
    fitted = pair(client)[0].fit(spread(X), y)
    again = pickle.loads(pickle.dumps(fitted))
    assert (again.client, fitted.client) == (None, client)
    np.testing.assert_array_equal(again.predict_proba(X), fitted.predict_proba(X))
    assert type(fitted.model_) is adaboost_c.Model
    clone = pytest.importorskip("sklearn.base").clone(fitted)
    assert clone.get_params() == fitted.get_params()
    with pytest.raises(ValueError, match="not fitted"):
        clone.predict(spread(X))


@pytest.mark.parametrize("name", on_dask.__all__)
def test_parameters_are_the_local_ones_and_a_client(name):
    expected = getattr(adaboost_c, name)().get_params() | {"max_bins": 255, "client": None}
    assert getattr(on_dask, name)().get_params() == expected
    assert repr(getattr(on_dask, name)(max_depth=2)) == f"{name}(max_depth=2)"
