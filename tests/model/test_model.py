import copy
import math
import pickle
import tracemalloc
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from adaboost_c import AdaBoostClassifier, AdaBoostRegressor, Model
from adaboost_c._data.schema import Schema
from adaboost_c._model.exact import round_for_sums
from adaboost_c._model.file import dumps, loads
from adaboost_c._model.forest import Link
from adaboost_c._model.staged import staged

from ..random_forests import random_model, random_rows, reference_totals

METHODS = ("predict", "predict_proba", "decision_function")


def data(n_classes, n_rows=200):
    X = np.random.default_rng(0).normal(size=(n_rows, 5))
    score = X[:, 0] + X[:, 1] * X[:, 2]
    X[::7, 1] = np.nan
    return X, (np.digitize(score, np.linspace(-1, 1, n_classes + 1)[1:-1]) if n_classes else score)


@pytest.mark.parametrize("depth", [1, 3])
@pytest.mark.parametrize(("algorithm", "n_classes"), [("SAMME", 2), ("gentle", 2), ("MH", 5)])
def test_every_route_gives_the_same_bits(each_kernel_set, algorithm, n_classes, depth):
    X, y = data(n_classes)
    estimator = AdaBoostClassifier(n_estimators=20, max_depth=depth, algorithm=algorithm).fit(X, y)
    expected = {name: getattr(estimator, name)(X) for name in METHODS}
    for _ in each_kernel_set():
        for model in (estimator.model_, loads(dumps(estimator.model_))):
            for name in METHODS:
                assert_array_equal(getattr(model, name)(X), expected[name])
                assert_array_equal(getattr(model, name)(X[3:4]), expected[name][3:4])
            assert_array_equal([model.predict_one(row) for row in X[:30]], expected["predict"][:30])
            one_by_one = [model.predict_proba_one(row) for row in X[:30].tolist()]
            assert_array_equal(one_by_one, expected["predict_proba"][:30])


def test_a_regressor_by_every_route(each_kernel_set):
    X, y = data(0)
    estimator = AdaBoostRegressor(n_estimators=20).fit(X, y)
    expected = estimator.predict(X)
    for _ in each_kernel_set():
        model = loads(dumps(estimator.model_))
        assert_array_equal(model.predict(X), expected)
        assert [model.predict_one(row) for row in X[:30]] == expected[:30].tolist()
    for name in ("predict_proba", "predict_log_proba", "decision_function", "predict_proba_one"):
        with pytest.raises(ValueError, match="regression model has no"):
            getattr(model, name)(X)
    assert model.classes_ is None


def test_shapes_and_labels_across_chunks(backend):
    model = random_model(0, trees=3)
    model = Model(model.forest, model.link, model.schema, np.array(["no", "yes"], object))
    X = random_rows(model, 20_000)
    scores = model.decision_function(X)
    assert_array_equal(scores[-50:], reference_totals(model, X[-50:])[:, 0] / 3)
    assert_array_equal(model.predict(X), np.where(scores > 0, "yes", "no"))
    assert_allclose(np.exp(model.predict_log_proba(X)), model.predict_proba(X), rtol=1e-14)
    assert [getattr(model, name)(X[:0]).shape for name in METHODS] == [(0,), (0, 2), (0,)]


def test_multi_label_rows(backend):
    model = random_model(0, "multilabel", outputs=3)
    X = random_rows(model, 30)
    assert_array_equal(model.predict(X), reference_totals(model, X) > 0)
    assert_array_equal([model.predict_one(row) for row in X], model.predict(X))
    assert_array_equal([model.predict_proba_one(row) for row in X], model.predict_proba(X))


