"""The other public calls, each beside the quickest peer that has one like it."""

import io
import pickle
import re
from collections import deque
from dataclasses import replace
from functools import cache, partial

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
from scipy import sparse

from .. import learners
from ..datasets import friedman, made
from ..harness import Row, benchmark, seconds

ROUNDS, DEPTH = 100, 3
KINDS = {
    "ours": learners.ours,
    "scikit-learn": learners.scikit_learn,
    "LightGBM": learners.lightgbm,
    "XGBoost": learners.xgboost,
}
GBMS = "LightGBM", "XGBoost"


@cache
def fitted(task, as_frame=False, peers=("scikit-learn", *GBMS), rounds=ROUNDS, depth=DEPTH):
    X = pd.DataFrame(task.X).add_prefix("x") if as_frame else task.X
    return {name: KINDS[name](task, rounds, depth).fit(X, task.y) for name in ("ours", *peers)}


def fitted_on_frame(frame, y, rounds):
    models = {name: KINDS[name](made(2_000, 20), rounds, DEPTH) for name in ("ours", *GBMS)}
    models["XGBoost"].set_params(enable_categorical=True)
    return {name: model.fit(frame, y) for name, model in models.items()}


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


def predictions(models, X):
    """The peers answer through their boosters, which are quicker than their estimators."""
    return {
        "ours": partial(models["ours"].predict, X),
        "LightGBM": partial(models["LightGBM"].booster_.predict, X, num_threads=1),
        "XGBoost": partial(models["XGBoost"].get_booster().inplace_predict, X),
    }


def as_frames(frame):
    return {"pandas": frame, "polars": pl.from_pandas(frame), "pyarrow": pa.table(frame)}


def count(rows):
    return f"{rows:,} rows" if rows > 1 else "one row"


@benchmark("predict through each interface, 100 trees of depth 3")
def interfaces():
    task = made(2_000, 20, 3)
    for rows in (1, 5_000):
        X = task.X_test[:rows]
        forms = {"list": X.tolist(), "objects": X.astype(object), "sparse": sparse.csr_matrix(X)}
        for form, data in forms.items():
            yield race(f"{form}, {count(rows)}", predictions(fitted(task), data))
        frame = pd.DataFrame(X).add_prefix("x")
        for form, data in (as_frames(frame) | {"nullable pandas": frame.astype("Float64")}).items():
            yield race(f"{form}, {count(rows)}", predictions(fitted(task, True, GBMS), data))


@benchmark("predict on awkward input, 30 trees")
def awkward():
    wide = made(300, 2_000)
    models = fitted(wide, True, GBMS, 30)
    for rows in (1, 1_000):
        X = wide.X_test[:rows]
        forms = {"list": X.tolist(), **as_frames(pd.DataFrame(X).add_prefix("x"))}
        for form, data in forms.items():
            calls = predictions(fitted(wide, False, GBMS, 30) if form == "list" else models, data)
            yield race(f"2,000 columns, {form}, {count(rows)}", calls)

    for rows in (1, 1_000):
        frame = pd.DataFrame(wide.X_test[:rows]).add_prefix("x")
        flags = pa.table(frame.astype(dict.fromkeys(frame.columns[::2], bool)))
        yield race(
            f"2,000 columns, pyarrow, half booleans, {count(rows)}", predictions(models, flags)
        )
        whole = (3 * wide.X_test[:rows]).astype(np.int64)
        calls = predictions(fitted(wide, False, GBMS, 30), whole)
        yield race(f"2,000 columns, int64 array, {count(rows)}", calls)

    task = made(20_000, 20)
    X = sparse.csr_matrix(task.X_test * (abs(task.X_test) > 1))
    yield race("depth 14, sparse, 5,000 rows", predictions(fitted(task, False, GBMS, 30, 14), X))

    frame = pd.DataFrame(task.X).add_prefix("x")
    for name, levels in zip(frame.columns, (3, 10, 30, 100, 300, 1_000), strict=False):
        frame[name] = pd.qcut(frame[name], levels, [f"level {k}" for k in range(levels)])
    models = fitted_on_frame(frame, task.y, 30)
    for rows in (1, 1_000):
        yield race(
            f"six category columns, pandas, {count(rows)}", predictions(models, frame[:rows])
        )


