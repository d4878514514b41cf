"""From data as users hold it to a fitted estimator's answers."""

import copy
import os
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import adaboost_c
from adaboost_c import AdaBoostClassifier, AdaBoostRegressor

pd = pytest.importorskip("pandas")
pl = pytest.importorskip("polars")
pa = pytest.importorskip("pyarrow")
csv = pytest.importorskip("pyarrow.csv")
sparse = pytest.importorskip("scipy.sparse")

pytestmark = pytest.mark.filterwarnings("error")


def customers(rows=400, seed=0):
    rng = np.random.default_rng(seed)
    city, age = rng.integers(0, 6, rows), rng.integers(18, 80, rows)
    frame = pd.DataFrame(
        {
            "city": pd.Series(np.array(list("fbdaec"))[city]).mask(rng.random(rows) < 0.1),
            "age": age,
            "spend": np.where(rng.random(rows) < 0.2, np.nan, rng.normal(size=rows)),
            "member": rng.random(rows) < 0.5,
            "joined": (1_700_000_000 + rng.integers(0, 10**7, rows)).astype("M8[s]"),
        }
    )
    late = frame["joined"] > frame["joined"].median()
    score = city % 2 + age / 40 + frame["spend"].isna() + late + rng.normal(0, 0.4, rows)
    return frame, np.where(score > score.median(), "stay", "leave")


def forms(frame):
    backwards = pd.CategoricalDtype(list("zfedcba"))
    in_tokyo = frame["joined"].astype("M8[ns]").dt.tz_localize("UTC").dt.tz_convert("Asia/Tokyo")
    return [
        frame.astype(object),
        frame.convert_dtypes(),
        frame.astype({"city": backwards}).assign(joined=in_tokyo),
        pl.from_pandas(frame),
        pl.from_pandas(frame).cast({"city": pl.Enum(list("cafdbe"))}),
        pa.table(frame.astype({"city": backwards})),
        frame.to_numpy(),
        frame.to_numpy().tolist(),
        frame.to_dict("records"),
    ]


def test_play_tennis(backend):
    X = pd.DataFrame({"outlook": ["Sunny", "Overcast", "Rainy", "Sunny", "Rainy"]})
    y = ["no", "yes", "yes", "no", "yes"]
    clf = AdaBoostClassifier().fit(X, y)
    assert clf.n_estimators_ == 1
    assert clf.predict(X).tolist() == y


def test_any_library_at_fit_and_any_other_at_predict(backend):
    frame, y = customers()
    untouched = frame.copy()
    reference = AdaBoostClassifier(n_estimators=10, max_depth=2).fit(frame, y)
    expected = reference.predict_proba(frame)
    assert reference.score(frame, y) > 0.85
    for X in forms(frame):
        clf = AdaBoostClassifier(n_estimators=10, max_depth=2).fit(X, y)
        assert_array_equal(clf.predict_proba(frame), expected)
        assert_array_equal(reference.predict_proba(X), expected)
    pd.testing.assert_frame_equal(frame, untouched)


def test_any_form_of_numbers(backend, tmp_path):
    rng = np.random.default_rng(0)
    X = rng.integers(0, 9, (200, 4)) * (rng.random((200, 4)) < 0.6)
    y = X[:, 0] + X[:, 1] + rng.normal(size=200) > 5
    np.save(tmp_path / "X.npy", X.astype(np.float32))
    columns = dict(zip("abcd", X.T, strict=True))
    expected = AdaBoostClassifier(n_estimators=8, max_depth=2).fit(X, y).predict_proba(X)
    for form in [
        *(X.astype(dtype) for dtype in ("u1", ">i4", "f2", ">f8", np.longdouble, object)),
        np.asfortranarray(X, float),
        X[::-1, ::-1].repeat(2, axis=1).astype(float)[::-1, ::-2],
        np.load(tmp_path / "X.npy", mmap_mode="r"),
        np.ma.array(X),
        X.tolist(),
        *(build(columns) for build in (pd.DataFrame, pl.DataFrame, pa.table)),
        *(build(X) for build in (sparse.csr_matrix, sparse.csc_array, sparse.coo_array)),
    ]:
        clf = AdaBoostClassifier(n_estimators=8, max_depth=2).fit(form, y)
        assert_allclose(clf.predict_proba(form), expected, rtol=1e-9, err_msg=str(type(form)))