@pytest.mark.parametrize("width", [6, 1100])
def test_a_row_in_any_form(backend, width):
    model = random_model(0, counts=(0,) * width, named=True)
    row = np.resize([1.0, np.nan, -2.0, 0.0, 3.0, 1.0], width)
    values = [None if math.isnan(x) else int(x) for x in row]
    misaligned = np.frombuffer(b"." + row.tobytes(), offset=1)
    forms = [
        row,
        row.astype(np.float32),
        row.astype(">f8"),
        row.astype(np.float16),
        np.repeat(row[::-1], 2)[::-2],
        misaligned,
        pickle.loads(pickle.dumps(row)),
        np.ma.array(np.nan_to_num(row, nan=99), mask=np.isnan(row)),
        list(row),
        values,
        tuple(values),
        np.array(values, object),
        {"extra": "ignored", **dict(zip(model.feature_names_in_[::-1], values[::-1], strict=True))},
    ]
    for form in forms:
        assert_array_equal(model.predict_proba_one(form), model.predict_proba(row[None])[0])


def test_a_row_with_text(backend):
    model = random_model(1, leaves=4, counts=(3, 0, 40), named=True)
    for row, codes in [(["c2", 0.5, "c35"], [2, 0.5, 35]), (["new", None, None], [np.nan] * 3)]:
        chance = 1 / (1 + math.exp(-0.4 * reference_totals(model, np.array([codes])).item()))
        for form in (row, dict(zip(("x0", "x1", "x2"), row, strict=True))):
            assert model.predict_proba_one(form)[1] == pytest.approx(chance, rel=1e-13)
            assert type(model.predict_one(form)) is int
    assert [c and len(c) for c in model.categories_] == [3, None, 40]
    with pytest.raises(ValueError, match="x0"):  # a code is no category
        model.predict_one(np.zeros(3))


@pytest.mark.parametrize(
    ("row", "error", "message"),
    [
        ([1.0] * 5, ValueError, "5 features"),
        (np.ones(7), ValueError, "7 features"),
        (np.ones((1, 6)), ValueError, "1-D"),
        (np.array(1.0), ValueError, "1-D"),
        ([1.0] * 5 + ["text"], ValueError, "x5"),
        (np.zeros(6, "M8[s]"), ValueError, "dates"),
        ({f"x{j}": 1.0 for j in range(1, 6)}, ValueError, "x0"),
        (None, TypeError, "NoneType"),
    ],
)
def test_a_bad_row_is_named(backend, row, error, message):
    model = random_model(0, named=True)
    for call in (model.predict_one, model.predict_proba_one):
        with pytest.raises(error, match=message):
            call(row)


@given(
    st.lists(
        st.sampled_from(["a", "1", "", 1, 2.5, True, None, np.nan, 2**70]), min_size=3, max_size=3
    )
)
def test_the_compiled_reader_of_rows_agrees_with_the_schema(each_kernel_set, row):
    base = random_model(0, trees=40, counts=(4, 0, 0))
    schema = Schema(3, ("x", "y", "z"), {0: ("a", 1, "1", 2.5), 2: "duration"})
    model, outcomes = Model(base.forest, base.link, schema, base.classes_), set()
    for _ in each_kernel_set():
        for values in (row, [*row[:2], None]):
            for form in (values, dict(zip("xyz", values, strict=True))):
                try:
                    outcomes.add((values is row, model.predict_proba_one(form)[0]))
                except ValueError as error:
                    outcomes.add((values is row, str(error)))
    assert len(outcomes) == 2


def test_a_threshold_is_exact_at_the_models_own_probabilities(backend):
    model = random_model(0, trees=40)
    X = random_rows(model, 300)
    chances = model.predict_proba(X)[:, 1]
    for p in [*chances[:6], *np.nextafter(chances[:6], 0), 0.5, 1e-300, 1 - 2**-53]:
        tuned = loads(dumps(model.with_threshold(p)))
        assert_array_equal(tuned.predict(X), chances > p)
        assert tuned.predict_one(X[0]) == (chances[0] > p)
        assert_array_equal(tuned.predict_proba(X)[:, 1], chances)
    assert model.link.cut == model.with_threshold(0.9).with_threshold(0.5).link.cut == 0