def storing(models):
    from adaboost_c import load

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


@benchmark("Other calls, 100 trees of depth 3")
def others():
    task = made(2_000, 20)
    models = fitted(task)
    yield race("feature_importances_", each(models, lambda model: model.feature_importances_))
    yield race("score", each(models, lambda model: model.score(task.X_test, task.y_test)))
    yield from storing(models)
    model, lightgbm = models["ours"].model_, models["LightGBM"].booster_
    row = task.X_test[:1]
    shap = {"LightGBM": partial(lightgbm.predict, row, pred_contrib=True, num_threads=1)}
    yield race("contributions of one row", {"ours": partial(model.contributions, row), **shap})
    trees = {"ours": lambda: list(models["ours"].estimators_), "LightGBM": lightgbm.dump_model}
    yield race("every tree as objects", trees)
    calls = predictions(models, sparse.csc_matrix(row))
    del calls["XGBoost"]  # which takes no CSC matrix in place
    yield race("predict, one CSC row", calls)


@benchmark("Other calls, 5 trees of depth 3")
def tiny_model():
    return storing(fitted(made(2_000, 20), False, GBMS, 5))


def storing_with_sizes(models):
    ours = len(models["ours"].model_.forest.child)
    xgboost = sum(len(tree.splitlines()) for tree in models["XGBoost"].get_booster().get_dump())
    leaves = re.findall(r"^num_leaves=(\d+)", models["LightGBM"].booster_.model_to_string(), re.M)
    lightgbm = sum(2 * int(count) - 1 for count in leaves)
    note = f"{ours:,} nodes; XGBoost has {xgboost:,}, LightGBM {lightgbm:,}"
    return (replace(row, note=note) for row in storing(models))


@benchmark("Other calls, 100 trees of depth 12")
def large_model():
    return storing_with_sizes(fitted(made(20_000, 20), False, GBMS, 100, 12))


@benchmark("Other calls, 100 trees of depth 12, the peers' grown to our size")
def equally_large_models():
    """The peers' trees stay small unless they may have light leaves, and learn slowly."""
    task = made(20_000, 20)
    models = {name: KINDS[name](task, 100, 12) for name in ("ours", *GBMS)}
    models["XGBoost"].set_params(min_child_weight=0, reg_lambda=0, learning_rate=0.01)
    models["LightGBM"].set_params(min_child_samples=1, num_leaves=1_000, learning_rate=0.01)
    return storing_with_sizes({name: model.fit(task.X, task.y) for name, model in models.items()})


def with_categories(n_rows, n_columns, levels):
    """A frame of categories alone, each of which bears on the label."""
    random = np.random.default_rng(0)
    codes = random.integers(levels, size=(n_columns, n_rows))
    effects = np.take_along_axis(random.normal(size=(n_columns, levels)), codes, axis=1)
    names = [f"level {k}" for k in range(levels)]
    frame = pd.DataFrame(
        {f"x{j}": pd.Categorical.from_codes(c, names) for j, c in enumerate(codes)}
    )
    return frame, effects.sum(axis=0) > 0


@benchmark("Other calls, 100 trees of depth 3 on categories")
def categorical_models():
    for n_columns, levels in (500, 30), (5, 1_000):
        frame, y = with_categories(max(2_000, 30 * levels), n_columns, levels)
        detail = f"{n_columns} columns of {levels:,}"
        for row in storing(fitted_on_frame(frame, y, ROUNDS)):
            yield replace(row, detail=f"{detail}, {row.detail}")
