"""The capsule's table, called through ctypes, which gives up the GIL for each call."""

import ctypes
import gc
import os
import subprocess
import sys
import weakref
from ctypes import POINTER, byref, c_char_p, c_double, c_int, c_int32, c_ssize_t, c_uint32, c_void_p
from importlib import import_module

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from adaboost_c import AdaBoostClassifier, AdaBoostRegressor, Model, load
from adaboost_c._data.schema import Schema
from adaboost_c._model import file

from ..random_forests import as_float32, random_model, random_rows

OK, NULL, WIDTH, SHORT, BAD, TASK, TOO_NEW, _, FILE, _ = range(10)
DECISION, PROBABILITY, PREDICTION = 1, 2, 3
P = c_void_p


def struct(*groups):
    fields = [(name, kind) for kind, names in groups for name in names.split()]
    return type("Struct", (ctypes.Structure,), {"_fields_": fields})


def function(name, *arguments, result=c_int):
    return ctypes.CFUNCTYPE(result, *arguments), name


Matrix = struct((P, "data"), (c_int, "dtype"), (c_ssize_t, "rows features row_step column_step"))
Shape = struct((c_ssize_t, "features trees classes scores predictions"))
Stump = struct((c_int32, "feature missing_left left right"), (c_double, "threshold error"))
Options = struct(
    (ctypes.c_size_t, "size"),
    (c_int32, "algorithm n_estimators max_depth min_samples_leaf n_jobs random_state"),
    (c_double, "learning_rate"),
    (P, "categorical"),
)
# Version 1 of the table. Its entries must never move.
Table = struct(
    (c_uint32, "version size"),
    function("status_message", c_int, result=c_char_p),
    function("model_from_object", P, P, P),
    function("model_to_object", P, P),
    function("model_load", c_char_p, P, P),
    function("model_save", P, c_char_p, P),
    function("model_free", P, result=None),
    function("model_shape", P, P),
    function("class_label", P, c_ssize_t, P),
    function("feature_name", P, c_ssize_t, P),
    function("category_code", P, c_ssize_t, c_char_p, P),
    function("score", P, c_int, P, P, c_ssize_t),
    function("score_row", P, c_int, P, c_ssize_t, P, c_ssize_t),
    function("train", P, P, P, P, P, P),
    function("best_stump", P, P, c_int32, P, c_int, P),
)


@pytest.fixture
def api(compiled):
    prototype = ctypes.PYFUNCTYPE(POINTER(Table), ctypes.py_object, c_char_p)
    open_capsule = prototype(("PyCapsule_GetPointer", ctypes.pythonapi))
    return open_capsule(import_module("adaboost_c.capi")._C_API, b"adaboost_c.capi._C_API")[0]


@pytest.fixture
def handle_of(api):
    handles = []

    def make(model):
        handles.append(P())
        assert api.model_from_object(id(model), byref(handles[-1]), None) == OK
        return handles[-1]

    yield make
    for handle in handles:
        api.model_free(handle)