@pytest.mark.parametrize("p", [0, 1, -0.1, 50, np.nan, "0.5", None])
def test_a_threshold_is_a_probability(p):
    with pytest.raises(ValueError, match="between 0 and 1"):
        random_model(0).with_threshold(p)


@pytest.mark.parametrize(("kind", "outputs"), [("softmax", 3), ("multilabel", 2), ("median", 1)])
def test_a_threshold_needs_two_classes(kind, outputs):
    with pytest.raises(ValueError, match="two classes"):
        random_model(0, kind, outputs=outputs).with_threshold(0.3)


def test_a_model_cannot_be_changed():
    source = random_model(0)
    values, classes = source.forest.values.copy(), np.arange(2)
    model = Model(replace(source.forest, values=values), source.link, source.schema, classes)
    values[:], classes[:] = 0, 7
    assert dumps(model) == dumps(source) == dumps(copy.deepcopy(model))
    for array in (*vars(model.forest).values(), model.classes_):
        with pytest.raises(ValueError, match="read-only"):
            array[...] = 0
    with pytest.raises(AttributeError):
        model.classes_ = classes
    assert repr(model) == "<adaboost_c.Model classes=2, trees=20, features=6>"


def test_a_broken_forest_never_reaches_a_kernel(backend):
    model = random_model(0)
    broken = replace(model.forest, feature=model.forest.feature * 99)
    with pytest.raises(ValueError, match="feature is out of range"):
        Model(broken, model.link, model.schema, model.classes_).predict_one([0] * 6)
    with pytest.raises(ValueError, match="median"):
        model.with_link(Link("median"))


@given(st.lists(st.floats(-1e300, 1e300) | st.floats(0.2499999999999999, 0.25), min_size=1))
def test_rounded_terms_sum_exactly_and_stay_as_they_are(terms):
    terms = np.array(terms)
    rounded = round_for_sums(terms, np.abs(terms).sum())
    assert sum(rounded) == sum(rounded[::-1]) == math.fsum(rounded)
    assert np.abs(rounded - terms).max() <= np.abs(terms).sum() * 2**-51
    assert_array_equal(round_for_sums(rounded, np.abs(rounded).sum()), rounded)


@pytest.mark.parametrize(("kind", "outputs"), [("binary", 1), ("softmax", 3), ("median", 1)])
def test_each_stage_is_the_model_of_the_trees_so_far(backend, kind, outputs):
    model = random_model(3, kind, trees=35, leaves=(1, 5), outputs=outputs)
    X, forest, divisors = random_rows(model, 40), model.forest, np.linspace(1, 3, 35)
    for name in METHODS[: 1 if kind == "median" else 3]:
        stages = list(staged(model, X, name, divisors, True))
        assert len(stages) == 35
        assert_array_equal(stages[-1], getattr(model, name)(X))
        for n in (1, 2, 17, 34):
            by_node = ("feature", "child", "threshold", "missing_left", "category_start", "cover")
            first = {key: getattr(forest, key)[: forest.tree_start[n]] for key in by_node}
            first |= {
                "tree_start": forest.tree_start[: n + 1],
                "tree_weight": forest.tree_weight[:n],
            }
            link = Link(kind, divisors[n - 1], 0.4 * 3 / divisors[n - 1])
            short = Model(replace(forest, **first), link, model.schema, model.classes_)
            assert_allclose(stages[n - 1], getattr(short, name)(X), rtol=1e-12)


@pytest.mark.parametrize("order", "CF")
def test_a_batch_needs_little_beyond_its_output(compiled, order):
    model = random_model(0, leaves=4, counts=(0,) * 20)
    X = np.zeros((200_000, 20), np.float32, order)
    model.predict(X[:1])
    tracemalloc.start()
    labels = model.predict(X)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < labels.nbytes + 400_000
