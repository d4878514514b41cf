"""Leaves that vote for one class. On small data, NumPy's calls would cost more than the search."""

from cpython.buffer cimport PyBUF_C_CONTIGUOUS, PyBuffer_Release, PyObject_GetBuffer
from libc.stdint cimport int32_t

from .binning cimport address_of

from ..buffers import TOLERANCE

cdef double tolerance = TOLERANCE


cdef double *open_table(table, Py_ssize_t *n_rows, Py_ssize_t *n_columns) except NULL:
    """A memoryview would take longer than these functions do."""
    cdef Py_buffer view
    PyObject_GetBuffer(table, &view, PyBUF_C_CONTIGUOUS)
    cdef double *cells = <double *>view.buf
    n_rows[0], n_columns[0] = view.shape[0], view.shape[1]
    PyBuffer_Release(&view)
    return cells


cdef tuple right_and_wrong(
    const double *weights, const int32_t *votes, Py_ssize_t n_leaves, Py_ssize_t n_classes
):
    cdef double right = 0, wrong = 0
    cdef Py_ssize_t leaf, k
    for leaf in range(n_leaves):
        for k in range(n_classes):
            right += weights[k] if k == votes[leaf] else 0
            wrong += 0 if k == votes[leaf] else weights[k]
        weights += n_classes
    return right, wrong


def choose(stats, votes):
    """Fill in each leaf's heaviest class, or the first of those that only rounding sets apart.

    Return what ``weigh`` would.
    """
    cdef Py_ssize_t n_leaves, n_classes, leaf, k
    cdef const double *table = open_table(stats, &n_leaves, &n_classes)
    cdef const double *weights = table
    cdef int32_t *out = <int32_t *>address_of(votes)
    cdef double heaviest
    for leaf in range(n_leaves):
        heaviest = 0
        for k in range(n_classes):
            heaviest = max(heaviest, weights[k])
        out[leaf] = 0
        while weights[out[leaf]] < heaviest * (1 - tolerance):
            out[leaf] += 1
        weights += n_classes
    return right_and_wrong(table, out, n_leaves, n_classes)


def weigh(stats, votes):
    """The weight that the votes get right, and the weight that they get wrong."""
    cdef Py_ssize_t n_leaves, n_classes
    cdef const double *table = open_table(stats, &n_leaves, &n_classes)
    return right_and_wrong(table, <const int32_t *>address_of(votes), n_leaves, n_classes)


def spread(votes, double if_right, double if_wrong, out):
    """Fill out[leaf, class] according to whether the leaf votes for the class."""
    cdef Py_ssize_t n_leaves, n_classes, leaf, k
    cdef double *cells = open_table(out, &n_leaves, &n_classes)
    cdef const int32_t *vote = <const int32_t *>address_of(votes)
    for leaf in range(n_leaves):
        for k in range(n_classes):
            cells[leaf * n_classes + k] = if_right if k == vote[leaf] else if_wrong
