"""A regressor's passes over its rows, each of which would take NumPy several."""

from libc.math cimport fabs
from libc.stdint cimport int32_t
from libc.string cimport memset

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
    double alpha, worst, total


def measure(leaves, targets, weights, residuals, outputs, squares):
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


cdef inline double sum_of(
    const double *terms, const double *factors, Py_ssize_t count
) noexcept nogil:
    """In eight lanes, whatever the vectors' width. ``factors`` may be NULL."""
    cdef double sums[8]
    cdef Py_ssize_t i, lane
    memset(sums, 0, sizeof(sums))
    for i in range(count // 8):
        for lane in range(8):
            sums[lane] += terms[8 * i + lane] * (factors[8 * i + lane] if factors else 1)
    for i in range(count // 8 * 8, count):
        sums[0] += terms[i] * (factors[i] if factors else 1)
    for lane in range(1, 8):
        sums[0] += sums[lane]
    return sums[0]


def weigh(weights, losses):
    """Return the weighted sum of the losses."""
    cdef Py_ssize_t n_rows = len(weights)
    cdef const double *weight = <const double *>bytes_of(weights, 8 * n_rows, False)
    return sum_of(weight, <const double *>bytes_of(losses, 8 * n_rows, False), n_rows)


cdef inline void shrink_baseline "ada_shrink"(void *job) noexcept nogil:
    cdef Shrinking s = (<Shrinking *>job)[0]
    cdef Py_ssize_t row
    for row in range(s.n_rows):
        s.weights[row] *= exp_of(max(s.alpha * (s.losses[row] - s.worst), -200.0))
    (<Shrinking *>job).total = sum_of(s.weights, NULL, s.n_rows)


def shrink(weights, losses, double alpha, double worst):
    """Multiply weights by exp(alpha * (loss - worst)), at least exp(-200). Return their sum."""
    cdef Py_ssize_t n_rows = len(weights)
    cdef double *weight = <double *>bytes_of(weights, 8 * n_rows, True)
    cdef const double *loss = <const double *>bytes_of(losses, 8 * n_rows, False)
    cdef Shrinking job = Shrinking(weight, loss, n_rows, alpha, worst, 0)
    with nogil:
        shrink_at(vector_level(), &job)
    return job.total


def normalise(weights, targets, values, double total, double floor):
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
