"""Fits and predictions on data unlike the headline's. No peer should be quicker."""

from functools import cache, partial

import numpy as np
import pandas as pd
from scipy import sparse

from .. import learners
from ..datasets import TEST_ROWS, friedman, made, split
from ..fits import compare, gbm, ours, time_fit
from ..harness import Row, benchmark, seconds

ROUNDS = 50


def awkward(name, change, rows=30_000, features=30, classes=2, rare=None):
    """Normal columns with a noisy, nonlinear label; ``change(X, rng)`` then reshapes them."""
    rng = np.random.default_rng(1)
    X = rng.standard_normal((rows + TEST_ROWS, features), np.float32)
    score = np.tanh(X[:, :12]) @ rng.standard_normal(12) + X[:, 0] * X[:, 1]
    score += rng.standard_normal(len(X))
    levels = [1 - rare] if rare else np.arange(1, classes) / classes
    return split(name, change(X, rng), np.searchsorted(np.quantile(score, levels), score), rows)


def as_is(X, rng):
    return X


def with_sorted_columns(X, rng):
    X[:, 12:] = np.sort(X[:, 12:], axis=0)
    return X


def with_categories(X, rng):
    frame = pd.DataFrame(X).rename(columns=str)
    for name in frame.columns[:6]:
        frame[name] = pd.Categorical(rng.permutation(2000)[pd.qcut(frame[name], 2000, False)])
    return frame


SHAPES = {
    "200 x 12": partial(awkward, change=as_is, rows=200, features=12),
    "300,000 x 30": partial(awkward, change=as_is, rows=300_000),
    "300 x 10,000": partial(awkward, change=as_is, rows=300, features=10_000),
    "float64": partial(awkward, change=lambda X, rng: X + rng.random(X.shape) / 1e6),
    "Fortran order": partial(awkward, change=lambda X, rng: np.asfortranarray(X)),
    "heavy ties": partial(awkward, change=lambda X, rng: np.round(X)),
    "skewed": partial(awkward, change=lambda X, rng: np.exp(4 * X)),
    "sorted columns": partial(awkward, change=with_sorted_columns),
    "90% missing": partial(
        awkward, change=lambda X, rng: np.where(rng.random(X.shape) < 0.9, np.nan, X)
    ),
    "sparse, 10% filled": partial(awkward, change=lambda X, rng: sparse.csr_matrix(X * (X > 1.28))),
    "sparse, 300 columns, 3% filled": partial(
        awkward, change=lambda X, rng: sparse.csr_matrix(X * (X > 1.88)), features=300
    ),
    "2,000 categories": partial(awkward, change=with_categories),
    "a class of 0.5%": partial(awkward, change=as_is, rare=0.005),
    "100 classes": partial(awkward, change=as_is, rows=5_000, classes=100),
}


@cache
def shaped(name):
    return SHAPES[name](name)


@cache
def fitted_pair(name, depth):
    """Ours and the quicker peer, each as its timed fit and its fitted learner."""
    task = shaped(name)
    peers = {
        "LightGBM": learners.lightgbm(task, ROUNDS, depth),
        "XGBoost": learners.xgboost(task, ROUNDS, depth).set_params(enable_categorical=True),
    }
    mine = learners.ours(task, ROUNDS, depth)
    timed = {peer: time_fit(peer, learner, task, budget=0.3) for peer, learner in peers.items()}
    return time_fit("ours", mine, task, budget=0.3), mine, timed, peers


@benchmark("Fit 50 rounds, 30,000 x 30 unless stated")
def fit_shapes():
    for name in SHAPES:
        for depth in (1, 4):
            our, _, timed, _ = fitted_pair(name, depth)
            peer = min(timed.values(), key=lambda fit: fit.seconds)
            yield compare(shaped(name), our, peer, f"{name}, depth {depth}", target=1)
    task = shaped("200 x 12")
    our = ours(task, ROUNDS, 4, calibration="none")
    yield compare(task, our, gbm(task, ROUNDS, 4), "200 x 12, depth 4 *", target=1)


@benchmark("predict_proba of 5,000 rows, 50 trees of depth 4")
def predict_shapes():
    for name in SHAPES:
        _, mine, _, peers = fitted_pair(name, 4)
        times = {
            peer: seconds(partial(learner.predict_proba, shaped(name).X_test), budget=0.1)
            for peer, learner in {"ours": mine, **peers}.items()
        }
        our, peer = times.pop("ours"), min(peers, key=times.get)
        yield Row(peer, our, times[peer], target=1, detail=name)


OPTIONS = [
    {"criterion": "entropy"},
    {"criterion": "error"},
    *({"algorithm": name} for name in ("SAMME.R", "gentle", "logit", "MH")),
    {"resample": True},
    {"resample": "balanced"},
    {"weight_trim": 0.9},
    {"max_bins": 255},
    {"max_features": "sqrt"},
    {"min_samples_leaf": 20},
    {"n_iter_no_change": 50},
]


@benchmark("Fit 50 rounds of depth 3, 50,000 x 30")
def fit_options():
    for classes in (2, 5):
        task = made(50_000, 30, classes)
        for option in OPTIONS:
            detail = "{} classes, {}={}".format(classes, *next(iter(option.items())))
            our = ours(task, ROUNDS, 3, **option)
            yield compare(task, our, gbm(task, ROUNDS, 3), detail, target=1)
    task = friedman(50_000, 30)
    for option in ({"resample": True}, {"resample": False}):
        detail = f"regressor, resample={option['resample']}"
        yield compare(task, ours(task, ROUNDS, 3, **option), gbm(task, ROUNDS, 3), detail, target=1)
