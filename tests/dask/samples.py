"""Data in awkward partitions, and the comparison with a local fit."""

import numpy as np
import pytest

import adaboost_c

pytest.importorskip("distributed")
pd = pytest.importorskip("pandas")
da = pytest.importorskip("dask.array")
dd = pytest.importorskip("dask.dataframe")
dask = pytest.importorskip("dask")
on_dask = pytest.importorskip("adaboost_c.dask")

ROWS = 900
#: Uneven, with empty partitions and one of a single row.
SIZES = (0, 150, 1, 0, 549, 200)


def make_rows(classes=3, rows=ROWS, seed=0):
    """The first 151 rows have one class, and gaps are only in the last 200. 0 classes: values."""
    random = np.random.default_rng(seed)
    X = random.normal(size=(rows, 9))
    X[:, 1] = X[:, 1].round()
    score = X[:, 0] + X[:, 1] * X[:, 2] + np.abs(X[:, 3]) + 0.3 * random.normal(size=rows)
    order = np.argsort(score)
    order[151:] = random.permutation(order[151:])
    X, score = X[order], score[order]
    X[-200:, 3][X[-200:, 3] > 0.5] = np.nan
    if not classes:
        return X, score
    return X, np.searchsorted(np.quantile(score, np.arange(1, classes) / classes), score)


def spread(array, sizes=SIZES):
    return da.from_array(array, chunks=(sizes, *array.shape[1:]))


def spread_frame(frame, sizes=SIZES):
    """With unknown divisions; each partition lists only the categories that it has."""
    ends = np.cumsum([0, *sizes])
    pieces = [frame.iloc[start:stop].copy() for start, stop in zip(ends, ends[1:], strict=False)]  # noqa: RUF007
    for piece in pieces if frame.ndim == 2 else ():
        for name in piece.select_dtypes("category"):
            piece[name] = piece[name].cat.remove_unused_categories()
    meta = dd.utils.clear_known_categories(frame.iloc[:0])
    return dd.from_delayed([dask.delayed(piece) for piece in pieces], meta, verify_meta=False)


def pair(client, regressor=False, **parameters):
    """An estimator on Dask, and the local one that it must equal."""
    name = "AdaBoostRegressor" if regressor else "AdaBoostClassifier"
    parameters = {"n_estimators": 4, "max_bins": 255} | parameters
    return (
        getattr(on_dask, name)(client=client, **parameters),
        getattr(adaboost_c, name)(**parameters),
    )


def assert_same_fit(found, expected):
    ours, theirs = found.model_.forest, expected.model_.forest
    for name in ("feature", "child", "threshold", "missing_left", "category_bits"):
        np.testing.assert_array_equal(getattr(ours, name), getattr(theirs, name), name)
    for name in ("tree_weight", "values", "cover"):
        np.testing.assert_allclose(getattr(ours, name), getattr(theirs, name), 1e-9, 1e-10, name)
    assert found.model_.schema == expected.model_.schema
    assert found.stop_reason_ == expected.stop_reason_
    assert found.history_.keys() == expected.history_.keys()
    for name, values in expected.history_.items():
        np.testing.assert_allclose(found.history_[name], values, 1e-8, 1e-12, err_msg=name)
    np.testing.assert_allclose(found.feature_importances_, expected.feature_importances_, atol=1e-8)
