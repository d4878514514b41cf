"""Early stopping, warm starts, callbacks, history and interruptions."""

import _thread
import pickle
import threading

import numpy as np
import pytest

from adaboost_c import AdaBoostClassifier, AdaBoostRegressor

from ..tables import assert_same_trees, blobs, messy, slopes

CLASSIFIERS = [{"algorithm": name} for name in ("SAMME", "SAMME.R", "gentle", "logit", "MH")]
VARIANTS = [
    *CLASSIFIERS,
    {"resample": True, "max_features": 3},
    {"resample": "balanced"},
    {"weight_trim": 0.9},
    {"n_iter_no_change": 30},
    {"max_bins": 30},
]


def test_early_stopping_cuts_back_to_the_best_round(backend):
    X, y = blobs(700, 4, noise=2.5)
    model = AdaBoostClassifier(n_estimators=300, max_depth=2, n_iter_no_change=6)
    model.fit(X[:400], y[:400], X_val=X[400:], y_val=y[400:])
    history = model.history_
    assert model.stop_reason_ == "early_stopping"
    assert model.n_estimators_ == history["val_loss"].argmin() + 1 == len(history["error"]) - 6
    assert len(model.estimator_weights_) == len(model.estimators_) == model.n_estimators_

    whole = AdaBoostClassifier(n_estimators=len(history["error"]), max_depth=2).fit(
        X[:400], y[:400]
    )
    for name, rows in (("train_error", slice(400)), ("val_error", slice(400, None))):
        np.testing.assert_allclose(1 - history[name], list(whole.staged_score(X[rows], y[rows])))
    aims = np.where(y[400:], 1 - 1 / 302, 1 / 302)
    for scores, loss in zip(
        whole.staged_decision_function(X[400:]), history["val_loss"], strict=True
    ):
        odds = np.linspace(0, 3, 3001)[:, None] * scores
        assert loss == pytest.approx((np.logaddexp(0, odds) - aims * odds).mean(1).min(), abs=1e-6)


def test_the_held_out_share_is_stratified_and_unused(backend):
    X, y, steps = blobs(1000)[0], np.r_[np.zeros(900), np.ones(99), 2], []
    model = AdaBoostClassifier(n_estimators=1, n_iter_no_change=5, validation_fraction=0.2)
    model.fit(X, y, callback=steps.append)
    assert np.bincount(y[steps[0].sample_weight == 0].astype(int), minlength=3).tolist() == [
        180,
        20,
        0,
    ]


def test_early_stopping_sees_progress_on_a_rare_class(compiled):
    X, y = blobs(20_000, 8, noise=2)
    rows = (y == 0) | (np.arange(20_000) % 50 == 0)
    model = AdaBoostClassifier(n_estimators=200, n_iter_no_change=10).fit(X[rows], y[rows])
    assert model.history_["val_error"][4] >= model.history_["val_error"][0]
    assert model.n_estimators_ > 5


@pytest.mark.parametrize("validated", [False, True])
def test_keep_best_takes_the_least_squared_error(backend, validated):
    X, y = slopes(400)
    y[::40] += 8
    rows = slice(300, None) if validated else slice(300)
    held = {"X_val": X[rows], "y_val": y[rows]} if validated else {}
    whole = AdaBoostRegressor(n_estimators=20, keep_best=False).fit(X[:300], y[:300], **held)
    errors = [np.mean((stage - y[rows]) ** 2) for stage in whole.staged_predict(X[rows])]
    model = AdaBoostRegressor(n_estimators=20).fit(X[:300], y[:300], **held)
    np.testing.assert_allclose(model.history_["val_loss" if validated else "train_loss"], errors)
    assert model.n_estimators_ == np.argmin(errors) + 1
    assert model.n_estimators_ < whole.n_estimators_ or not validated


def test_a_regressor_stops_early(backend):
    model = AdaBoostRegressor(n_estimators=500, n_iter_no_change=4).fit(*slopes(400))
    assert model.stop_reason_ == "early_stopping"
    assert model.n_estimators_ == model.history_["val_loss"].argmin() + 1


@pytest.mark.parametrize("settings", CLASSIFIERS, ids=str)
def test_target_error_stops_at_the_first_round_that_reaches_it(backend, settings):
    X, y = blobs(300, 6, noise=1.3)
    model = AdaBoostClassifier(n_estimators=500, target_error=0.1, **settings).fit(X, y)
    *before, last = model.staged_score(X, y)
    assert model.stop_reason_ == "target_error"
    assert max(before) < 0.9 <= last


