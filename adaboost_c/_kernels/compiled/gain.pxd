from libc.stdint cimport int32_t

from .state cimport GINI, SQUARES

cdef struct Target:
    # A node to split. Its planes are the channels that it has, then a count of rows if needed.
    int node, criterion, n_channels, n_planes
    int32_t *channel  # of each plane
    int32_t *plane  # of each channel
    double *total  # per plane
    double weight, score, limit, min_rows, min_weight
    double tolerance  # between gains
    double least_side  # a lighter side is empty
    double least_gain

cdef struct Sweep:
    # Candidate splits. Plane p of the left side of split i is left[p * pitch + i]. Split
    # i + stride follows split i, and the rows between them are bin i.
    const Target *target
    double *left
    Py_ssize_t pitch, count, stride
    bint bounded
    double floor, best
    double *gain
    double *bound  # on the gain of any split within bin i, if bounded
    double *weight  # of the left side
    double *left_score
    double *right_score
    bint gain_reaches  # the floor, anywhere


cdef bint aim(
    Target *target, const double *stats, int n_channels, double n_rows, bint flat
) noexcept nogil
cdef void evaluate(Sweep *sweep) noexcept nogil
cdef double best_valid(Sweep *sweep) noexcept nogil


cdef inline double weight_of(const Target *t, const double *sums, Py_ssize_t pitch) noexcept nogil:
    cdef double weight = 0
    cdef int plane = 0
    while plane < t.n_channels:
        weight += sums[plane * pitch]
        plane += 3 if t.criterion == SQUARES else 1
    return weight


cdef inline double corner_gain(const Target *t, double a, double b) noexcept nogil:
    cdef double excess = (b * t.total[0] - a * t.total[1]) / t.weight
    return 2 * t.weight * excess * excess / (
        max(a + b, t.least_side) * max(t.weight - (a + b), t.least_side)
    )


cdef inline double tight_bound(const Sweep *s, Py_ssize_t i) noexcept nogil:
    """Bin i's bound; for two classes, its box's best corner, which costs too much for every bin."""
    cdef const double *a = s.left + i
    cdef const double *b = a + s.pitch
    if s.target.criterion != GINI or s.target.n_channels != 2:
        return s.bound[i]
    return max(
        max(s.gain[i], s.gain[i + s.stride]),
        max(corner_gain(s.target, a[s.stride], b[0]), corner_gain(s.target, a[0], b[s.stride])),
    )
