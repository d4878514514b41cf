"""Prediction in batches, on one thread and on two. Models are trained on the first rows only."""

from dataclasses import replace
from functools import cache, partial

import numpy as np

from .. import learners
from ..datasets import friedman, made, made_sparse
from ..harness import Row, benchmark, seconds

TARGETS = {1: 10, 3: 4, 6: 2}
quick = partial(seconds, budget=0.4)


def fitted(task, depth, rows=10_000, rounds=100):
    """Our estimator and XGBoost's booster."""
    X, y = task.X[:rows], task.y[:rows]
    every_round = {"keep_best": False} if task.is_regression else {}
    ours = learners.ours(task, rounds, depth, **every_round).fit(X, y)
    return ours, learners.xgboost(task, ours.n_estimators_, depth).fit(X, y).get_booster()


@cache
def usual(depth):
    return fitted(made(100_000, 50), depth)


def compare(pair, X, detail, target=None):
    """Probabilities, as XGBoost computes them too; a regressor's values."""
    ours, booster = pair
    call = getattr(ours, "predict_proba", ours.predict)
    times = quick(partial(call, X)), quick(partial(booster.inplace_predict, X))
    return Row("XGBoost", *times, target=target, detail=detail, note=f"{ours.n_estimators_} trees")


@benchmark("Predict 100,000 x 50")
def batches():
    X = made(100_000, 50).X
    for depth, target in TARGETS.items():
        yield compare(usual(depth), X, f"depth {depth}", target)


@benchmark("Predict 100,000 x 50 from other arrays")
def layouts():
    X = made(100_000, 50).X
    gaps = np.where(np.random.default_rng(0).random(X.shape) < 0.2, np.nan, X)
    arrays = {"float64": X.astype(float), "Fortran order": np.asfortranarray(X), "20% NaN": gaps}
    for name, array in arrays.items():
        for depth in (1, 3):
            yield compare(usual(depth), array, f"{name}, depth {depth}")


@benchmark("Predict 100,000 rows with other models")
def models():
    task = made(100_000, 50, 10)
    for depth in (1, 3):
        yield compare(fitted(task, depth, 2_000), task.X, f"10 classes, depth {depth}")
    task = friedman(100_000, 50)
    yield compare(fitted(task, 3), task.X, "regressor, depth 3")
    task = made(100_000, 50)
    noisy = replace(task, y=task.y ^ (np.random.default_rng(0).random(len(task.y)) < 0.2))
    yield compare(fitted(noisy, 14, rounds=30), task.X, "depth 14")
    task = made_sparse(100_000, 20_000, 0.002)
    for depth in (1, 3):
        yield compare(fitted(task, depth), task.X, f"sparse, 20,000 columns, depth {depth}")


@benchmark("Predict 1,000,000 x 50 on two threads")
def threads():
    X = np.tile(made(100_000, 50).X, (10, 1))
    for depth in (1, 3):
        predict = usual(depth)[0].model_.predict_proba
        two, one = (seconds(partial(predict, X, n_jobs), wall=True) for n_jobs in (2, 1))
        yield Row("our one thread", two, one, target=1.6, detail=f"depth {depth}")