def matrix(X, **changes):
    described = Matrix(X.ctypes.data, X.itemsize // 4, *X.shape, *X.strides)
    for name, value in changes.items():
        setattr(described, name, value)
    return byref(described)


def scored(api, handle, output, X, shape):
    out = np.empty(shape)
    assert api.score(handle, output, matrix(X), out.ctypes.data, out.size) == OK
    return out


def test_the_table_starts_with_its_version_and_size(api):
    assert (api.version, api.size) == (1, ctypes.sizeof(Table))
    assert len({api.status_message(status) for status in range(11)}) == 11


@pytest.mark.parametrize("leaves", [2, 6])
@pytest.mark.parametrize(
    ("kind", "outputs", "counts"),
    [
        ("binary", 1, [2, 1, 1]),
        ("softmax", 3, [3, 3, 1]),
        ("multilabel", 5, [5, 5, 5]),
        ("median", 1, [0, 0, 1]),
    ],
)
def test_answers_equal_pythons(api, handle_of, kind, outputs, counts, leaves):
    model = random_model(0, kind, leaves=leaves, outputs=outputs)
    handle, shape, X = handle_of(model), Shape(), random_rows(model, 200)
    assert api.model_shape(handle, byref(shape)) == OK
    assert [getattr(shape, name) for name, _ in Shape._fields_] == [6, 20, *counts]
    calls = [(PREDICTION, model.predict), (PROBABILITY, model.predict_proba)]
    for output, call in [*calls, (DECISION, model.decision_function)][: 3 if counts[0] else 1]:
        for rows in (X, np.asfortranarray(as_float32(X)), X[::-3, ::-1], X[:0]):
            expected = call(rows)
            assert_array_equal(scored(api, handle, output, rows, expected.shape), expected)
        out = np.empty(call(X[5:6]).shape)
        assert api.score_row(handle, output, X[5].ctypes.data, 6, out.ctypes.data, out.size) == OK
        assert_array_equal(out, call(X[5:6]))


def test_a_handle_outlives_its_object_until_it_is_freed(api):
    model, handle = random_model(0), P()
    X, alive = random_rows(model, 50), weakref.ref(model)
    expected = model.decision_function(X)
    api.model_from_object(id(model), byref(handle), None)
    del model
    gc.collect()
    assert_array_equal(scored(api, handle, DECISION, X, 50), expected)
    api.model_free(handle)
    gc.collect()
    assert alive() is None


def test_labels_names_and_codes(api, handle_of):
    base = random_model(0, counts=(0, 4, 3))
    schema = Schema(3, ("a", "größe", "*/"), {1: ("z", "é", "a\0b", "b"), 2: (7, 2.5, True)})
    handle = handle_of(Model(base.forest, base.link, schema, np.array(["no", "sí"])))
    text, code = c_char_p(), c_double()
    assert (api.class_label(handle, 1, byref(text)), text.value.decode()) == (OK, "sí")
    assert (api.feature_name(handle, 1, byref(text)), text.value.decode()) == (OK, "größe")
    assert (api.feature_name(handle_of(base), 1, byref(text)), text.value) == (OK, None)
    known = [(1, "z", 0), (1, "é", 1), (1, "b", 3), (2, "7", 0), (2, "2.5", 1), (2, "True", 2)]
    for feature, category, expected in [*known, (1, "a", np.nan), (2, "z", np.nan)]:
        assert api.category_code(handle, feature, category.encode(), byref(code)) == OK
        assert_array_equal(code.value, expected)
    for index in (-1, 3):
        assert api.class_label(handle, index, byref(text)) == BAD
        assert api.feature_name(handle, index, byref(text)) == BAD
        assert api.category_code(handle, index, b"z", byref(code)) == BAD


def test_files(api, handle_of, tmp_path, monkeypatch):
    model, loaded, error = random_model(0), P(), ctypes.create_string_buffer(512)
    X, path = random_rows(model, 9), os.fsencode(tmp_path / "modèle")
    assert api.model_load(path, byref(loaded), error) == FILE
    assert "modèle" in error.value.decode()
    assert api.model_load("é".encode() * 900, byref(loaded), error) == FILE
    assert 500 < len(error.value.decode().encode()) < 512
    assert api.model_save(handle_of(model), path, error) == OK
    assert api.model_load(path, byref(loaded), error) == OK
    assert_array_equal(scored(api, loaded, DECISION, X, 9), load(path).decision_function(X))
    api.model_free(loaded)
    assert (api.model_load(os.fsencode(__file__), byref(loaded), None), loaded.value) == (BAD, None)
    monkeypatch.setattr(file, "FORMAT_VERSION", 0)
    assert api.model_load(path, byref(loaded), error) == TOO_NEW


def test_any_null_pointer_gives_a_status(api, handle_of, tmp_path):
    model, X, y, labels = random_model(0), np.eye(6), np.ones(6), np.zeros(6, np.int32)
    handle, room, path = handle_of(model), ctypes.create_string_buffer(512), bytes(tmp_path / "m")
    calls = [
        (api.model_from_object, P(id(model)), room, None),
        (api.model_to_object, handle, room),
        (api.model_load, path, room, None),
        (api.model_save, handle, path, None),
        (api.model_shape, handle, room),
        (api.class_label, handle, 0, room),
        (api.feature_name, handle, 0, room),
        (api.category_code, handle, 0, b"a", room),
        (api.score, handle, DECISION, matrix(X), room, 6),
        (api.score_row, handle, DECISION, X.ctypes, 6, room, 1),
        (api.train, matrix(X), y.ctypes, None, None, room, None),
        (api.best_stump, matrix(X), labels.ctypes, 2, None, 0, room),
    ]
    for call, *arguments in calls:
        for i, argument in enumerate(arguments):
            if argument is not None and not isinstance(argument, int):
                assert call(*arguments[:i], None, *arguments[i + 1 :]) == NULL
    assert api.score(handle, DECISION, matrix(X, data=None), room, 6) == NULL
    api.model_free(None)


def test_other_mistakes_give_a_status_and_write_nothing(api, handle_of):
    handle, X, out = handle_of(random_model(0)), np.eye(6), np.zeros(12)
    for changes, status in [
        ({"features": 5}, WIDTH),
        ({"features": -6}, WIDTH),
        ({"rows": 7}, SHORT),
        ({"rows": -1}, BAD),
        ({"rows": sys.maxsize}, BAD),
        ({"dtype": 0}, BAD),
        ({"row_step": 6}, BAD),
        ({"data": X.ctypes.data + 1}, BAD),
    ]:
        assert api.score(handle, PROBABILITY, matrix(X, **changes), out.ctypes, 12) == status
    assert api.score(handle, 0, matrix(X), out.ctypes, 12) == BAD
    assert api.score_row(handle, DECISION, X.ctypes, 7, out.ctypes, 12) == WIDTH
    regressor = handle_of(random_model(0, "median"))
    assert api.score(regressor, PROBABILITY, matrix(X), out.ctypes, 12) == TASK
    assert not out.any()
    error = ctypes.create_string_buffer(512)
    for source, message in [("text", b"not str"), (AdaBoostClassifier(), b"fit")]:
        assert api.model_from_object(id(source), byref(P()), error) == BAD
        assert message in error.value


@pytest.mark.parametrize("algorithm", range(6))
def test_training_equals_the_estimators(api, algorithm):
    rng = np.random.default_rng(0)
    X, weights = np.c_[rng.normal(size=(150, 2)), rng.integers(5, 9, 150)], rng.random(150)
    y = np.rint(X[:, 0] + X[:, 2] % 2).clip(-1, 1)
    flags, handle, model = np.array([0, 0, 1], np.uint8), P(), ctypes.py_object()
    options = Options(ctypes.sizeof(Options), algorithm, 7, 2, 3, 0, 5, 0.5, flags.ctypes.data)
    assert api.train(matrix(X), y.ctypes, weights.ctypes, byref(options), byref(handle), None) == OK
    assert api.model_to_object(handle, byref(model)) == OK
    api.model_free(handle)
    given = dict(n_estimators=7, max_depth=2, min_samples_leaf=3, random_state=5)
    given |= dict(learning_rate=0.5, categorical_features=[2])
    if algorithm == 5:
        expected = AdaBoostRegressor(**given).fit(X, y, weights)
    else:
        name = ["SAMME", "SAMME.R", "gentle", "logit", "MH"][algorithm]
        expected = AdaBoostClassifier(algorithm=name, **given).fit(X, y.astype(np.int64), weights)
        assert_array_equal(model.value.predict_proba(X), expected.predict_proba(X))
    assert_array_equal(model.value.predict(X), expected.predict(X), strict=True)


def test_training_says_what_is_wrong(api):
    X, y, size = np.eye(4), np.array([0.0, 1, 0, 1]), ctypes.sizeof(Options)
    for labels, options, status, message in [
        (y / 2, Options(size), BAD, b"whole numbers"),
        (y, Options(size, n_estimators=-1), BAD, b"n_estimators"),
        (y, Options(size, algorithm=6), BAD, b"algorithm"),
        (y, Options(), BAD, b"argument"),
        (y, Options(size + 8), TOO_NEW, b"upgrade"),
    ]:
        handle, error = P(1), ctypes.create_string_buffer(512)
        assert (
            api.train(matrix(X), labels.ctypes, None, byref(options), byref(handle), error)
            == status
        )
        assert message in error.value
        assert handle.value is None


@pytest.mark.parametrize("seed", range(6))
def test_the_best_stump_errs_as_little_as_brute_force(api, seed):
    rng, stump = np.random.default_rng(seed), Stump()
    X = rng.normal(size=(60, 4)).round(1).astype([np.float32, np.float64][seed % 2])[::-1]
    X[rng.random(X.shape) < 0.2] = np.nan
    y, weights = rng.integers(3, size=60, dtype=np.int32), rng.random(60)
    assert api.best_stump(matrix(X), y.ctypes, 3, weights.ctypes, 2, byref(stump)) == OK
    sides = [(x <= t) | np.isnan(x) & left for x in X.T for t in x for left in (False, True)]
    right = max(sum(np.bincount(y, weights * s).max() for s in (side, ~side)) for side in sides)
    x = X[:, stump.feature].astype(float)
    left = np.where(np.isnan(x), stump.missing_left, x <= stump.threshold)
    error = np.average(np.where(left, stump.left, stump.right) != y, weights=weights)
    assert (error, stump.error) == pytest.approx([1 - right / weights.sum()] * 2)
    for classes, w, criterion in [
        (2, weights, 0),
        (0, weights, 0),
        (3, -weights, 0),
        (3, weights, 3),
    ]:
        assert (
            api.best_stump(matrix(X), y.ctypes, classes, w.ctypes, criterion, byref(stump)) == BAD
        )


@pytest.mark.parametrize(
    "script",
    [
        "import adaboost_c.capi",
        "import adaboost_c, runpy; runpy.run_path(adaboost_c.__path__[0] + '/capi.py')",
    ],
)
def test_without_the_compiled_core_import_says_so(script):
    environment = os.environ | {"ADABOOST_C_BACKEND": "python"}
    child = subprocess.run([sys.executable, "-Pc", script], env=environment, capture_output=True)
    assert b"ImportError: adaboost_c's C API needs the compiled core" in child.stderr
