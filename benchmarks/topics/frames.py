"""Data frames as users hold them: numeric ones against the array, raw ones against LightGBM."""

from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from .. import fits, learners
from ..datasets import made, real
from ..harness import Row, benchmark, seconds


@benchmark("Fit stumps from a numeric frame, 100,000 x 50")
def numeric():
    import polars as pl
    import pyarrow as pa

    task = made(100_000, 50)
    columns = {f"x{index}": column.copy() for index, column in enumerate(task.X.T)}
    fit = learners.ours(task, 100, 1).fit
    array = seconds(partial(fit, task.X, task.y))
    for name, build in (("pandas", pd.DataFrame), ("polars", pl.DataFrame), ("pyarrow", pa.table)):
        frame = seconds(partial(fit, build(columns), task.y))
        yield Row("our fit of the array", frame, array, limit=1.2, detail=name)


def as_categories(frame):
    return frame.astype(dict.fromkeys(frame.select_dtypes(exclude="number"), "category"))


class OnText:
    """The peers refuse text columns, so their users convert them on every call."""

    def __init__(self, learner):
        self.learner = learner

    def fit(self, X, y):
        return self.learner.fit(as_categories(X), y)

    def predict(self, X):
        return self.learner.predict(as_categories(X))


@benchmark("Fit 10 stumps on 100,000 rows of two numbers and text")
def text_columns():
    """So short a fit is mostly the reading of the text, which the peers' users must convert."""
    task, random = made(100_000, 20), np.random.default_rng(0)
    numbers = pd.DataFrame(task.X[:, :2]).add_prefix("x")
    peers = {
        "LightGBM": learners.lightgbm(task, 10, 1),
        "XGBoost": learners.xgboost(task, 10, 1).set_params(enable_categorical=True),
    }
    for detail, columns in {
        "one column of unique IDs": [random.permutation(100_000)],
        "20 columns of 20 levels": random.integers(20, size=(20, 100_000)),
    }.items():
        texts = {f"t{j}": [f"value {code}" for code in codes] for j, codes in enumerate(columns)}
        for dtype in ("str", "object"):
            data = numbers.join(pd.DataFrame(texts, dtype=dtype)), task.y
            our = seconds(partial(learners.ours(task, 10, 1).fit, *data))
            times = {name: seconds(partial(OnText(p).fit, *data)) for name, p in peers.items()}
            peer = min(times, key=times.get)
            yield Row(peer, our, times[peer], target=1, detail=f"{detail}, {dtype} dtype")


def against_lightgbm(task, peer, kind):
    our = learners.ours(task, 200, 1)
    timed = fits.time_fit("ours", our, task), fits.time_fit("LightGBM", peer, task)
    yield fits.compare(task, *timed, f"fit, {kind}", target=3)
    times = (seconds(partial(learner.predict, task.X_test), budget=0.5) for learner in (our, peer))
    yield Row("LightGBM", *times, target=3, detail=f"predict, {kind}")


def raw(name):
    text = real(name)
    peer = OnText(learners.lightgbm(text, 200, 1))
    yield from against_lightgbm(text, peer, "text (LightGBM converts it)")
    coded = replace(text, X=as_categories(text.X), X_test=as_categories(text.X_test))
    yield from against_lightgbm(coded, learners.lightgbm(coded, 200, 1), "category columns")


@benchmark("200 stumps on adult's frame")
def adult():
    return raw("adult")


@benchmark("200 stumps on bank_marketing's frame")
def bank_marketing():
    return raw("bank_marketing")
