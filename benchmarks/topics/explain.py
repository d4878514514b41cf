"""SHAP values against LightGBM's, for the same rounds and depth."""

from functools import partial

from .. import learners
from ..datasets import made
from ..harness import Row, benchmark, seconds


@benchmark("SHAP values of 5,000 rows x 50, 100 rounds")
def contributions():
    for depth, classes, target in (1, 2, 10), (3, 2, 2), (6, 2, None), (3, 10, None):
        task = made(5_000, 50, classes)
        model = learners.ours(task, 100, depth, calibration="none").fit(task.X, task.y).model_
        peer = learners.lightgbm(task, 100, depth).fit(task.X, task.y).booster_
        ours = seconds(partial(model.contributions, task.X_test))
        theirs = seconds(partial(peer.predict, task.X_test, pred_contrib=True, num_threads=1))
        yield Row("LightGBM", ours, theirs, target, detail=f"depth {depth}, {classes} classes")
