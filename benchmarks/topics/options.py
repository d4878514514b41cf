"""Fits in which an option's own work is most of the time, and learners from scikit-learn."""

from functools import partial

from .. import learners
from ..datasets import friedman, made
from ..fits import compare, gbm, ours, time_fit
from ..harness import Row, benchmark, seconds


@benchmark("Fit 200 rounds, 3,000 x 20 *")
def small():
    task = made(3_000, 20)
    for option in ({"weight_trim": 0.9}, {"resample": "balanced"}, {"resample": True}):
        our = ours(task, 200, 2, calibration="none", **option)
        detail = "depth 2, {}={}".format(*next(iter(option.items())))
        yield compare(task, our, gbm(task, 200, 2), detail, target=1)
    peer = learners.lightgbm(task, 200, 6).set_params(num_leaves=31, max_depth=-1)
    our = ours(task, 200, None, calibration="none", max_leaf_nodes=31)
    yield compare(task, our, time_fit("LightGBM", peer, task), "31 leaves", target=1)


@benchmark("Fit the regressor with 5,000 validation rows, 50,000 x 30")
def validated():
    task = friedman(50_000, 30)
    X, y = task.X_test[:5_000], task.y_test[:5_000]
    our = time_fit("ours", learners.ours(task, 100, 3), task, X_val=X, y_val=y)
    peer = time_fit("LightGBM", learners.lightgbm(task, 100, 3), task, eval_X=X, eval_y=y)
    yield compare(task, our, peer, target=1)


@benchmark("Boost 20 of scikit-learn's learners, 20,000 x 20")
def foreign():
    """Both sides spend nearly all of their time in the same learner."""
    from sklearn.linear_model import Ridge
    from sklearn.naive_bayes import GaussianNB

    for learner, task in (GaussianNB(), made(20_000, 20, 5)), (Ridge(), friedman(20_000, 20)):
        name, shared = type(learner).__name__, {"estimator": learner, "learning_rate": 0.1}
        peer = learners.scikit_learn(task, 20, 1).set_params(**shared)
        our = learners.ours(task, 20, "auto", **shared)
        theirs = time_fit("scikit-learn", peer, task)
        yield compare(task, time_fit("ours", our, task), theirs, f"{name}, fit", target=1)
        if not task.is_regression:
            bare = time_fit("ours", our.set_params(calibration="none"), task)
            yield compare(task, bare, theirs, f"{name}, fit *", target=1)
        times = (seconds(partial(model.predict, task.X_test), budget=0.3) for model in (our, peer))
        note = f"we keep {len(our)} rounds, the peer {len(peer)}"
        yield Row("scikit-learn", *times, target=1, detail=f"{name}, predict", note=note)
