"""A fit on Dask equals a local fit with the same bins, however the rows are partitioned."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from .samples import (
    ROWS,
    SIZES,
    assert_same_fit,
    da,
    dd,
    make_rows,
    pair,
    pd,
    spread,
    spread_frame,
)


def fit_both(estimators, X, y, weight=None):
    ours, local = estimators
    ours.fit(spread(X), spread(y, (400, 500)), None if weight is None else spread(weight, 333))
    assert_same_fit(ours, local.fit(X, y, weight))
    return ours, local


@pytest.mark.parametrize(
    ("classes", "parameters"),
    [
        (2, {"n_estimators": 12}),
        (3, {"max_depth": 3, "criterion": "entropy", "class_weight": "balanced"}),
        (3, {"algorithm": "SAMME.R", "max_leaf_nodes": 4, "max_bins": 16}),
        (2, {"algorithm": "gentle", "max_depth": 2, "min_samples_leaf": 0.1, "max_bins": 256}),
        (3, {"algorithm": "logit", "max_depth": 2, "weight_trim": 0.9}),
        (4, {"algorithm": "MH", "max_depth": 3, "max_features": 1}),
        (2, {"max_depth": 3, "min_weight_fraction_leaf": 0.15}),
        (2, {"resample": True, "random_state": 3, "criterion": "error"}),
        (3, {"resample": "balanced", "class_weight": {0: 0, 1: 1, 2: 3}}),
        (2, {"n_iter_no_change": 1, "n_estimators": 30}),
        (2, {"target_error": 0.25, "n_estimators": 30, "n_jobs": 1}),
        (0, {}),
        (0, {"resample": False, "loss": "square", "max_depth": 2, "n_iter_no_change": 2}),
    ],
    ids=str,
)
def test_algorithms_and_options(client, classes, parameters):
    X, y = make_rows(classes)
    ours, local = fit_both(pair(client, not classes, **parameters), X, y)
    if classes:
        np.testing.assert_allclose(ours.predict_proba(X), local.predict_proba(X), atol=1e-7)


@pytest.mark.parametrize("whole", [True, False])
def test_weights_with_a_weightless_partition(client, whole):
    X, y = make_rows()
    weight = np.random.default_rng(1).integers(0, 4, ROWS) * (1 if whole else 0.37)
    weight[:151] = 0
    fit_both(pair(client, max_depth=2, max_bins=32), X, y, weight)


def test_full_trees_in_several_messages_a_level(client, monkeypatch):
    monkeypatch.setattr("adaboost_c._dask.rows.MESSAGE_CELLS", 6_000)
    X, y = make_rows(2)
    parameters = {"max_depth": None, "min_samples_leaf": 12, "max_features": 3, "max_bins": 16}
    ours, _ = fit_both(pair(client, n_estimators=2, **parameters), X, y)
    assert len(ours.model_.forest.feature) > 100


def test_multilabel(client):
    X, y = make_rows(4)
    fit_both(pair(client, algorithm="MH"), X, np.column_stack([y > 1, y % 2, y == 3]))


def test_a_perfect_late_tree_and_a_lone_class(client):
    X, y = make_rows(2)
    ours, _ = fit_both(pair(client, max_depth=9, n_estimators=20, max_bins=4), X, 1 * (X[:, 0] > 9))
    assert ours.classes_.tolist() == [0]
    X = np.random.default_rng(0).integers(0, 2, (ROWS, 3)).astype(float)
    y = np.where(X[:, 0], X[:, 1], X[:, 2] * X[:, 1] == 0)
    ours, _ = fit_both(pair(client, max_depth=3), X, y)
    assert ours.stop_reason_ == "perfect_fit"


def test_more_rows_than_the_bins_are_drawn_from(client):
    X, y = make_rows(2, rows=40_000)
    ours, local = pair(client, max_depth=2)
    X = X.astype(np.float32)
    assert_same_fit(ours.fit(spread(X, 17_000), spread(y, 40_000)), local.fit(X, y))


def test_frames_with_categories_that_partitions_lack(client):
    X, y = make_rows()
    random = np.random.default_rng(2)
    frame = pd.DataFrame(
        {
            "text": np.where(random.random(ROWS) < 0.6, np.array(["u", "v", "w"])[y], "x"),
            "listed": (y + random.integers(0, 3, ROWS)) * 10,
            "coded": pd.Categorical(np.where(X[:, 0] > 0, "high", "low"), ["low", "no", "high"]),
            # Pooled by the counts of all partitions, though rare in each.
            "many": [f"k{k}" for k in (y * 20 + random.integers(0, 25, ROWS))],
            "when": pd.to_datetime(X[:, 2] * 1e7 + 1.7e9, unit="s"),
            "gaps": pd.array(X[:, 3], "Float64"),
        }
    )
    frame.loc[:150, "text"] = None
    labels = pd.Series(np.array(["tea", "milk", "rum"])[y])
    ours, local = pair(client, max_depth=3, categorical_features=["listed"], algorithm="SAMME.R")
    ours.fit(spread_frame(frame), spread_frame(labels.astype("category"), (300, 0, 600)))
    assert_same_fit(ours, local.fit(frame, labels))
    assert ours.classes_.tolist() == ["milk", "rum", "tea"]
    assert ours.feature_names_in_.tolist() == list(frame)
    assert 0 < len(ours.model_.schema.categories[3]) < frame["many"].nunique()


def test_more_categories_than_a_byte_holds(client):
    codes = np.random.default_rng(0).integers(0, 300, (9_000, 1))
    y = codes[:, 0] * 7 % 11 > 4
    y[::5] ^= True
    ours, local = pair(client, categorical_features=[0], n_estimators=2)
    assert_same_fit(ours.fit(spread(codes, 4_000), y), local.fit(codes, y))


@pytest.mark.parametrize("classes", [0, 3])
def test_validation_rows(client, classes):
    (X, y), (X_val, y_val) = make_rows(classes), make_rows(classes, 400, seed=1)
    weight = np.arange(400) % 3
    ours, local = pair(client, not classes, max_depth=2)
    local.fit(X, y, X_val=X_val, y_val=y_val, sample_weight_val=weight)
    # One set is on the cluster, the other in this process.
    X_val = spread(X_val, (399, 0, 1)) if classes else X_val
    ours.fit(spread(X), spread(y), X_val=X_val, y_val=y_val, sample_weight_val=weight)
    assert_same_fit(ours, local)
    assert ours.model_.link.scale == pytest.approx(local.model_.link.scale, 1e-6)


def test_calibration_minimises_the_training_loss_where_a_local_fit_takes_a_twin(client):
    X, y = make_rows(2)
    ours, local = pair(client, max_depth=5, n_estimators=3)
    ours.fit(spread(X), y)
    scale = local.fit(X, y, X_val=X, y_val=y).model_.link.scale
    assert ours.model_.link.scale == pytest.approx(scale, 1e-4)
    assert scale != pytest.approx(local.fit(X, y).model_.link.scale, 1e-2)


def test_unknown_chunk_sizes_and_several_column_chunks(client):
    X, y = make_rows()
    kept = spread(X[:, 0] > -1)
    ours, local = pair(client)
    ours.fit(da.from_array(X, (SIZES, 4))[kept], spread(y)[kept], np.array(2))
    assert_same_fit(ours, local.fit(X[X[:, 0] > -1], y[X[:, 0] > -1], 2))


def test_x_and_y_share_one_run_of_the_steps_before_them(client):
    X, y = make_rows(2)
    frame = dd.from_pandas(pd.DataFrame({"a": X[:, 0], "copy": y, "y": y}), npartitions=3)
    frame = frame.map_partitions(lambda rows: rows.sample(frac=1), meta=frame._meta)
    ours = pair(client)[0].fit(frame[["a", "copy"]], frame["y"])
    assert ours.stop_reason_ == "perfect_fit"


def test_warm_start_callback_and_boosting_weights(client):
    X, y = make_rows()
    ours, local = pair(client, n_estimators=2, warm_start=True)
    seen = []
    ours.fit(spread(X), y).set_params(n_estimators=4).fit(spread(X, 500), y, callback=seen.append)
    assert_same_fit(ours, local.set_params(n_estimators=4).fit(X, y))
    assert [step.index for step in seen] == [2, 3]
    np.testing.assert_allclose(seen[-1].sample_weight, local.boosting_weights(X, y))
    np.testing.assert_allclose(ours.boosting_weights(spread(X), y), seen[-1].sample_weight)
    with pytest.raises(ValueError, match="not in classes_, in 300 rows"):
        ours.boosting_weights(spread(X), y + 1)
    with pytest.raises(ValueError, match="warm_start needs the columns"):
        ours.fit(spread(X[:, :3]), y)


def test_the_fallback_searches_the_same_histograms(client, backend):
    fit_both(pair(client, max_depth=2, min_samples_leaf=5, n_estimators=2), *make_rows())


@settings(max_examples=5)
@given(cuts=st.lists(st.integers(0, ROWS), max_size=6), classes=st.sampled_from([0, 2, 5]))
def test_any_partitioning(client, cuts, classes):
    X, y = make_rows(classes, seed=len(cuts))
    sizes = tuple(np.diff([0, *sorted(cuts), ROWS]).tolist())
    ours, local = pair(client, not classes, n_estimators=2, max_depth=2, max_bins=40)
    assert_same_fit(ours.fit(spread(X, sizes), spread(y, sizes[::-1])), local.fit(X, y))
