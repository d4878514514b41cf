"""Training on two one-thread Dask workers: against the peers, and what a round costs."""

import time
import tracemalloc
from contextlib import contextmanager
from functools import partial
from unittest.mock import patch

import numpy as np

from .. import learners
from ..datasets import made
from ..harness import Row, benchmark, seconds

HOST = "127.0.0.1"
PARTITION_ROWS = 250_000


@contextmanager
def two_workers():
    from distributed import Client

    with Client(
        n_workers=2,
        threads_per_worker=1,
        host=HOST,
        dashboard_address=None,
        scheduler_kwargs={"dashboard_address": f"{HOST}:0"},
        silence_logs=50,
    ) as client:
        yield client


def spread(client, array):
    """The array in the workers' memory, half on each."""
    import dask.array as da

    blocks = np.array_split(array, max(2, len(array) // PARTITION_ROWS))
    workers = sorted(client.nthreads())
    pieces = []
    for index, block in enumerate(blocks):
        future = client.scatter(block, workers=workers[index % 2], hash=False)
        pieces.append(da.from_delayed(future, block.shape, block.dtype))
    return da.concatenate(pieces)


def ours(rounds, depth=1):
    from adaboost_c.dask import AdaBoostClassifier

    return AdaBoostClassifier(n_estimators=rounds, max_depth=depth)


def peers(rounds):
    from lightgbm import DaskLGBMClassifier
    from xgboost.collective import Config
    from xgboost.dask import DaskXGBClassifier

    shared = learners.gbm_parameters(rounds, 1)
    tracker = Config(tracker_host_ip=HOST)
    return {
        "LightGBM": DaskLGBMClassifier(num_leaves=2, tree_learner="data", verbose=-1, **shared),
        "XGBoost": DaskXGBClassifier(tree_method="hist", verbosity=0, coll_cfg=tracker, **shared),
    }


def accuracy(client, learner, task):
    return np.mean(learner.predict(spread(client, task.X_test)).compute() == task.y_test)


def client_memory(X, y):
    """The peak of what this process allocates in a fit, the scheduler's share included."""
    tracemalloc.start()
    try:
        ours(10).fit(X, y)
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def against_peers(rows):
    task = made.__wrapped__(rows, 50)  # Too large to keep for the rest of the run.
    with two_workers() as client:
        X, y = spread(client, task.X), spread(client, task.y)
        few = spread(client, task.X[:2_000]), spread(client, task.y[:2_000])
        times, accuracies = {}, {}
        for name, learner in {"ours": ours(100), **peers(100)}.items():
            learner.fit(*few)  # The workers import the library.
            start = time.perf_counter()
            learner.fit(X, y)
            times[name] = time.perf_counter() - start
            accuracies[name] = accuracy(client, learner, task)
        our_time = times.pop("ours")
        for name, their_time in times.items():
            note = f"test accuracy {accuracies['ours']:.3f} against {accuracies[name]:.3f}"
            yield Row(f"{name} on Dask", our_time, their_time, target=2, note=note)

        tenth = spread(client, task.X[: rows // 10]), spread(client, task.y[: rows // 10])
        peaks = client_memory(X, y), client_memory(*tenth)
        yield Row(
            "ours, a tenth of the rows", *peaks, limit=1.2, detail="client's memory", unit="B"
        )


@benchmark("Fit stumps on two Dask workers, 5,000,000 x 50")
def large():
    return against_peers(5_000_000)


def bytes_moved(learner, X, y):
    from adaboost_c._dask.crew import Crew

    with patch.object(Crew, "__exit__", autospec=True, side_effect=Crew.__exit__) as leave:
        learner.fit(X, y)
    return leave.call_args.args[0].bytes_moved


@benchmark("One round on two Dask workers, 20,000 x 50")
def one_round():
    """So few rows that the time is all overhead. A round is a fiftieth of 51 rounds less one."""
    task = made(20_000, 50)

    def per_round(measure, build):
        return (measure(build(51)) - measure(build(1))) / 50

    def fit_time(X, y, learner):
        return seconds(partial(learner.fit, X, y), budget=1.5, wall=True)

    with two_workers() as client:
        X, y = spread(client, task.X), spread(client, task.y)
        for depth in (1, 3):
            moved = per_round(partial(bytes_moved, X=X, y=y), partial(ours, depth=depth))
            yield Row("X", moved, task.X.nbytes, detail=f"bytes moved, depth {depth}", unit="B")
        local = partial(learners.ours, task, depth=1, max_bins=255, calibration="none")
        alone = per_round(partial(fit_time, task.X, task.y), local)
        for direct, route in ((False, "through the scheduler"), (True, "direct_to_workers")):
            client.direct_to_workers = direct
            spent = per_round(partial(fit_time, X, y), ours)
            yield Row("ours in one process", spent, alone, detail=f"a stump, {route}")
