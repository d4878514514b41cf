"""Made tables, with nothing but NumPy, and the real ones where a folder of them is named."""

import os
from pathlib import Path

import numpy as np
import pytest

#: The first rows of these sets train, and the rest test. The others are shuffled.
TRAINING_ROWS = {
    "letter": 16_000,
    "satimage": 4_435,
    "pendigits": 7_494,
    "segmentation": 210,
    "adult": 32_561,
    "abalone": 3_133,
}


def blobs(n_rows=300, n_features=5, n_classes=2, seed=0, noise=1.0):
    """Overlapping classes, with no two values alike."""
    random = np.random.default_rng(seed)
    y = random.permutation(np.arange(n_rows) % n_classes)
    centres = random.normal(size=(n_classes, n_features))
    return centres[y] + noise * random.normal(size=(n_rows, n_features)), y


def slopes(n_rows=300, n_features=5, seed=0):
    random = np.random.default_rng(seed)
    X = random.normal(size=(n_rows, n_features))
    return X, np.sin(2 * X[:, 0]) + X[:, 1] * (X[:, -1] > 0) + 0.3 * random.normal(size=n_rows)


def messy(n_rows, n_classes, seed):
    """Ties, a constant, gaps, infinities, a rare value; columns 0 and 1 are category codes."""
    random = np.random.default_rng(seed)
    y = random.integers(n_classes, size=n_rows)
    X = random.normal(size=(n_rows, 12)) + random.normal(size=(n_classes, 12))[y] / 2
    X[:, 0] = np.floor(X[:, 0] * 2) % 7
    X[:, 1] = np.floor(X[:, 1] * 80) % 300
    X[:, 2] = np.round(X[:, 2])
    X[:, 3] = 4.0
    X[:, 4] = np.maximum(X[:, 4], 0)
    X[:, 5] = X[:, 2]
    X[:, 6] = np.where(X[:, 6] > 1, np.inf, X[:, 6])
    X[:, 7] = np.exp(8 * X[:, 7])
    X[:, 8] = (X[:, 8] > 0) - 0.5 * (random.random(n_rows) < 0.002)
    for column in (0, 2, 9):
        X[random.random(n_rows) < 0.1 + 0.1 * (y == 0), column] = np.nan
    return X, y


def real(name, one_hot=False):
    """(X, y, X_test, y_test) from the folder that ADABOOST_C_DATA names."""
    path = Path(os.environ.get("ADABOOST_C_DATA", "")) / f"{name}.csv.gz"
    if not path.exists():
        pytest.skip(f"ADABOOST_C_DATA has no {name}")
    pandas = pytest.importorskip("pandas")
    X = pandas.read_csv(path, keep_default_na=False, na_values=[""])
    if name not in TRAINING_ROWS:
        X = X.iloc[np.random.default_rng(0).permutation(len(X))]
    y = X.pop("target").to_numpy()
    if one_hot:
        X = pandas.get_dummies(X).to_numpy(float)
    cut = TRAINING_ROWS.get(name, len(X) * 4 // 5)
    return X[:cut], y[:cut], X[cut:], y[cut:]


def assert_same_trees(first, second, exactly=False):
    """Two estimators or models have the same splits, and the same leaves but for rounding."""
    a, b = (getattr(fitted, "model_", fitted).forest for fitted in (first, second))
    for name in ("tree_start", "feature", "threshold", "missing_left", "category_bits"):
        np.testing.assert_array_equal(getattr(a, name), getattr(b, name), err_msg=name)
    tolerance = 0 if exactly else 1e-8
    leaves = a.feature < 0
    np.testing.assert_allclose(
        a.values[a.child[leaves]], b.values[b.child[leaves]], rtol=tolerance, atol=tolerance
    )