@pytest.mark.parametrize("settings", VARIANTS, ids=str)
def test_a_warm_start_gives_the_long_fit_also_across_a_pickle(backend, settings):
    X, y = messy(300, 3, seed=0)
    half = 100 if backend == "compiled" else 5
    settings = {"max_depth": 2, "categorical_features": [0], "random_state": 3} | settings
    long = AdaBoostClassifier(n_estimators=2 * half, **settings).fit(X, y)
    first = AdaBoostClassifier(n_estimators=half, warm_start=True, **settings).fit(X, y)
    warm = pickle.loads(pickle.dumps(first)).set_params(n_estimators=2 * half).fit(X, y)
    assert_same_trees(long, warm, exactly=True)
    np.testing.assert_array_equal(long.predict_proba(X), warm.predict_proba(X))
    np.testing.assert_equal(long.history_, warm.history_)


def test_a_regressor_continues_after_a_cut_back(backend):
    X, y = slopes()
    y[::40] += 8
    warm, steps = AdaBoostRegressor(n_estimators=15, warm_start=True).fit(X, y), []
    assert warm.n_estimators_ < 15
    warm.set_params(n_estimators=30).fit(X, y, callback=steps.append)
    long = AdaBoostRegressor(n_estimators=30).fit(X, y)
    assert_same_trees(warm, long, exactly=True)
    np.testing.assert_equal(long.history_, warm.history_)
    assert [step.index for step in steps] == list(range(15, len(long.history_["error"])))


def test_a_warm_start_on_other_rows_keeps_the_earlier_trees(backend):
    X, y = blobs(600)
    model = AdaBoostClassifier(n_estimators=5, warm_start=True, max_depth=3).fit(X[:300], y[:300])
    before = model.decision_function(X)
    model.set_params(n_estimators=9).fit(X[300:], y[300:])
    np.testing.assert_allclose(list(model.staged_decision_function(X))[4], before, atol=1e-12)
    easy = next(model.staged_predict(X)) == y
    assert model.set_params(n_estimators=12).fit(X[easy], y[easy]).n_estimators_ >= 9


def test_a_warm_start_refuses_another_problem():
    X, y = blobs()
    model = AdaBoostClassifier(n_estimators=3, warm_start=True).fit(X, y)
    with pytest.raises(ValueError, match="warm_start needs the columns"):
        model.fit(X[:, :2], y)
    with pytest.raises(ValueError, match="warm_start needs the classes"):
        model.fit(X, y + 1)
    with pytest.raises(ValueError, match="warm_start needs the algorithm"):
        model.set_params(algorithm="MH").fit(X, y)


def test_a_callback_sees_each_round_once_and_can_stop(backend):
    (X, y), steps = blobs(), []
    model = AdaBoostClassifier().fit(X, y, callback=lambda s: steps.append(s) or s.index == 6)
    assert (model.n_estimators_, model.stop_reason_) == (7, "callback")
    assert [step.index for step in steps] == list(range(7))
    assert [step.alpha for step in steps] == model.estimator_weights_.tolist()
    losses = np.exp(-(2 * y - 1) * model.decision_function(X) * model.estimator_weights_.sum() / 4)
    np.testing.assert_allclose(steps[-1].sample_weight, losses / losses.sum())
    np.testing.assert_allclose(model.boosting_weights(X, y), losses / losses.sum())
    assert model.history_["train_loss"][-1] == pytest.approx(losses.mean())


def test_a_failed_or_interrupted_fit_changes_nothing(backend):
    X, y = blobs()
    model = AdaBoostClassifier(n_estimators=5, warm_start=True).fit(X, y)
    model.set_params(n_estimators=10**6)
    before = pickle.dumps(model)
    with pytest.raises(ZeroDivisionError):
        model.fit(X, y, callback=lambda step: 1 / (step.index - 8))
    assert pickle.dumps(model) == before
    with pytest.raises(KeyboardInterrupt):
        threading.Timer(0.1, _thread.interrupt_main).start()
        model.fit(X, y)
    assert pickle.dumps(model) == before


def test_the_progress_bar_shows_errors_and_no_twin(capsys):
    AdaBoostClassifier(n_estimators=7, max_depth=3, verbose=True).fit(*blobs(noise=2))
    shown = capsys.readouterr().err
    assert "7/7" in shown
    assert "train_error" in shown
    assert shown.count("\n") == 1
