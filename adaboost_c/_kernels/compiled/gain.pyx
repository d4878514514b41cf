"""Every criterion's gain for a row of candidate splits, and its bound between two of them.

Each criterion scores a side by a convex function of the side's sums. The splits inside a bin
stay within the box that the bin's sums span, so a bound on that box is a bound on them.
docs/architecture.md derives the bounds. Inner loops run along the splits, to be vectorised.
"""

from libc.math cimport INFINITY
from libc.stdint cimport int64_t
from libc.string cimport memcpy

from .cpu cimport vector_level
from .elementary cimport log_of
from .outputs cimport output_score, outputs
from .state cimport ENTROPY, ERROR, GINI, SIGN_ROOTS, SQUARES, bits_of, from_bits

from ..buffers import MIXED, ROOT_SMOOTHING, SLOPES, TOLERANCE, USEFUL

cdef extern from *:
    """
    #include "cpu.h"
    ADA_WIDEN(ada_evaluate)
    ADA_WIDEN(ada_find_best)
    """
    void evaluate_at "ada_evaluate_at"(int level, void *sweep) noexcept nogil
    void find_best_at "ada_find_best_at"(int level, void *sweep) noexcept nogil

cdef enum:
    TILE = 192

cdef double tolerance = TOLERANCE, useful = USEFUL, mixed = MIXED
cdef double root_smoothing = ROOT_SMOOTHING
cdef double root_slope = SLOPES[SIGN_ROOTS], entropy_slope = SLOPES[ENTROPY]


cdef inline double class_term(int criterion, double so_far, double w, double unit) noexcept nogil:
    if criterion == GINI:
        return so_far + w * w
    if criterion == ENTROPY:
        return so_far + w * log_of(max(w * unit, 1e-100))
    return max(so_far, w)


cdef inline double class_score(
    int criterion, double terms, double weight, double least, double unit
) noexcept nogil:
    if criterion == GINI:
        return terms / max(weight, least)
    if criterion == ENTROPY:
        return terms - weight * log_of(max(weight * unit, 1e-100))
    return terms


cdef inline void two_classes(Sweep *s) noexcept nogil:
    """The gain is 2 W e^2 / (l (W - l)), for a left side of weight l with an excess e of one class.

    The bound takes the box's greatest e, and its least denominator, which is at an edge. Where
    that nears 0, it helps that e is at most the greater class's share of either side's weight.
    """
    cdef const double *a = s.left
    cdef const double *b = s.left + s.pitch
    cdef double *gain = s.gain
    cdef double *bound = s.bound
    cdef double *side = s.weight
    cdef double *factor = s.left_score
    cdef double weight = s.target.weight, least = s.target.least_side * weight, excess, left, scale
    cdef double share_a = s.target.shares[0], share_b = s.target.shares[1]
    cdef double most = 4 * max(share_a, share_b)
    cdef Py_ssize_t i, stride = s.stride, count = s.count
    for i in range(count):
        excess, left = b[i] * share_a - a[i] * share_b, a[i] + b[i]
        scale = 2 * weight / max(left * (weight - left), least)
        side[i], factor[i], gain[i] = left, scale, excess * excess * scale
    for i in range(count - stride if s.bounded else 0):
        excess = max(
            b[i + stride] * share_a - a[i] * share_b, a[i + stride] * share_b - b[i] * share_a
        )
        bound[i] = excess * min(excess * max(factor[i], factor[i + stride]), most)


cdef inline void class_gains(Sweep *s, int criterion) noexcept nogil:
    cdef const Target *t = s.target
    cdef double weight = t.weight, least = t.least_side, unit = 1 / weight, score = t.score
    cdef double side[TILE]
    cdef double lower[TILE]
    cdef double upper[TILE]
    cdef double total_a, total_b
    cdef const double *a
    cdef const double *b
    cdef Py_ssize_t start = 0, size, j
    cdef int plane
    while start < s.count:
        size, plane = min(s.count - start, <Py_ssize_t>TILE), t.n_channels % 2
        a, total_a = s.left + start, t.total[0]
        for j in range(size if plane else 0):
            side[j] = a[j]
            lower[j] = class_term(criterion, 0, a[j], unit)
            upper[j] = class_term(criterion, 0, total_a - a[j], unit)
        for j in range(0 if plane else size):
            side[j] = lower[j] = upper[j] = 0
        while plane < t.n_channels:  # two at a time, for half the loads and stores
            a, b = s.left + plane * s.pitch + start, s.left + (plane + 1) * s.pitch + start
            total_a, total_b = t.total[plane], t.total[plane + 1]
            for j in range(size):
                side[j] += a[j] + b[j]
                lower[j] = class_term(criterion, lower[j], a[j], unit)
                lower[j] = class_term(criterion, lower[j], b[j], unit)
                upper[j] = class_term(criterion, upper[j], total_a - a[j], unit)
                upper[j] = class_term(criterion, upper[j], total_b - b[j], unit)
            plane += 2
        for j in range(size if criterion == GINI and not s.bounded else 0):  # in one division
            total_a, total_b = max(side[j], least), max(weight - side[j], least)
            s.gain[start + j] = (
                (lower[j] * unit * total_b + upper[j] * unit * total_a) / (total_a * total_b * unit)
                - score
            )
            s.weight[start + j] = side[j]
        for j in range(0 if criterion == GINI and not s.bounded else size):
            lower[j] = class_score(criterion, lower[j], side[j], least, unit)
            upper[j] = class_score(criterion, upper[j], weight - side[j], least, unit)
            s.gain[start + j] = lower[j] + upper[j] - score
            s.weight[start + j] = side[j]
        for j in range(size if s.bounded else 0):
            s.left_score[start + j], s.right_score[start + j] = lower[j], upper[j]
        start += size


