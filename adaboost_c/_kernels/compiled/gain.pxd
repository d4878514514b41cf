from libc.math cimport fabs
from libc.stdint cimport int32_t

from .state cimport GINI, SQUARES

cdef struct Slopes:
    # The most by which a row's target is above the node's mean, and below it.
    double rise, fall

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
    double shares[2]  # of the first two planes in the weight
    Slopes *slopes  # per output, unless NULL

cdef struct Sweep:
    # Candidate splits. Plane p of the left side of split i is left[p * pitch + i]. Split
    # i + stride follows split i, and the rows between them are bin i.
    const Target *target
    double *left
    Py_ssize_t pitch, count, stride
    bint bounded
    # Unless NULL, each plane's true sums are up to this much more, and gains are lower bounds.
    # Only for SQUARES.
    const double *slack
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


cdef inline bint has_two_classes(const Target *t) noexcept nogil:
    return t.criterion == GINI and t.n_channels == 2


cdef inline bint could_gain(double weight, double excess, double left, double floor) noexcept nogil:
    return 2 * weight * excess * excess > floor * left * (weight - left)


cdef inline bint box_reaches(
    const Target *t, const double *lower, const double *upper, double bend, double floor
) noexcept nogil:
    """Whether a split of two classes, with sums from `lower` to `upper`, can reach the floor.

    This costs too much for every bin. The box's corners allow for all of one class coming first.
    Its `bend` is how far one class's share of the bin can really get ahead of the other's.
    """
    cdef double share_a = t.shares[0], share_b = t.shares[1], weight = t.weight
    cdef double start = lower[1] * share_a - lower[0] * share_b, below = lower[0] + lower[1]
    cdef double end = upper[1] * share_a - upper[0] * share_b, above = upper[0] + upper[1]
    cdef double rise = (upper[1] - lower[1]) * share_a, fall = (upper[0] - lower[0]) * share_b
    cdef double furthest = max(fabs(start), fabs(end)) + bend * min(rise, fall)
    cdef double b_first = lower[0] + upper[1], a_first = upper[0] + lower[1]
    return (floor <= 0) | (
        could_gain(weight, furthest, below, floor) | could_gain(weight, furthest, above, floor)
    ) & (
        could_gain(weight, start + rise, b_first, floor)
        | could_gain(weight, start - fall, a_first, floor)
        | could_gain(weight, start, below, floor)
        | could_gain(weight, end, above, floor)
    )
