# How steeply a node's rows can move a side's excess over the mean, for SQUARES.
#
# A bin's box lets all its sum arrive before any of its weight. That is far too loose where the
# node's targets are all near some value other than 0, as in most deep nodes.

from libc.math cimport fabs
from libc.stdint cimport int32_t

from .gain cimport Slopes, Target
from .state cimport Rows, channels_of, first_run, members_of


cdef inline bint is_lopsided(const Target *t, int output) noexcept nogil:
    cdef double minus = t.total[3 * output + 1], plus = t.total[3 * output + 2]
    return fabs(plus - minus) > 0.8 * (plus + minus)


cdef inline bint wants_slopes(const Target *t) noexcept nogil:
    cdef int output
    for output in range(t.n_channels // 3):
        if is_lopsided(t, output):
            return True
    return False


cdef inline void widen_range(
    const double *values, Py_ssize_t width, const int32_t *members, Py_ssize_t count, double sign,
    Slopes *slopes,
) noexcept nogil:
    cdef double least = 1e150, most = 0, size
    cdef Py_ssize_t row
    for row in members[:count]:
        size = values[row * width + 1] / max(values[row * width], 1e-300)
        least, most = min(least, size), max(most, size)
    most = min(most, 1e150)
    slopes.rise = max(slopes.rise, max(sign * least, sign * most))
    slopes.fall = max(slopes.fall, max(-sign * least, -sign * most))


cdef inline void measure_slopes(const Rows *rows, const Target *t) noexcept nogil:
    cdef const int32_t *members = members_of(rows, t.node)
    cdef Py_ssize_t rest = rows.nodes[t.node].n_rows, count
    cdef int n_outputs = t.n_channels // 3, output, stripe
    cdef const double *total
    cdef double mean, sign
    for output in range(n_outputs):
        t.slopes[output] = Slopes(-1e150, -1e150)
    while rest:
        count = first_run(rows, members, rest, &stripe)
        for output in range(n_outputs):
            sign = 1 if channels_of(rows, members[0])[2 * output + 1] % 3 == 2 else -1
            widen_range(
                rows.values + 2 * output, rows.width, members, count, sign, t.slopes + output
            )
        members, rest = members + count, rest - count
    for output in range(n_outputs):
        total = t.total + 3 * output
        mean = (total[2] - total[1]) / max(total[0], 1e-150)
        t.slopes[output].rise = max(t.slopes[output].rise - mean, 0.0) + 1e-15 * fabs(mean) + 1e-150
        t.slopes[output].fall = max(t.slopes[output].fall + mean, 0.0) + 1e-15 * fabs(mean) + 1e-150