cdef inline void tighten_entropy(
    const Sweep *s, Py_ssize_t start, Py_ssize_t size, const double *per_left,
    const double *per_right, double *bound,
) noexcept nogil:
    """For two classes and a weak split, the gain is near e^2 (1 / l + 1 / r) / (2 p (1 - p)).

    That is a bound at the least p (1 - p) that a side can have; and at the node's, if doubled.
    """
    cdef const double *a = s.left + start
    cdef const double *b = a + s.pitch
    cdef double share_a = s.target.shares[0], share_b = s.target.shares[1], excess, rarest, spread
    cdef Py_ssize_t stride = s.stride, j
    for j in range(size):
        excess = max(
            b[j + stride] * share_a - a[j] * share_b, a[j + stride] * share_b - b[j] * share_a
        )
        rarest = min(share_a, share_b) - excess * max(per_left[j], per_right[j])
        spread = max(2 * rarest * (1 - rarest), share_a * share_b)
        bound[j] = min(bound[j], excess * (per_left[j] + per_right[j]) * excess / spread)


cdef inline void class_bounds(Sweep *s, int criterion) noexcept nogil:
    """Take the bin out; then charge each class the least that its rows can cost either side."""
    cdef const Target *t = s.target
    cdef double weight = t.weight, least = t.least_side, score = t.score, total, mass, cost, a, b
    cdef double bound[TILE]
    cdef double per_left[TILE]
    cdef double per_right[TILE]
    cdef double left_base[TILE]
    cdef double right_base[TILE]
    cdef const double *left
    cdef const double *left_score
    cdef const double *right_score
    cdef Py_ssize_t start = 0, stride = s.stride, size, j
    cdef int plane
    while start < s.count - stride:
        size, left = min(s.count - stride - start, <Py_ssize_t>TILE), s.weight + start
        left_score, right_score = s.left_score + start, s.right_score + start + stride
        for j in range(size):
            mass = left[stride + j] - left[j]
            a, b = max(left[j], least), max(weight - left[stride + j], least)
            per_left[j], per_right[j] = 1 / a, 1 / b
            bound[j] = left_score[j] + right_score[j] - score
            if criterion == GINI:
                bound[j] += mass
                left_base[j] = 1 + left_score[j] * a / ((a + mass) * (a + mass))
                right_base[j] = 1 + right_score[j] * b / ((b + mass) * (b + mass))
        for plane in range(t.n_channels):
            left, total = s.left + plane * s.pitch + start, t.total[plane]
            for j in range(size):
                # The greatest share that the class can reach on each side.
                a, b = left[stride + j] * per_left[j], (total - left[j]) * per_right[j]
                if criterion == GINI:
                    cost = min(left_base[j] - 2 * a, right_base[j] - 2 * b)
                else:
                    cost = -log_of(max(max(a, b), 1e-100))
                bound[j] -= (left[stride + j] - left[j]) * max(cost, 0.0)
        if criterion == ENTROPY and t.n_channels == 2:
            tighten_entropy(s, start, size, per_left, per_right, bound)
        memcpy(s.bound + start, bound, size * sizeof(double))
        start += size


cdef inline void error_bounds(Sweep *s) noexcept nogil:
    """Only sides that vote for different classes gain. At best, the bin's rows go to their own."""
    cdef const Target *t = s.target
    cdef double *bound = s.bound
    cdef double *most_left = s.left_score
    cdef double *most_right = s.right_score
    cdef const double *sums
    cdef double total, left, right, score = t.score
    cdef Py_ssize_t stride = s.stride, count = s.count - stride, i
    cdef int plane
    for i in range(count):
        bound[i], most_left[i], most_right[i] = 0, s.left[i + stride], t.total[0] - s.left[i]
    for plane in range(1, t.n_channels):
        sums, total = s.left + plane * s.pitch, t.total[plane]
        for i in range(count):
            left, right = sums[i + stride], total - sums[i]
            bound[i] = max(bound[i], max(left + most_right[i], most_left[i] + right) - score)
        for i in range(count if plane + 1 < t.n_channels else 0):
            most_left[i] = max(most_left[i], sums[i + stride])
            most_right[i] = max(most_right[i], total - sums[i])


