"""Sparse text and one-hot data; and the fits in which an exact search does worst beside a GBM."""

import numpy as np
from scipy import sparse

from ..datasets import TEST_ROWS, friedman, made, split
from ..fits import compare, gbm, ours, scikit_learn, time_fit
from ..harness import benchmark
from ..learners import lightgbm
from .shapes import as_is, awkward, shaped

ROUNDS = 30


def labelled(name, X, rows, rng):
    score = (X != 0) @ rng.standard_normal(X.shape[1]) + X[:, -1].toarray().ravel()
    return split(name, X.tocsr(), (score > np.median(score)).astype(int), rows)


def sparse_tasks():
    """Categories and words follow Zipf's law."""
    rng, rows = np.random.default_rng(2), 100_000
    levels = np.minimum(rng.zipf(1.3, (rows + TEST_ROWS, 12)), 400) - 1 + 400 * np.arange(12)
    hot = sparse.csr_matrix((np.ones(levels.size), levels.ravel(), range(0, levels.size + 1, 12)))
    numbers = rng.standard_normal((len(levels), 5))
    yield labelled(
        "12 one-hot columns and 5 numbers", sparse.hstack([hot, numbers], "csr"), rows, rng
    )

    rows, n_words = 20_000, 40_000
    texts = np.arange(rows + TEST_ROWS).repeat(80)
    words = (rng.zipf(1.15, len(texts)) - 1) % n_words
    counts = sparse.csr_matrix((np.ones(len(texts)), (texts, words)))
    yield labelled("word counts", counts, rows, rng)
    lengths = sparse.linalg.norm(counts, axis=1)
    yield labelled("normalised word counts", sparse.diags(1 / lengths) @ counts, rows, rng)


@benchmark("Fit 30 rounds on sparse data")
def fit_sparse():
    for task in sparse_tasks():
        for depth in (1, 3, 6):
            peer = gbm(task, ROUNDS, depth)
            yield compare(
                task, ours(task, ROUNDS, depth), peer, f"{task.name}, depth {depth}", target=1
            )


def repeated_rows(X, rng):
    return X[rng.integers(300, size=len(X))]


def shuffled(X, rng):
    return rng.permutation(X)


def with_one_trend():
    """Twelve columns in almost the same order, as timestamps and running totals are."""
    rng, rows = np.random.default_rng(3), 100_000
    X = rng.permutation(rng.exponential(size=(rows + TEST_ROWS, 12)).cumsum(axis=0))
    score = np.sin(X[:, 0] / 3_000) + rng.standard_normal(len(X))
    return split("12 running totals", X, (score > 0).astype(int), rows)


@benchmark("Fit 30 rounds, the hardest cases")
def fit_hardest():
    tiny, categories = shaped("200 x 12"), shaped("2,000 categories")
    tall, tall_6 = (awkward("200,000 x 12", as_is, 200_000, 12, classes) for classes in (2, 6))
    logit, trend = {"algorithm": "logit"}, with_one_trend()
    for task, depth, option in (
        (friedman(200, 12), 3, {}),
        (friedman(2_000, 20), 3, {}),
        (friedman(200_000, 5), 1, {}),
        (friedman(200_000, 5), 3, {}),
        (tiny, 3, logit),
        (tiny, 3, {"algorithm": "MH"}),
        (awkward("2,000 x 20", as_is, 2_000, 20), 7, logit),
        (tall, 7, {}),
        (tall, 7, logit),
        (tall_6, 7, logit),
        (shaped("a class of 0.5%"), 5, logit),
        (awkward("300 rows repeated", repeated_rows), 5, {}),
        (trend, 1, {}),
        (trend, 7, {}),
        (awkward("pure noise", shuffled), 5, {"criterion": "entropy"}),
        (shaped("float64"), 6, {"criterion": "error"}),
    ):
        kind = "regressor" if task.is_regression else f"{len(np.unique(task.y))} classes"
        detail = ", ".join([task.name, kind, f"depth {depth}", *option.values()])
        our = ours(task, ROUNDS, depth, **option)
        peer = gbm(task, ROUNDS, depth)
        yield compare(task, our, peer, detail, target=1)
        if task.is_regression:  # the only peer that fits the same model
            yield compare(task, our, scikit_learn(task, ROUNDS, depth), detail, target=1)
        elif option == logit and task not in (tall, tall_6):  # which train no twin
            bare = ours(task, ROUNDS, depth, calibration="none", **option)
            yield compare(task, bare, peer, f"{detail} *", target=1)
    peer = time_fit("LightGBM", lightgbm(categories, ROUNDS, 7), categories)
    detail = "2,000 categories, 2 classes, depth 7"
    yield compare(categories, ours(categories, ROUNDS, 7), peer, detail, target=1)


@benchmark("Fit 1,000 stumps *")
def fit_long():
    """Late gains are so small that most bins stay open, the more so on few rows."""
    for task in (made(10_000, 20), made(10_000, 20, 5), made(100_000, 50)):
        peer = gbm(task, 1_000, 1)
        for algorithm in ("SAMME", "gentle", "MH", "logit"):
            our = ours(task, 1_000, 1, algorithm=algorithm, calibration="none")
            detail = "{:,} x {}, {} classes, {}".format(*task.X.shape, task.y.max() + 1, algorithm)
            yield compare(task, our, peer, detail, target=1)
