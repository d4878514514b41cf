"""A regressor's passes over its rows, each of which would take NumPy several."""

from libc.math cimport fabs
from libc.stdint cimport int32_t

from .arrays cimport bytes_of
from .cpu cimport vector_level
from .elementary cimport exp_of

cdef extern from *:
    """
    #include "cpu.h"
    ADA_WIDEN(ada_shrink)
    """
    void shrink_at "ada_shrink_at"(int level, void *job) noexcept nogil

cdef struct Shrinking:
    double *weights
    const double *losses
    Py_ssize_t n_rows
    double alpha, worst


def measure(outputs, leaves, targets, weights, residuals, squares):
    """Fill in the residuals' sizes, and add their weighted squares by leaf. Return the largest."""
    cdef Py_ssize_t n_rows = len(leaves), row
    cdef const double *output = <const double *>bytes_of(outputs, 8 * len(squares), False)
    cdef const int32_t *leaf = <const int32_t *>bytes_of(leaves, 4 * n_rows, False)
    cdef const double *target = <const double *>bytes_of(targets, 8 * n_rows, False)
    cdef const double *weight = <const double *>bytes_of(weights, 8 * n_rows, False)
    cdef double *residual = <double *>bytes_of(residuals, 8 * n_rows, True)
    cdef double *square = <double *>bytes_of(squares, 8 * len(squares), True)
    cdef double largest = 0, size
    with nogil:
        for row in range(n_rows):
            residual[row] = size = fabs(output[leaf[row]] - target[row])
            largest = max(largest, size)
            square[leaf[row]] += weight[row] * (size * size)
    return largest


cdef inline void shrink_baseline "ada_shrink"(void *job) noexcept nogil:
    cdef Shrinking s = (<Shrinking *>job)[0]
    cdef Py_ssize_t row
    for row in range(s.n_rows):
        s.weights[row] *= exp_of(max(s.alpha * (s.losses[row] - s.worst), -200.0))


def shrink(weights, losses, double alpha, double worst):
    """Multiply the weights by exp(alpha * (loss - worst)), but by no less than exp(-200)."""
    cdef Py_ssize_t n_rows = len(weights)
    cdef double *weight = <double *>bytes_of(weights, 8 * n_rows, True)
    cdef const double *loss = <const double *>bytes_of(losses, 8 * n_rows, False)
    cdef Shrinking job = Shrinking(weight, loss, n_rows, alpha, worst)
    with nogil:
        shrink_at(vector_level(), &job)


def normalise(weights, targets, double total, double floor, values):
    """Divide the weights, and raise them to the floor. ``values`` gets w and w |target|."""
    cdef Py_ssize_t n_rows = len(weights), row
    cdef double *weight = <double *>bytes_of(weights, 8 * n_rows, True)
    cdef const double *target = <const double *>bytes_of(targets, 8 * n_rows, False)
    cdef double *value = <double *>bytes_of(values, 16 * n_rows, True)
    cdef double share
    with nogil:
        for row in range(n_rows):
            weight[row] = share = max(weight[row] / total, floor)
            value[2 * row], value[2 * row + 1] = share, share * fabs(target[row])
