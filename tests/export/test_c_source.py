"""Exported C, compiled with every warning as an error and called through ctypes."""

import ctypes
import itertools
import shutil
import subprocess
import sys

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from adaboost_c._data.schema import Schema
from adaboost_c._model.forest import Link

from ..random_models import (
    ARRAY,
    TABLE,
    VARIANTS,
    build,
    chain,
    leaf,
    random_model,
    random_rows,
    relabelled,
    split,
    trained_models,
)

FLAGS = "-std=c99 -O2 -Wall -Wextra -Werror -pedantic -Wshadow -Wconversion -Wmissing-prototypes"
AWKWARD = ('say "hi"', "*/ /*", "two\nlines\\", "naïve 日本語 🙂", "??/ $p %s \x017", "é'" * 1500)
serial = itertools.count()


@pytest.fixture(params=["gcc", "clang"])
def compile_c(request, tmp_path):
    if sys.platform == "win32" or not shutil.which(request.param):
        pytest.skip(f"needs {request.param} and a shared library that exports its symbols")

    def compile_c(source, *flags):
        path = tmp_path / f"model{next(serial)}.c"
        path.write_text(source, "ascii")
        command = [request.param, *FLAGS.split(), *flags, "-shared", "-fPIC", path, "-lm"]
        done = subprocess.run([*command, "-o", f"{path}.so"], capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return ctypes.CDLL(f"{path}.so")

    return compile_c


def for_each_row(function, rows, width=None, dtype=float):
    """Collect what the function writes, or what it returns if there is no ``width``."""
    rows = np.ascontiguousarray(rows, float)
    if width is None:
        function.restype = np.ctypeslib.as_ctypes_type(dtype)
        return np.array([function(row.ctypes) for row in rows])
    out = np.full((len(rows), width), 77, dtype)
    for row, target in zip(rows, out, strict=True):
        function(row.ctypes, target.ctypes)
    return out


def assert_same_answers(library, prefix, model, X):
    rows, width = model.schema.encode(X), model.forest.values.shape[1]
    predict, scores = library[f"{prefix}_predict"], library[f"{prefix}_decision"]
    scores = for_each_row(scores, rows, width)
    if model.classes_ is None:
        assert_array_equal(for_each_row(predict, rows), model.predict(X))
        assert_array_equal(scores[:, 0], model.predict(X))
        return
    if model.link.kind == "multilabel":
        labels = for_each_row(predict, rows, width, np.intc)
    else:
        labels = model.classes_[for_each_row(predict, rows, dtype=np.intc)]
    assert_array_equal(labels, model.predict(X))
    assert_allclose(scores, model.decision_function(X).reshape(-1, width), rtol=0, atol=1e-14)
    probabilities = for_each_row(library[f"{prefix}_proba"], rows, len(model.classes_))
    assert_allclose(probabilities, model.predict_proba(X), rtol=0, atol=1e-13)


def category_code(library, feature, text):
    library.model_category_code.restype = ctypes.c_double
    return library.model_category_code(feature, None if text is None else text.encode())


def texts(library, name, count):
    found = (ctypes.c_char_p * (count + 1)).in_dll(library, name)
    assert found[count] is None
    return tuple(text.decode() for text in found[:count])


def test_every_kind_of_model_gives_the_same_answers_from_one_file(compile_c):
    models = [random_model(variant, seed=seed) for seed, variant in enumerate(VARIANTS)]
    models += [random_model("votes", ARRAY, 1), random_model("median", ARRAY, 0, n_trees=1)]
    models += [random_model("binary").with_threshold(0.7), chain(1200, 4)]
    library = compile_c("".join(model.to_c(f"m{at}") for at, model in enumerate(models)))
    for at, model in enumerate(models):
        assert_same_answers(library, f"m{at}", model, random_rows(model.schema, 400))


def test_every_algorithm(compile_c):
    cases = {f"m{at}": case for at, case in enumerate(trained_models())}
    library = compile_c("".join(model.to_c(name) for name, (model, _) in cases.items()), "-O0")
    for name, case in cases.items():
        assert_same_answers(library, name, *case)


def test_names_labels_and_categories_stay_text(compile_c):
    special = {1: AWKWARD, 3: (True, 2.0, 2.5, 2**60 + 1, "many")}
    stump = split(1, {0, 3}, leaf(*range(6)), leaf(*range(6, 0, -1)), missing_left=True)
    model = build([stump], Link("softmax"), Schema(6, AWKWARD, special), AWKWARD)
    library = compile_c(model.to_c())
    assert texts(library, "model_feature_names", 6) == AWKWARD
    assert texts(library, "model_labels", 6) == AWKWARD
    assert [category_code(library, 1, text) for text in AWKWARD] == [0, 1, 2, 3, 4, 5]
    numbers = ["1", "2", "2.5", "1152921504606846977", "many"]
    assert [category_code(library, 3, text) for text in numbers] == [0, 1, 2, 3, 4]
    for feature, text in (1, "new"), (1, None), (1, ""), (0, "1"), (-1, "1"), (4, "1"), (99, "1"):
        assert np.isnan(category_code(library, feature, text))

    codes = [1, np.nan, -1, 6, 1e300, np.inf]  # What is no code counts as missing.
    rows = np.outer(codes, np.ones(6))
    assert for_each_row(library.model_predict, rows, dtype=np.intc).tolist() == [0, 5, 5, 5, 5, 5]


def test_fast_math_is_refused(compile_c):
    with pytest.raises(AssertionError, match="Missing values need NAN"):
        compile_c(random_model("binary").to_c(), "-ffast-math")


@pytest.mark.parametrize("prefix", ["", "9lives", "a-b", "a\n", "_Reserved", "é", None])
def test_a_prefix_must_be_an_identifier(prefix):
    with pytest.raises(ValueError, match="prefix must be"):
        random_model("binary").to_c(prefix)


def test_text_that_c_cannot_hold_is_refused():
    model = random_model("binary")
    with pytest.raises(ValueError, match="NUL"):
        relabelled(model, ["a\0b", "c"]).to_c()
    with pytest.raises(ValueError, match="'colour' has both the number 1 and the text '1'"):
        relabelled(model, special={**TABLE.special, 1: (1, "1", "x")}).to_c()