def test_the_callers_arrays_are_not_changed(backend):
    rng = np.random.default_rng(0)
    given = rng.normal(size=(50, 3)), rng.normal(size=50), rng.random(50)
    before = copy.deepcopy(given)
    AdaBoostRegressor(n_estimators=3).fit(*given).predict(given[0])
    for array, original in zip(given, before, strict=True):
        assert_array_equal(array, original)


@pytest.mark.parametrize("x", [1.7e9 + np.arange(20), np.arange(20) * 1e-9])
@pytest.mark.parametrize("build", [pd.DataFrame, pl.DataFrame, pa.table])
def test_frames_keep_float64_precision(build, x):
    X, y = build({"x": x, "text": ["a"] * 20}), np.arange(20) >= 10
    clf = AdaBoostClassifier().fit(X, y)
    assert (clf.n_estimators_, clf.score(X, y)) == (1, 1)


def test_gaps_and_infinities(backend):
    X = np.array([[-np.inf], [0], [1], [np.inf], [np.nan], [np.nan]])
    for y in ([0, 0, 0, 0, 1, 1], [1, 0, 0, 0, 1, 1], [0, 0, 0, 1, 1, 1], [0, 0, 0, 1, 0, 0]):
        assert AdaBoostClassifier(n_estimators=1).fit(X, y).predict(X).tolist() == y
    for y in ([0, 0, 1], [0, 1, 1]):
        clf = AdaBoostClassifier().fit([[0], [1], [2]], y)
        assert clf.predict([[None]]) == y[1]


def test_columns_at_predict(tmp_path):
    frame, y = customers()
    clf = AdaBoostClassifier(n_estimators=10).fit(frame, y)
    clf.model_.save(tmp_path / "model")
    for model in (clf, adaboost_c.load(tmp_path / "model")):
        answer = model.predict_proba
        assert_array_equal(answer(frame.iloc[:, ::-1].assign(extra="x")), clf.predict_proba(frame))
        assert_array_equal(answer(frame.assign(city="new")), answer(frame.assign(city=None)))
        for bad, name in [
            (frame.drop(columns="age"), "age"),
            (frame.astype({"age": str}), "age"),
            (frame.assign(city=1), "city"),
            (frame.astype({"joined": "int64"}), "joined"),
        ]:
            with pytest.raises(ValueError, match=name):
                answer(bad)
    rows = frame.to_dict("records")
    assert [clf.model_.predict_one(row) for row in rows] == clf.predict(frame).tolist()


def test_unique_ids_are_not_memorised():
    (frame, y), (test, _) = customers(), customers(seed=1)
    ids = [f"customer-{row}" for row in range(len(frame))]
    with_ids = AdaBoostClassifier(n_estimators=20).fit(frame.assign(id=ids), y)
    without = AdaBoostClassifier(n_estimators=20).fit(frame, y)
    assert with_ids.feature_importances_[-1] == 0
    assert_array_equal(with_ids.predict(test.assign(id=ids)), without.predict(test))


def test_rows_of_zero_weight_are_absent_and_whole_weights_repeat():
    frame, y = customers()
    frame.loc[0, "city"], y[0] = "only here", "other"
    weights = np.random.default_rng(0).integers(0, 3, len(y)) * (np.arange(len(y)) > 0)
    rows = np.arange(len(y)).repeat(weights)
    weighted = AdaBoostClassifier(n_estimators=10).fit(frame, y, weights)
    repeated = AdaBoostClassifier(n_estimators=10).fit(frame.iloc[rows], y[rows])
    assert weighted.classes_.tolist() == ["leave", "other", "stay"]
    expected = np.insert(repeated.predict_proba(frame), 1, 0, axis=1)
    assert_allclose(weighted.predict_proba(frame), expected, atol=1e-6)


