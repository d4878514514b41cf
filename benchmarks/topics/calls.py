"""The other public calls, each beside the quickest peer that has one like it."""

import io
import pickle
from collections import deque
from functools import cache, partial

import pandas as pd
import polars as pl
import pyarrow as pa
from scipy import sparse

from .. import learners
from ..datasets import friedman, made
from ..harness import Row, benchmark, seconds

ROUNDS, DEPTH = 100, 3


@cache
def fitted(task, as_frame=False):
    X = pd.DataFrame(task.X).add_prefix("x") if as_frame else task.X
    kinds = {
        "ours": learners.ours,
        "scikit-learn": learners.scikit_learn,
        "LightGBM": learners.lightgbm,
        "XGBoost": learners.xgboost,
    }
    return {name: kind(task, ROUNDS, DEPTH).fit(X, task.y) for name, kind in kinds.items()}


def race(detail, calls):
    """``calls`` has one for "ours" and one for each peer that has the like."""
    times = {name: seconds(call, budget=0.1) for name, call in calls.items()}
    our = times.pop("ours")
    peer = min(times, key=times.get)
    return Row(peer, our, times[peer], target=1, detail=detail)


def each(models, call, names=None):
    return {name: partial(call, models[name]) for name in names or models}


def run_through(method, *arguments):
    return lambda model: deque(getattr(model, method)(*arguments), 0)


@benchmark("Staged answers, 100 trees of depth 3")
def staged():
    pair = "ours", "scikit-learn"
    for task, methods in (
        (made(2_000, 20, 3), ("predict", "predict_proba", "decision_function", "score")),
        (friedman(2_000, 20), ("predict",)),
    ):
        for method in methods:
            for rows in (10, 5_000):
                data = (task.X_test[:rows], task.y_test[:rows])[: 1 + (method == "score")]
                calls = each(fitted(task), run_through(f"staged_{method}", *data), pair)
                kind = "regressor's " * task.is_regression
                yield race(f"{kind}staged_{method}, {rows:,} rows", calls)


@benchmark("predict through each interface, 100 trees of depth 3")
def interfaces():
    task = made(2_000, 20, 3)
    for rows in (1, 5_000):
        frame = pd.DataFrame(task.X_test[:rows]).add_prefix("x")
        forms = {
            "list": task.X_test[:rows].tolist(),
            "sparse": sparse.csr_matrix(task.X_test[:rows]),
            "pandas": frame,
            "polars": pl.from_pandas(frame),
            "pyarrow": pa.Table.from_pandas(frame),
        }
        for form, X in forms.items():
            models = fitted(task, form not in ("list", "sparse"))
            calls = each(
                models, lambda model, X=X: model.predict(X), ("ours", "LightGBM", "XGBoost")
            )
            yield race(f"{form}, {rows:,} rows" if rows > 1 else f"{form}, one row", calls)


@benchmark("Other calls, 100 trees of depth 3")
def others():
    from adaboost_c import load

    task = made(2_000, 20)
    models = fitted(task)
    yield race("feature_importances_", each(models, lambda model: model.feature_importances_))
    yield race("score", each(models, lambda model: model.score(task.X_test, task.y_test)))
    yield race("pickle.dumps", each(models, pickle.dumps))
    pickles = {name: pickle.dumps(model) for name, model in models.items()}
    yield race("pickle.loads", each(pickles, pickle.loads))

    model, file = models["ours"].model_, io.BytesIO()
    lightgbm, xgboost = models["LightGBM"].booster_, models["XGBoost"].get_booster()
    saves = {"LightGBM": lightgbm.model_to_string, "XGBoost": xgboost.save_raw}
    yield race("save", {"ours": lambda: model.save(io.BytesIO()), **saves})
    model.save(file)
    loads = {
        "ours": lambda: load(io.BytesIO(file.getvalue())),
        "LightGBM": partial(type(lightgbm), model_str=lightgbm.model_to_string()),
        "XGBoost": partial(type(xgboost), model_file=xgboost.save_raw()),
    }
    yield race("load", loads)
    yield race("to_text", {"ours": model.to_text, "XGBoost": xgboost.get_dump})
    row = task.X_test[:1]
    shap = {"LightGBM": partial(lightgbm.predict, row, pred_contrib=True)}
    yield race("contributions of one row", {"ours": partial(model.contributions, row), **shap})
