# The gains and bounds of criteria that sum over outputs, as gain.pyx compiles them.

from libc.math cimport fabs, sqrt
from libc.string cimport memset

from .gain cimport Sweep
from .state cimport SIGN_ROOTS, SIGN_SQUARES, SQUARES


cdef inline double clipped(double value, double u, double v, double limit) noexcept nogil:
    """What a leaf of weight u and sum v gains by this value."""
    value = min(max(value, -limit), limit)
    return value * (2 * v - value * u)


cdef inline double output_score(
    int criterion, double u, double v, double least, double limit
) noexcept nogil:
    """(u, v) are the weights of the two signs or, for SQUARES, the weight and the sum."""
    if criterion == SIGN_SQUARES:
        return (v - u) * (v - u) / max(u + v, least)
    if criterion == SIGN_ROOTS:
        return -2 * sqrt(max((u + limit * (u + v)) * (v + limit * (u + v)), 0.0))
    return clipped(v / max(u, least), u, v, limit)


cdef inline double both_roots(
    double u, double v, double total_u, double total_v, double pad
) noexcept nogil:
    return (
        output_score(SIGN_ROOTS, u, v, 0, pad)
        + output_score(SIGN_ROOTS, total_u - u, total_v - v, 0, pad)
    )


cdef inline void add_sign_squares(Sweep *s, int output) noexcept nogil:
    """This gain is twice that of two classes, and has the same bound."""
    cdef const double *u = s.left + 2 * output * s.pitch
    cdef const double *v = u + s.pitch
    cdef double *gain = s.gain
    cdef double *bound = s.bound
    cdef double *side = s.weight
    cdef double *factor = s.left_score
    cdef double total_u = s.target.total[2 * output], total_v = s.target.total[2 * output + 1]
    cdef double least = s.target.least_side, total = max(total_u + total_v, least)
    cdef double share_u = total_u / total, share_v = total_v / total
    cdef double most = 8 * max(share_u, share_v)
    cdef double base = (total_v - total_u) * (share_v - share_u) + 8 * least  # for lighter sides
    cdef double left, right, lower, upper, scale, excess
    cdef Py_ssize_t i, stride = s.stride, count = s.count
    for i in range(count):
        left, right = max(u[i] + v[i], least), max((total_u - u[i]) + (total_v - v[i]), least)
        lower, upper, scale = v[i] - u[i], (total_v - v[i]) - (total_u - u[i]), 1 / (left * right)
        gain[i] += (lower * lower * right + upper * upper * left) * scale
        side[i], factor[i] = side[i] + (u[i] + v[i]), scale
    for i in range(count - stride if s.bounded else 0):
        excess = max(
            v[i + stride] * share_u - u[i] * share_v, u[i + stride] * share_v - v[i] * share_u
        )
        scale = 4 * total * max(factor[i], factor[i + stride])
        bound[i] += base + excess * min(excess * scale, most)


cdef inline void add_sign_roots(Sweep *s, int output) noexcept nogil:
    """The bound is the box's best corner. Two of those are edges."""
    cdef const double *u = s.left + 2 * output * s.pitch
    cdef const double *v = u + s.pitch
    cdef double *gain = s.gain
    cdef double *bound = s.bound
    cdef double *side = s.weight
    cdef double *edge = s.left_score
    cdef double total_u = s.target.total[2 * output], total_v = s.target.total[2 * output + 1]
    cdef double pad = s.target.limit
    cdef Py_ssize_t i, stride = s.stride, count = s.count
    for i in range(count):
        edge[i] = both_roots(u[i], v[i], total_u, total_v, pad)
    for i in range(count):
        gain[i], side[i] = gain[i] + edge[i], side[i] + (u[i] + v[i])
    for i in range(count - stride if s.bounded else 0):
        bound[i] += max(
            max(edge[i], both_roots(u[i], v[i + stride], total_u, total_v, pad)),
            max(edge[i + stride], both_roots(u[i + stride], v[i], total_u, total_v, pad)),
        )


