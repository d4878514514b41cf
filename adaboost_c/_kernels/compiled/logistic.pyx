"""Softmax over rows: LogitBoost's step, and the log loss that calibration minimises."""

from libc.stdint cimport int32_t, uint16_t, uint64_t

from .arrays cimport bytes_of
from .cpu cimport vector_level
from .elementary cimport exp_of, log_of
from .state cimport bits_of

cdef extern from *:
    """
    #include "cpu.h"
    ADA_WIDEN(ada_measure)
    """
    void measure_at "ada_measure_at"(int level, void *job) noexcept nogil

cdef enum:
    TILE = 256

cdef struct Job:
    const double *totals
    const int32_t *labels
    const double *weights
    Py_ssize_t count, width
    double scale, smoothing
    double sums[3]


cdef inline void measure_tile(Job *job, Py_ssize_t start, Py_ssize_t count) noexcept nogil:
    """Scores are taken relative to each row's greatest, and one score stands for (0, score)."""
    cdef const double *totals = job.totals + start * job.width
    cdef Py_ssize_t width = job.width, i, k
    cdef double scale = job.scale, gap, odds, weight, loss = 0, slope = 0, curvature = 0
    cdef double off = job.smoothing / max(width - 1, 1), on = 1 - job.smoothing - off
    cdef double top[TILE]
    cdef double aim[TILE]
    cdef double norm[TILE]
    cdef double first[TILE]
    cdef double second[TILE]
    if width == 1:
        for i in range(count):
            top[i] = max(totals[i], 0.0)
            aim[i] = (on * job.labels[start + i] + off) * totals[i] - top[i]
        for i in range(count):
            gap = totals[i] - 2 * top[i]
            odds = exp_of(scale * gap)
            norm[i], first[i], second[i] = 1 + odds, odds * gap, odds * gap * gap
    else:
        for i in range(count):
            top[i] = totals[i * width]
            norm[i] = first[i] = second[i] = 0
        for k in range(1, width):
            for i in range(count):
                top[i] = max(top[i], totals[i * width + k])
        for i in range(count):
            aim[i] = on * (totals[i * width + job.labels[start + i]] - top[i])
        for k in range(width):
            for i in range(count):
                gap = totals[i * width + k] - top[i]
                odds = exp_of(scale * gap)
                aim[i] += off * gap
                norm[i] += odds
                first[i] += odds * gap
                second[i] += odds * gap * gap
    for i in range(count):
        first[i] /= norm[i]
        second[i] = second[i] / norm[i] - first[i] * first[i]
        first[i] -= aim[i]
        norm[i] = log_of(norm[i]) - scale * aim[i]
    for i in range(count):
        weight = 1 if job.weights == NULL else job.weights[start + i]
        loss += weight * norm[i]
        slope += weight * first[i]
        curvature += weight * second[i]
    job.sums[0] += loss
    job.sums[1] += slope
    job.sums[2] += curvature


cdef inline void measure "ada_measure"(void *job) noexcept nogil:
    cdef Py_ssize_t start = 0, count = (<Job *>job).count
    while start < count:
        measure_tile(<Job *>job, start, min(<Py_ssize_t>TILE, count - start))
        start += TILE


def log_loss(totals, labels, weights, double scale, double smoothing):
    """The summed loss of softmax(scale * totals), and its two derivatives in the scale.

    The true class is given 1 - smoothing, and the others share the rest.
    """
    cdef Job job
    job.count, job.width = totals.shape
    job.totals = <const double *>bytes_of(totals, 8 * job.count * job.width, False)
    job.labels, job.weights = <const int32_t *>bytes_of(labels, 4 * job.count, False), NULL
    if weights is not None:
        job.weights = <const double *>bytes_of(weights, 8 * job.count, False)
    job.scale, job.smoothing = scale, smoothing
    job.sums[0] = job.sums[1] = job.sums[2] = 0
    with nogil:
        measure_at(vector_level(), &job)
    return job.sums[0], job.sums[1], job.sums[2]


cdef inline void advance_pair(
    double *p, const double *factors, Py_ssize_t label, double weight, double *out
) noexcept nogil:
    cdef double first = p[0] * factors[0], second = p[1] * factors[1], unit = 1 / (first + second)
    first, second = max(first * unit, 1e-40), max(second * unit, 1e-40)
    p[0], p[1] = first, second
    out[0], out[1] = weight * first * second, weight * (first if label else second)


cdef inline void advance_row(
    double *p, const double *factors, Py_ssize_t n_classes, Py_ssize_t label, double weight,
    double *out,
) noexcept nogil:
    cdef double true = p[label] * factors[label], others = 0, more = 0, share, unit
    cdef Py_ssize_t k
    for k in range(label):
        others += p[k] * factors[k]
    for k in range(label + 1, n_classes):
        more += p[k] * factors[k]
    unit = 1 / (others + more + true)
    true, others = max(true * unit, 1e-40), max((others + more) * unit, 1e-40)
    for k in range(n_classes):
        p[k] = share = max(p[k] * factors[k] * unit, 1e-40)
        out[2 * k], out[2 * k + 1] = weight * share * max(1 - share, true), weight * share
    # Where the true class's p is near 1, as it should be, 1 - p has no digits left.
    out[2 * label], out[2 * label + 1] = weight * true * others, weight * others


cdef inline double sum_logs(double *p, const double *weights, Py_ssize_t count) noexcept nogil:
    """Under equal weights, four probabilities share a logarithm. None is below 1e-40."""
    cdef uint64_t differ = 0
    cdef double total = 0
    cdef Py_ssize_t i
    for i in range(count):
        differ |= bits_of(weights[i]) ^ bits_of(weights[0])
    if count == TILE and not differ:
        count //= 4
        for i in range(count):
            p[i] *= p[count + i] * p[2 * count + i] * p[3 * count + i]
    for i in range(count):
        p[i] = log_of(p[i]) * weights[i]
    for i in range(count):
        total += p[i]
    return total


def advance(shares, leaves, labels, weights, values, growth):
    """Multiply each row's class probabilities by its leaf's growth, and normalise them.

    ``values`` gets w p (1 - p) and w |y - p| for each of the last classes that it has room for.
    Return the weighted sum of -log p over the true classes.
    """
    cdef Py_ssize_t n_rows = len(shares), n_classes = shares.shape[1], width = values.shape[1]
    cdef double *p = <double *>bytes_of(shares, 8 * n_rows * n_classes, True)
    cdef const int32_t *leaf = <const int32_t *>bytes_of(leaves, 4 * n_rows, False)
    cdef const double *factors = <double *>bytes_of(growth, 8 * len(growth) * n_classes, False)
    cdef const uint16_t *label = <const uint16_t *>bytes_of(labels, 2 * n_rows, False)
    cdef const double *weight = <const double *>bytes_of(weights, 8 * n_rows, False)
    cdef double *out = <double *>bytes_of(values, 8 * n_rows * width, True)
    cdef Py_ssize_t start = 0, size, i
    cdef double true[TILE]
    cdef double loss = 0
    with nogil:
        while start < n_rows:
            size = min(n_rows - start, <Py_ssize_t>TILE)
            for i in range(start, start + size):
                if width == 2:
                    advance_pair(p, factors + leaf[i] * n_classes, label[i], weight[i], out)
                else:
                    advance_row(
                        p, factors + leaf[i] * n_classes, n_classes, label[i], weight[i], out
                    )
                true[i - start], p, out = p[label[i]], p + n_classes, out + width
            loss -= sum_logs(true, weight + start, size)
            start += size
    return loss
