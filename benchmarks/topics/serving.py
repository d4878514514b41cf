"""What a service does: load a model, then score one row at a time, from Python or from C."""

import ctypes
import io
import os
import pickle
import shlex
import shutil
import subprocess
import sysconfig
import tempfile
from functools import cache, partial
from pathlib import Path

import numpy as np

from .. import learners
from ..datasets import made
from ..harness import PYTHON, Row, Skip, benchmark, seconds

quick = partial(seconds, budget=0.4)

ROW_LOOPS = """
#include <Python.h>
#include <adaboost_c.h>

static const adaboost_api *api;
static adaboost_model *model;

int choose(PyObject *fitted) {
    return adaboost_import(ADABOOST_API_VERSION, &api) ||
           api->model_from_object(fitted, &model, NULL);
}

int ours(int output, const double *rows, int n) {
    double out[2];
    int i, status = 0;
    for (i = 0; i < n; i++) status |= api->score_row(model, output, rows + 50 * i, 50, out, 2);
    return status;
}

typedef int (*lightgbm_row)(void *, const void *, int64_t *, double *);

int theirs(lightgbm_row predict, void *config, const double *rows, int n) {
    double out[2];
    int64_t length;
    int i, status = 0;
    for (i = 0; i < n; i++) status |= predict(config, rows + 50 * i, &length, out);
    return status;
}
"""


@cache
def stumps(make):
    task = made(10_000, 50)
    return make(task, 100, 1).fit(task.X, task.y)


@benchmark("import adaboost_c")
def importing():
    def once(module, bytecode):
        script = f"from time import perf_counter as c; t = c(); import {module}; print(c() - t)"
        cached = {"PYTHONDONTWRITEBYTECODE": "", "PYTHONPYCACHEPREFIX": bytecode}
        return float(subprocess.check_output([*PYTHON, "-c", script], env=os.environ | cached))

    # pip compiles a package to bytecode; this gives an editable install the same.
    with tempfile.TemporaryDirectory() as folder:
        times = [(once("adaboost_c", folder), once("numpy", folder)) for _ in range(12)]
    yield Row("import numpy", *np.min(times, axis=0), limit=1.4)


@benchmark("predict_one on a 1-D array, 100 stumps")
def one_row():
    task = made(10_000, 50)
    rows = task.X_test[:1]
    ours = quick(partial(stumps(learners.ours).model_.predict_one, rows[0]))
    booster = stumps(learners.lightgbm).booster_
    yield Row("LightGBM", ours, quick(partial(booster.predict, rows, num_threads=1)), target=30)
    opencv = learners.OpenCV(100).fit(task.X[:2_000], task.y[:2_000]).boost
    yield Row("OpenCV", ours, quick(partial(opencv.predict, rows)), target=2)


@benchmark("Estimator's predict on a one-row array, 100 stumps")
def estimator_row():
    task = made(10_000, 50)
    theirs = learners.scikit_learn(task, 100, 1).fit(task.X[:1_000], task.y[:1_000])
    times = (quick(partial(e.predict, task.X_test[:1])) for e in (stumps(learners.ours), theirs))
    yield Row("scikit-learn", *times, target=2_000)


@benchmark("Load 1,000 trees of depth 3")
def loading():
    from adaboost_c import from_sklearn, load

    task = made(10_000, 50)
    theirs = learners.scikit_learn(task, 1_000, 3, max_features=5).fit(task.X[:500], task.y[:500])
    file, pickled = io.BytesIO(), pickle.dumps(theirs)
    from_sklearn(theirs).save(file)
    data, unpickle = file.getvalue(), quick(partial(pickle.loads, pickled))
    peer = "unpickling scikit-learn"
    yield Row(peer, quick(lambda: load(io.BytesIO(data))), unpickle, target=10)
    first = quick(lambda: load(io.BytesIO(data)).predict_one(task.X[0]))
    yield Row(peer, first, unpickle, detail="with our first prediction")


def compile_row_loops():
    from adaboost_c import get_include

    if not shutil.which("cc"):
        raise Skip("needs a C compiler")
    with tempfile.TemporaryDirectory() as folder:
        library = Path(folder, "rows.so")
        linker = shlex.split(sysconfig.get_config_var("LDSHARED"))
        includes = ["-I", get_include(), "-I", sysconfig.get_path("include")]
        command = [*linker, "-O2", "-fPIC", *includes, "-o", library, "-xc", "-"]
        subprocess.run(command, input=ROW_LOOPS, text=True, check=True)
        return ctypes.PyDLL(library)


@benchmark("A row through the C API, 100 stumps on 50 features")
def c_row():
    from lightgbm.basic import _LIB

    loops, rows = compile_row_loops(), made(10_000, 50).X_test[:500].astype(np.float64)
    config = ctypes.c_void_p()
    if loops.choose(ctypes.py_object(stumps(learners.ours))):
        raise RuntimeError("The model has no handle.")

    def per_row(call):
        if call(rows.ctypes, len(rows)):
            raise RuntimeError("A C call failed.")
        return quick(partial(call, rows.ctypes, len(rows))) / len(rows)

    booster = stumps(learners.lightgbm).booster_._handle
    # LightGBM's kinds of output are 0 for a probability and 1 for a score; its float64 is 1.
    for detail, output, kind in (("score", 1, 1), ("probability", 2, 0), ("label", 3, 1)):
        _LIB.LGBM_BoosterPredictForMatSingleRowFastInit(
            booster, kind, 0, -1, 1, 50, b"num_threads=1", ctypes.byref(config)
        )
        theirs = per_row(partial(loops.theirs, _LIB.LGBM_BoosterPredictForMatSingleRowFast, config))
        _LIB.LGBM_FastConfigFree(config)
        ours = per_row(partial(loops.ours, output))
        yield Row("LightGBM's fast C call", ours, theirs, target=10, detail=detail)
        yield Row("a budget of 150 ns", ours, 150e-9, target=1, detail=detail)