cdef inline void bound_squares(Sweep *s, int output, double slack_u, double slack_v) noexcept nogil:
    """Take the box's greatest e and least denominator. Clipped, the gain is at most 4 limit e.

    With slopes, e also stays in the parallelogram that they draw between the bin's edges. And as
    e is at most a slope times the lighter side, the gain is at most twice the slope times e.
    """
    cdef const double *u = s.left + 3 * output * s.pitch
    cdef const double *minus = u + s.pitch
    cdef const double *plus = minus + s.pitch
    cdef const double *total = s.target.total + 3 * output
    cdef const double *factor = s.left_score
    cdef double *bound = s.bound
    cdef double total_u = total[0], total_v = total[2] - total[1], most = 4 * s.target.limit
    cdef double mean = total_v / max(total_u, 1e-150), slack = slack_v + fabs(mean) * slack_u
    cdef double left, right, low, high, start, end, excess, scale, early = 0, late = 0, peak = 0
    cdef bint is_sloped = s.target.slopes != NULL and s.slack == NULL
    cdef Py_ssize_t i, stride = s.stride
    if is_sloped:
        high, low = s.target.slopes[output].rise, s.target.slopes[output].fall
        early, late = low / (high + low), high / (high + low)
        peak, most = high * early, min(most, 2 * max(high, low))
    for i in range(s.count - stride):
        left, right = mean * u[i], mean * u[i + stride]
        low = plus[i] - minus[i + stride] - max(left, right)
        high = plus[i + stride] - minus[i] - min(left, right)
        if is_sloped:
            start, end = plus[i] - minus[i] - left, plus[i + stride] - minus[i + stride] - right
            high = min(high, early * start + late * end + peak * (u[i + stride] - u[i]))
            low = max(low, late * start + early * end - peak * (u[i + stride] - u[i]))
        excess, scale = max(high, -low) + slack, total_u * max(factor[i], factor[i + stride])
        bound[i] += mean * total_v + excess * min(excess * scale, most)


cdef inline void add_squares(Sweep *s, int output) noexcept nogil:
    """Unclipped, the gain is U e^2 / (u (U - u)), for a left sum that exceeds the mean's by e."""
    cdef const double *u = s.left + 3 * output * s.pitch
    cdef const double *minus = u + s.pitch
    cdef const double *plus = minus + s.pitch
    cdef const double *total = s.target.total + 3 * output
    cdef double *gain = s.gain
    cdef double *side = s.weight
    cdef double *factor = s.left_score
    cdef double least = s.target.least_side, limit = s.target.limit, slack_u = 0, slack_v = 0
    cdef double total_u = total[0], total_v = total[2] - total[1], left, right, low, high, scale
    cdef Py_ssize_t i, count = s.count
    for i in range(count if s.slack == NULL else 0):
        left, right, low = max(u[i], least), max(total_u - u[i], least), plus[i] - minus[i]
        scale, high = 1 / (left * right), total_v - low
        gain[i] += (
            clipped(low * (right * scale), u[i], low, limit)
            + clipped(high * (left * scale), total_u - u[i], high, limit)
        )
        factor[i] = scale if min(left, right) > least else 1e300
    if s.slack != NULL:
        slack_u = s.slack[3 * output]
        slack_v = max(s.slack[3 * output + 1], s.slack[3 * output + 2])
    for i in range(0 if s.slack == NULL else count):
        low = max(fabs(plus[i] - minus[i]) - slack_v, 0.0)
        high = max(fabs(total_v - (plus[i] - minus[i])) - slack_v, 0.0)
        gain[i] += output_score(SQUARES, u[i] + slack_u, low, least, limit)
        gain[i] += output_score(SQUARES, total_u - u[i], high, least, limit)
        left, right = max(u[i], least), max(total_u - u[i] - slack_u, least)
        factor[i] = 1 / (left * right) if min(left, right) > least else 1e300
    for i in range(count):
        side[i] += u[i]
    if s.bounded:
        bound_squares(s, output, slack_u, slack_v)


cdef inline void outputs(Sweep *s, int criterion) noexcept nogil:
    """Criteria that sum over outputs. So do their bounds."""
    cdef double *gain = s.gain
    cdef double *bound = s.bound
    cdef double score = s.target.score
    cdef Py_ssize_t i, count = s.count
    cdef int output
    for i in range(count):
        gain[i] = bound[i] = -score
    memset(s.weight, 0, count * sizeof(double))
    for output in range(s.target.n_channels // (3 if criterion == SQUARES else 2)):
        if criterion == SIGN_SQUARES:
            add_sign_squares(s, output)
        elif criterion == SIGN_ROOTS:
            add_sign_roots(s, output)
        else:
            add_squares(s, output)
