"""The examples, built against the installed package as their users would build them."""

import gc
import importlib.util
import os
import runpy
import shutil
import subprocess
import sys
import sysconfig
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from adaboost_c import AdaBoostClassifier, get_include

pytestmark = pytest.mark.usefixtures("compiled")
EXAMPLES = Path(__file__).parents[2] / "examples"
X = np.random.default_rng(0).normal(size=(400, 5))
Y = (X[:, 0] + X[:, 1] * X[:, 2] > 0).astype(np.int32)


def build(example, module, folder, flags=""):
    pytest.importorskip("setuptools")
    if not shutil.which("cl" if os.name == "nt" else "cc"):
        pytest.skip("needs a C compiler")
    shutil.copytree(EXAMPLES / example, folder, dirs_exist_ok=True)
    command = [sys.executable, "setup.py", "--quiet", "build_ext", "--build-lib", "lib"]
    subprocess.run(command, cwd=folder, env=os.environ | {"CFLAGS": f"-O0 {flags}"}, check=True)
    spec = importlib.util.spec_from_file_location(module, next((folder / "lib").iterdir()))
    built = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(built)
    return built


def from_four_threads(call):
    with ThreadPoolExecutor(4) as pool:
        return list(pool.map(lambda _: call(), range(16)))


def test_the_c_extension(tmp_path):
    scorer = build("c_extension", "c_scorer", tmp_path, "-Wall -Werror")
    fitted = AdaBoostClassifier(n_estimators=30).fit(X, Y)
    rows = np.asfortranarray(X, np.float32)
    expected, handles = (
        fitted.predict_proba(rows),
        [scorer.open(fitted), scorer.train(X, Y * 1.0, 30)],
    )
    del fitted
    gc.collect()

    def score():
        out = np.empty((len(handles), *expected.shape))
        for handle, part in zip(handles, out, strict=True):
            scorer.probabilities(handle, rows, part)
        return out

    assert_array_equal(from_four_threads(score), [[expected] * 2] * 16)
    with pytest.raises(ValueError, match="number of features"):
        scorer.probabilities(handles[0], X[:, :4], expected)
    with pytest.raises(ValueError, match="Expected a Model"):
        scorer.open("text")


def test_a_module_built_for_a_later_version_fails_to_import(tmp_path):
    header = Path(get_include(), "adaboost_c.h").read_text()
    (tmp_path / "adaboost_c.h").write_text(header.replace("API_VERSION 1", "API_VERSION 2"))
    if os.name == "nt":
        pytest.skip("MSVC doesn't read CFLAGS")
    with pytest.raises(ImportError, match=r"needs version 2 .* upgrade"):
        build("c_extension", "c_scorer", tmp_path, "-I.")


def test_the_cython_extension(tmp_path):
    pytest.importorskip("Cython")
    booster = build("cython_extension", "cython_booster", tmp_path)
    fitted = AdaBoostClassifier(n_estimators=10, max_depth=3).fit(X, Y)
    expected, scorer = fitted.predict_proba(X), booster.Scorer(fitted.model_)
    del fitted
    gc.collect()
    assert_array_equal(from_four_threads(lambda: scorer.probabilities(X)), [expected] * 16)
    with pytest.raises(ValueError, match="number of features"):
        scorer.probabilities(np.zeros((1, 6)))
    alphas = AdaBoostClassifier(n_estimators=20).fit(X, Y).estimator_weights_
    for ensemble in from_four_threads(lambda: booster.boost(X, Y, 20)):
        assert_allclose([alpha for _, alpha in ensemble], alphas, rtol=1e-9)


def test_the_numba_function():
    pytest.importorskip("numba")
    example = runpy.run_path(str(EXAMPLES / "numba_scoring.py"), run_name="__main__")
    fitted, rows = AdaBoostClassifier().fit(X, Y), np.tile(X[0], (400, 1))
    rows[:, 1] = X[:, 1]
    with example["handle_of"](fitted) as handle:
        curves = from_four_threads(lambda: example["what_if"](handle, X[0], 1, X[:, 1]))
    assert_array_equal(curves, [fitted.predict_proba(rows)[:, 1]] * 16)


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
@pytest.mark.parametrize("language", [["-xc", "-std=c99"], ["-xc++", "-std=c++11"]])
@pytest.mark.parametrize("before", ["", "#include <Python.h>\n"], ids=["alone", "after Python.h"])
def test_the_header_is_strict_c_and_cpp(compiler, language, before):
    command = [compiler, *language, "-fsyntax-only", "-isystem", sysconfig.get_path("include"), "-"]
    if not shutil.which(compiler) or subprocess.run(command, input=before.encode()).returncode:
        pytest.skip(f"needs {compiler} {language[1]}")
    strict = ["-Wall", "-Wextra", "-Werror", "-pedantic", "-I", get_include()]
    source = f"{before}#include <adaboost_c.h>\nint main(void) {{ return ADABOOST_OK; }}\n"
    result = subprocess.run(command + strict, input=source, text=True, capture_output=True)
    assert (result.returncode, result.stderr) == (0, "")
