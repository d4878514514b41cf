# cython: language_level=3, boundscheck=False, wraparound=False, freethreading_compatible=True
"""A Cython extension on adaboost_c's C API: a scorer, and a boosting loop of its own."""

import numpy as np

from cpython.object cimport PyObject
from libc.math cimport log
from libc.stdint cimport int32_t

from adaboost_c cimport capi


cdef check(capi.adaboost_status status):
    if status != capi.ADABOOST_OK:
        raise ValueError(capi.status_message(status).decode())


cdef class Scorer:
    """Scores with a Model or a fitted estimator, which it doesn't need to keep."""

    cdef capi.adaboost_model *model
    cdef capi.adaboost_shape shape

    def __cinit__(self, source):
        cdef capi.adaboost_error error
        if capi.model_from_object(<PyObject *> source, &self.model, &error) != capi.ADABOOST_OK:
            raise ValueError(error.message.decode())
        check(capi.model_shape(self.model, &self.shape))

    def __dealloc__(self):
        capi.model_free(self.model)

    def probabilities(self, const double[:, ::1] X):
        """Score row by row without the GIL, as a loop that makes its own rows would."""
        cdef double[:, ::1] out = np.empty((X.shape[0], self.shape.n_classes))
        cdef capi.adaboost_status status = capi.ADABOOST_OK
        cdef Py_ssize_t i
        with nogil:
            for i in range(X.shape[0]):
                status = capi.score_row(
                    self.model, capi.ADABOOST_PROBABILITY, &X[i, 0], X.shape[1], &out[i, 0],
                    out.shape[1],
                )
                if status != capi.ADABOOST_OK:
                    break
        check(status)
        return out.base


def boost(const double[:, :] X, const int32_t[::1] labels, int rounds):
    """Discrete AdaBoost for labels 0 and 1. Return each round's stump and its alpha."""
    if labels.shape[0] != X.shape[0]:
        raise ValueError("Each row needs one label.")
    cdef double[::1] weights = np.ones(X.shape[0])
    cdef capi.adaboost_matrix matrix = capi.adaboost_matrix(
        &X[0, 0], capi.ADABOOST_DOUBLE, X.shape[0], X.shape[1], X.strides[0], X.strides[1]
    )
    cdef capi.adaboost_stump stump
    cdef capi.adaboost_status status
    cdef Py_ssize_t i
    cdef double x
    ensemble = []
    for _ in range(rounds):
        with nogil:
            status = capi.best_stump(
                &matrix, &labels[0], 2, &weights[0], capi.ADABOOST_GINI, &stump
            )
        check(status)
        if stump.feature < 0 or not 0 < stump.error < 0.5:
            break
        ensemble.append((stump, log((1 - stump.error) / stump.error)))
        for i in range(X.shape[0]):
            x = X[i, stump.feature]
            left = x <= stump.threshold or (x != x and stump.missing_left)
            wrong = labels[i] != (stump.left_class if left else stump.right_class)
            weights[i] /= 2 * (stump.error if wrong else 1 - stump.error)
    return ensemble
