"""Score rows inside a numba function, without the GIL, through adaboost_c's C API.

Run it with `python examples/numba_scoring.py`; it needs numba.
"""

import ctypes
from contextlib import contextmanager
from ctypes import c_int, c_ssize_t, c_void_p

import numba
import numpy as np
from numba.extending import get_cython_function_address

from adaboost_c import AdaBoostClassifier

PROBABILITY = 2  # ADABOOST_PROBABILITY


def c_function(name, *signature):
    return ctypes.CFUNCTYPE(*signature)(get_cython_function_address("adaboost_c.capi", name))


model_from_object = c_function("model_from_object", c_int, ctypes.py_object, c_void_p, c_void_p)
model_free = c_function("model_free", None, c_void_p)
score_row = c_function(
    "score_row", c_int, c_void_p, c_int, c_void_p, c_ssize_t, c_void_p, c_ssize_t
)


@contextmanager
def handle_of(model):
    """The address of a handle, which numba can pass on as an integer."""
    handle, error = c_void_p(), ctypes.create_string_buffer(512)
    if model_from_object(model, ctypes.byref(handle), error):
        raise ValueError(error.value.decode())
    try:
        yield handle.value
    finally:
        model_free(handle)


@numba.njit(nogil=True)
def what_if(handle, row, feature, values):
    """The second class's probability as one feature of a row takes each of ``values``."""
    row, out, curve = row.astype(np.float64), np.empty(2), np.empty(len(values))
    for i, value in enumerate(values):
        row[feature] = value
        if score_row(handle, PROBABILITY, row.ctypes.data, len(row), out.ctypes.data, len(out)):
            raise ValueError("The row doesn't fit the model, or the model has over two classes.")
        curve[i] = out[1]
    return curve


if __name__ == "__main__":
    X = np.random.default_rng(0).normal(size=(1000, 5))
    classifier = AdaBoostClassifier(n_estimators=100).fit(X, X[:, 0] + X[:, 1] > 0)
    with handle_of(classifier) as handle:
        print(what_if(handle, X[0], 0, np.linspace(-2, 2, 9)).round(3))
