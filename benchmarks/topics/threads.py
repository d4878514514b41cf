"""Fits on every core, against our own one thread and against a peer on every core."""

import os
from functools import partial

from .. import learners
from ..datasets import friedman, made
from ..harness import Row, Skip, benchmark, seconds


def wall_time(learner, task, n_jobs):
    return seconds(partial(learner.set_params(n_jobs=n_jobs).fit, task.X, task.y), wall=True)


@benchmark("Fit on every core")
def every_core():
    cores = os.cpu_count()
    if cores < 4:
        raise Skip("needs four cores or more")
    for detail, task, depth, parameters in (
        ("stumps, 100,000 x 50", made(100_000, 50), 1, {}),
        ("stumps, 1,000,000 x 50", made(1_000_000, 50), 1, {}),
        ("depth 3, 1,000,000 x 50", made(1_000_000, 50), 3, {}),
        ("depth 6, 100,000 x 50", made(100_000, 50), 6, {}),
        ("logit, 10 classes, 100,000 x 50", made(100_000, 50, 10), 1, {"algorithm": "logit"}),
        ("regressor, 100,000 x 50", friedman(100_000, 50), 3, {}),
    ):
        ours = learners.ours(task, 100, depth, **parameters)
        one, every = (wall_time(ours, task, n_jobs) for n_jobs in (1, cores))
        peer = wall_time(learners.lightgbm(task, 100, depth), task, cores)
        note = f"{cores} threads each; {one / every:.1f}x our one thread"
        yield Row("LightGBM", every, peer, target=1, detail=detail, note=note)
