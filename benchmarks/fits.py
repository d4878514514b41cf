"""Timed fits with their test scores. Rows that need the same fit share one measurement."""

import json
import subprocess
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from sklearn.metrics import accuracy_score, r2_score

from . import learners
from .datasets import Task
from .harness import Row, Skip, clock, options, seconds


@dataclass(frozen=True)
class Fit:
    name: str
    seconds: float
    score: float | None
    note: str = ""


def time_fit(name: str, learner: Any, task: Task, budget: float = 1, **fit_parameters: Any) -> Fit:
    time = seconds(lambda: learner.fit(task.X, task.y, **fit_parameters), budget=budget)
    metric = r2_score if task.is_regression else accuracy_score
    return Fit(name, time, metric(task.y_test, learner.predict(task.X_test)))


def compare(task: Task, our: Fit, peer: Fit, detail: str = "", **goal: float) -> Row:
    scores = " vs ".join(f"{fit.score:.3f}" for fit in (our, peer) if fit.score is not None)
    notes = [f"test {'R²' if task.is_regression else 'accuracy'} {scores}", our.note, peer.note]
    note = "; ".join(filter(None, notes))
    return Row(peer.name, our.seconds, peer.seconds, detail=detail, note=note, **goal)


@cache
def ours(task: Task, rounds: int, depth: int, **parameters: Any) -> Fit:
    learner = learners.ours(task, rounds, depth, **parameters)
    fit = time_fit("ours", learner, task)
    kept = learner.n_estimators_
    return Fit(fit.name, fit.seconds, fit.score, f"we keep {kept} rounds" if kept < rounds else "")


@cache
def gbm(task: Task, rounds: int, depth: int) -> Fit:
    """The faster of LightGBM and XGBoost."""
    xgboost = time_fit("XGBoost", learners.xgboost(task, rounds, depth), task)
    # On wide sparse data LightGBM takes minutes; once it has clearly lost there is no need to wait.
    deadline = clock() + xgboost.seconds + 3

    def give_up(_: object) -> None:
        if clock() > deadline:
            raise TimeoutError

    learner = learners.lightgbm(task, rounds, depth)
    try:
        lightgbm = time_fit("LightGBM", learner, task, callbacks=[give_up])
    except TimeoutError:
        return xgboost
    return min(lightgbm, xgboost, key=lambda fit: fit.seconds)


@cache
def scikit_learn(task: Task, rounds: int, depth: int, **tree_parameters: Any) -> Fit:
    learner = learners.scikit_learn(task, rounds, depth, **tree_parameters)
    return time_fit("scikit-learn", learner, task)


def scikit_learn_scaled(task: Task, rounds: int, depth: int, timed_rounds: int) -> Fit:
    """For fits of minutes. It sorts the data anew for each tree, so every round costs the same."""
    short = scikit_learn(task, timed_rounds, depth)
    note = f"peer timed on {timed_rounds} rounds and scaled"
    return Fit(short.name, short.seconds * rounds / timed_rounds, None, note)


def opencv(task: Task, rounds: int) -> Fit:
    return time_fit("OpenCV", learners.OpenCV(rounds), task)


def mlpack(task: Task, rounds: int) -> Fit:
    return time_fit("mlpack", learners.Mlpack(rounds), task)


def onedal(task: Task, rounds: int) -> Fit:
    if options.onedal is None:
        raise Skip("oneDAL needs --onedal")
    with TemporaryDirectory() as folder:
        path = Path(folder, "task.npz")
        np.savez(path, X=task.X, y=task.y, X_test=task.X_test, y_test=task.y_test)
        request = {"path": str(path), "rounds": rounds, "cpu_time": options.cpu_time}
        command = [options.onedal.absolute(), "-m", "benchmarks.onedal", json.dumps(request)]
        return Fit(**json.loads(subprocess.check_output(command, cwd=Path(__file__).parents[1])))
