"""Made and real data, each built once a run."""

from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.datasets import make_classification, make_friedman1

from .harness import Skip, options

TEST_ROWS = 5_000
# UCI sets with a customary split: this many first rows train. Others are shuffled and cut 4 to 1.
TRAINING_ROWS = {
    "abalone": 3_133,
    "adult": 32_561,
    "letter": 16_000,
    "pendigits": 7_494,
    "satimage": 4_435,
    "segmentation": 210,
}


@dataclass(frozen=True, eq=False)
class Task:
    name: str
    X: Any
    y: np.ndarray
    X_test: Any
    y_test: np.ndarray

    @property
    def is_regression(self) -> bool:
        return self.y.dtype.kind == "f"


def split(name: str, X: Any, y: np.ndarray, rows: int) -> Task:
    return Task(name, X[:rows], y[:rows], X[rows:], y[rows:])


@cache
def made(rows: int, features: int, classes: int = 2) -> Task:
    """``make_classification`` with half the features informative, as C-ordered float32."""
    X, y = make_classification(
        rows + TEST_ROWS, features, n_informative=features // 2, n_classes=classes, random_state=0
    )
    X = np.ascontiguousarray(X, np.float32)
    return split(f"{rows} x {features}, {classes} classes", X, y, rows)


@cache
def friedman(rows: int, features: int) -> Task:
    X, y = make_friedman1(rows + TEST_ROWS, features, noise=1.0, random_state=0)
    return split(f"friedman {rows} x {features}", X.astype(np.float32), y, rows)


@cache
def made_sparse(rows: int, features: int, density: float) -> Task:
    """Uniformly filled CSR; the label is the sign of a sum that a few hundred columns dominate."""
    rng = np.random.default_rng(0)
    X = sparse.random(rows + TEST_ROWS, features, density, "csr", np.float32, rng)
    score = X @ (rng.standard_normal(features) * 0.995 ** np.arange(features))
    return split(f"sparse {rows} x {features}", X, (score > 0).astype(int), rows)


def real_files() -> dict[str, Path]:
    if options.data is None:
        raise Skip("needs --data")
    return {path.name.partition(".")[0]: path for path in sorted(options.data.glob("*.csv*"))}


@cache
def real(name: str) -> Task:
    """A classification set as pandas reads it, text and gaps included; labels are 0, 1, ..."""
    if name not in real_files():
        raise Skip(f"needs {name}.csv in --data")
    frame = pd.read_csv(real_files()[name], keep_default_na=False, na_values=[""])
    if name not in TRAINING_ROWS:
        frame = frame.sample(frac=1, random_state=0, ignore_index=True)
    y = pd.factorize(frame.pop("target"), sort=True)[0]
    return split(name, frame, y, TRAINING_ROWS.get(name, len(y) * 4 // 5))


@cache
def one_hot(name: str) -> Task:
    """A real set as a C-ordered float32 array, with a column for each value of a text column."""
    task = real(name)
    X = pd.get_dummies(pd.concat([task.X, task.X_test])).to_numpy(np.float32)
    X, rows = np.ascontiguousarray(X), len(task.y)
    return replace(task, name=f"{name}, one-hot", X=X[:rows], X_test=X[rows:])