cdef inline bint reaches(const double *values, Py_ssize_t count, double floor) noexcept nogil:
    cdef int64_t found = 0
    cdef Py_ssize_t i
    for i in range(count):
        found += values[i] >= floor
    return found != 0


cdef inline void evaluate_baseline "ada_evaluate"(void *sweep) noexcept nogil:
    cdef Sweep *s = <Sweep *>sweep
    cdef int criterion = s.target.criterion
    if has_two_classes(s.target):
        two_classes(s)
    elif criterion == GINI:
        class_gains(s, GINI)
        if s.bounded:
            class_bounds(s, GINI)
    elif criterion == ENTROPY:
        class_gains(s, ENTROPY)
        if s.bounded:
            class_bounds(s, ENTROPY)
    elif criterion == ERROR:
        class_gains(s, ERROR)
        if s.bounded:
            error_bounds(s)
    else:
        outputs(s, criterion)
    s.gain_reaches = reaches(s.gain, s.count, s.floor)


cdef void evaluate(Sweep *sweep) noexcept nogil:
    evaluate_at(vector_level(), sweep)


cdef inline void find_best "ada_find_best"(void *sweep) noexcept nogil:
    """Unlike doubles, integers have a maximum that is vectorised. They order positive gains."""
    cdef Sweep *s = <Sweep *>sweep
    cdef const Target *t = s.target
    cdef bint counts_rows = t.n_planes > t.n_channels
    cdef const double *side = s.weight
    cdef const double *count = s.left + t.n_channels * s.pitch if counts_rows else s.weight
    cdef double weight = t.weight, least = max(t.least_side, t.min_weight)
    cdef double n_rows = t.total[t.n_channels] if counts_rows else weight
    cdef double fewest = t.min_rows - 0.5 if counts_rows else least
    cdef int64_t best = 0, is_valid
    cdef Py_ssize_t i
    if s.slack != NULL:
        least += weight_of(t, s.slack, 1)
    for i in range(s.count):
        is_valid = (min(side[i], weight - side[i]) > least) & (
            min(count[i], n_rows - count[i]) > fewest
        )
        best = max(best, <int64_t>bits_of(s.gain[i]) & -is_valid)
    s.best = from_bits(best) if best else -INFINITY


cdef double best_valid(Sweep *sweep) noexcept nogil:
    """The greatest positive gain of the splits that leave enough on both sides."""
    find_best_at(vector_level(), sweep)
    return sweep.best


cdef bint aim(
    Target *t, const double *stats, int n_channels, double n_rows, bint flat
) noexcept nogil:
    """Fill a target that has its rule and buffers. Return whether the node can be split.

    With `flat`, a well mixed node takes a split even if it gains nothing, as XOR needs.
    """
    cdef int channel, count = 0, criterion = t.criterion, size = 3 if criterion == SQUARES else 2
    cdef double scale, impurity = 0, terms = 0
    cdef const double *output
    t.slopes = NULL
    if n_rows < 2 * t.min_rows:
        return False
    for channel in range(n_channels):
        t.plane[channel], t.channel[count], t.total[count] = count, channel, stats[channel]
        count += (criterion > ERROR) | (stats[channel] > 0)
    t.n_channels = count
    t.channel[t.n_channels], t.total[t.n_channels] = n_channels, n_rows
    t.n_planes = t.n_channels + (t.min_rows > 1)
    scale = t.weight = weight_of(t, t.total, 1)
    if not t.weight > 2 * t.min_weight:
        return False
    t.least_side = tolerance * t.weight
    cdef double unit = 1 / t.weight
    t.shares[0], t.shares[1] = t.total[0] * unit, t.total[1] * unit
    if criterion <= ERROR:
        for channel in range(t.n_channels):
            terms = class_term(criterion, terms, t.total[channel], unit)
            impurity += t.total[channel] * (1 - t.total[channel] * unit)
        t.score = class_score(criterion, terms, t.weight, t.least_side, unit)
    else:
        if criterion == SIGN_ROOTS:
            t.limit = root_smoothing
        t.score = 0
        scale = 0 if criterion == SQUARES else t.weight
        for channel in range(t.n_channels // size):
            output = t.total + channel * size
            if criterion == SQUARES:
                terms = max(output[0], t.least_side)
                t.score += output_score(
                    SQUARES, output[0], output[2] - output[1], t.least_side, t.limit
                )
                scale += output_score(
                    SQUARES, output[0], output[2] + output[1], t.least_side, t.limit
                )
            else:
                terms = max(output[0] + output[1], t.least_side)
                t.score += output_score(criterion, output[0], output[1], t.least_side, t.limit)
            impurity += 4 * output[size - 2] * output[size - 1] / terms
    t.tolerance = tolerance * scale * (
        root_slope if criterion == SIGN_ROOTS else entropy_slope if criterion == ENTROPY else 1
    )
    flat = flat and criterion != ERROR and impurity > mixed * scale
    t.least_gain = -t.tolerance if flat else useful * t.tolerance
    return scale > 0 and (criterion == SQUARES or impurity > t.tolerance)
