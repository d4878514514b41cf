"""Thresholds that send float64 values the way scikit-learn's float32 trees do."""

from libc.math cimport INFINITY, nextafter, nextafterf

from .arrays cimport bytes_of
from .state cimport Node

import numpy as np


cdef inline double boundary(double cut) noexcept nogil:
    cdef float nearest = <float>cut
    cdef float below = nextafterf(nearest, -INFINITY) if nearest > cut else nearest
    cdef double halfway = <double>below / 2 + <double>nextafterf(below, INFINITY) / 2
    return halfway if <float>halfway <= cut else nextafter(halfway, -INFINITY)


cdef inline double between(double lower, double upper) noexcept nogil:
    cdef double threshold = boundary((<double><float>lower + <double><float>upper) / 2)
    if not lower <= threshold < upper:
        threshold = lower / 2 + upper / 2
    if not lower <= threshold < upper:
        threshold = lower if upper == upper else INFINITY
    return threshold


def float32_boundary(cuts):
    """Return the greatest float64 ``x`` for which ``float32(x) <= cut``."""
    out = np.array(cuts, np.float64, order="C")
    cdef Py_ssize_t count = out.size, i
    cdef double *values = <double *>bytes_of(out, 8 * count, True)
    with nogil:
        for i in range(count):
            values[i] = boundary(values[i])
    return out


def place(nodes):
    """Give each split a threshold with ``lower <= threshold < upper``; infinity if upper is NaN.

    scikit-learn's cut comes first, so that a test value which lies on it goes the same way.
    """
    cdef Py_ssize_t count = len(nodes), i
    cdef Node *node = <Node *>bytes_of(nodes, count * sizeof(Node), True)
    with nogil:
        for i in range(count):
            if node[i].left:
                node[i].threshold = between(node[i].lower, node[i].upper)