def test_class_weight_multiplies_the_starting_weights():
    frame, y = customers()
    by_class = AdaBoostClassifier(n_estimators=10, class_weight={"stay": 2.5}).fit(frame, y)
    by_row = AdaBoostClassifier(n_estimators=10).fit(frame, y, np.where(y == "stay", 2.5, 1))
    assert_allclose(by_class.decision_function(frame), by_row.decision_function(frame), atol=1e-9)


def test_listed_numbers_split_as_categories():
    X, y = [[1], [2], [3]] * 2, [0, 1, 0] * 2
    assert AdaBoostClassifier(n_estimators=1, categorical_features=[0]).fit(X, y).score(X, y) == 1


def test_a_continuous_target_points_to_the_regressor():
    frame, _ = customers()
    with pytest.raises(ValueError, match="AdaBoostRegressor"):
        AdaBoostClassifier().fit(frame, frame["age"] / 7)


@pytest.mark.parametrize("estimator", [AdaBoostClassifier, AdaBoostRegressor])
def test_scikit_learns_check_of_column_names(estimator, monkeypatch):
    checks = pytest.importorskip("sklearn.utils.estimator_checks")
    raises = checks.raises

    def raises_unless_reordered(*args, match, **kwargs):
        return raises(*args, match=match, may_pass="order" in match, **kwargs)

    monkeypatch.setattr(checks, "raises", raises_unless_reordered)
    fresh = estimator(n_estimators=3)
    assert checks.check_dataframe_column_names_consistency(estimator.__name__, fresh) is None


def test_sample_weight_is_routed():
    sklearn = pytest.importorskip("sklearn")
    from sklearn.pipeline import make_pipeline

    frame, y = customers()
    weights = np.random.default_rng(0).random(len(y))
    with sklearn.config_context(enable_metadata_routing=True):
        routed = make_pipeline(AdaBoostClassifier().set_fit_request(sample_weight=True))
        routed.fit(frame, y, sample_weight=weights)
    direct = AdaBoostClassifier().fit(frame, y, weights)
    assert_array_equal(routed.predict_proba(frame), direct.predict_proba(frame))


def test_the_html_repr_shows_parameters_as_text():
    pytest.importorskip("sklearn.base")
    html = AdaBoostClassifier(categorical_features=["<b>city"])._repr_html_()
    assert "AdaBoostClassifier" in html and "&lt;b&gt;city" in html and "<b>city" not in html


def test_adult_as_each_library_reads_it():
    if "ADABOOST_C_DATA" not in os.environ:
        pytest.skip("ADABOOST_C_DATA isn't set")
    path, cut = Path(os.environ["ADABOOST_C_DATA"], "adult.csv.gz"), 32_561
    table = pd.read_csv(path, keep_default_na=False, na_values=[""])
    polars, arrow = pl.read_csv(path), csv.read_csv(path)
    answers = []
    for X, y in [
        (table.drop(columns="target"), table["target"]),
        (polars.drop("target"), polars["target"]),
        (arrow.drop_columns("target"), arrow["target"]),
    ]:
        clf = AdaBoostClassifier(n_estimators=200).fit(X[:cut], y[:cut])
        assert 1 - clf.score(X[cut:], y[cut:]) <= 0.144
        answers.append(clf.predict_proba(table[cut:]))
    assert_array_equal(answers[0], answers[1])
    assert_array_equal(answers[0], answers[2])


def test_a_lazy_frame_is_collected_once():
    pl, collected = pytest.importorskip("polars"), []
    frame = pl.DataFrame({"x": [1.0, 2, 3, 4]})
    lazy = frame.lazy().map_batches(lambda rows: collected.append(len(rows)) or rows)
    assert AdaBoostClassifier().fit(lazy, [0, 0, 1, 1]).predict(frame).tolist() == [0, 0, 1, 1]
    assert collected == [4]
