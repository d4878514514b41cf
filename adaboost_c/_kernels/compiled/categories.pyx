"""Splitting categories into two sets.

Ordered by one output's mean, the best set is a prefix if there is one output (Breiman et al.
1984). With several, the prefixes of each output's order are tried.
"""

from libc.stdint cimport int64_t, uint32_t, uint64_t
from libc.string cimport memset

from .contest cimport (
    MISSING_RIGHT,
    Contender,
    Worker,
    floor_of,
    is_heavier,
    is_valid,
    lay_out,
    offer,
    score,
)
from .gain cimport Sweep, Target, weight_of
from .sorting cimport Entry, sort_entries
from .state cimport ERROR, SQUARES, append, reserve

from ..buffers import CATEGORY_ORDERS, SHARE_STEPS

cdef double share_steps = SHARE_STEPS
cdef int category_orders = CATEGORY_ORDERS


cdef inline uint64_t share_key(double share) noexcept nogil:
    """Order shares by their nearest step."""
    cdef double steps = min(max(share * share_steps + 0.5, -4e18), 4e18)
    cdef int64_t whole = <int64_t>steps
    return <uint64_t>(whole - (steps < whole)) + (<uint64_t>1 << 63)


cdef inline double mean_of(const Target *t, const double *sums, int output) noexcept nogil:
    cdef const double *total
    cdef double unit
    if t.criterion <= ERROR:
        return sums[output] / weight_of(t, sums, 1)
    if t.criterion == SQUARES:
        # In units of the node's mean size, which an outlier elsewhere doesn't shrink.
        sums, total = sums + 3 * output, t.total + 3 * output
        unit = max(total[1] + total[2], 1e-100) / max(total[0], t.least_side)
        return (sums[2] - sums[1]) / max(sums[0], t.least_side) / unit
    sums += 2 * output
    return sums[1] / max(sums[0] + sums[1], t.least_side)


cdef inline double size_of(const Target *t, int output) noexcept nogil:
    if t.criterion <= ERROR:
        return t.total[output]
    if t.criterion == SQUARES:
        return t.total[3 * output]
    return t.total[2 * output + 1]


cdef int offer_set(
    Worker *w, const Sweep *s, Py_ssize_t cut, int feature, const Entry *order, double position
) except -1 nogil:
    """Categories that the node lacks go where missing values do."""
    cdef int n_categories = w.data.n_categories[feature]
    cdef Py_ssize_t n_words = (n_categories + 31) // 32, i, code
    cdef bint missing_left = is_heavier(s.target, s.weight[cut], s.target.weight)
    cdef Contender *c = offer(w, s, cut, feature, MISSING_RIGHT, position)
    if c.position != position:
        return 0
    for i in range(s.count - 1):
        if order[i].row == 0:
            missing_left = i < cut
    c.missing_left, c.bits = missing_left, w.bits.size
    cdef uint32_t *bits = <uint32_t *>append(&w.bits, n_words * sizeof(uint32_t))
    memset(bits, 0xFF if missing_left else 0, n_words * sizeof(uint32_t))
    bits[n_words - 1] &= <uint32_t>0xFFFFFFFFU >> (n_words * 32 - n_categories)
    for i in range(s.count - 1):
        code = <Py_ssize_t>order[i].row - 1
        if code >= 0 and (i < cut) != missing_left:
            bits[code >> 5] ^= <uint32_t>1 << (code & 31)
    return 0


cdef int search_categories(
    Worker *w, const Target *t, int feature, const double *cells, Py_ssize_t pitch, int step
) except -1 nogil:
    """Channel c of code b is at cells[c * pitch + b * step]. Missing is one more category."""
    cdef Py_ssize_t n_codes = w.data.n_categories[feature] + 1, n_planes = t.n_planes
    cdef int n_outputs = t.n_channels // (
        1 if t.criterion <= ERROR else 3 if t.criterion == SQUARES else 2
    )
    cdef double *sums = <double *>reserve(&w.categories, n_codes * n_planes * sizeof(double))
    cdef uint32_t *present = <uint32_t *>reserve(&w.run, n_codes * sizeof(uint32_t))
    cdef Entry *outputs = <Entry *>reserve(&w.entries, 2 * (n_outputs + n_codes) * sizeof(Entry))
    cdef Entry *order = outputs + 2 * n_outputs
    cdef Py_ssize_t code, plane, count = 0, i
    cdef const double *channel
    cdef double *left
    cdef double best, running
    cdef int turn
    cdef Sweep s
    for plane in range(n_planes):
        channel = cells + t.channel[plane] * pitch
        for code in range(n_codes):
            sums[code * n_planes + plane] = channel[code * step]
    for code in range(n_codes):
        present[count] = <uint32_t>code
        count += weight_of(t, sums + code * n_planes, 1) > t.least_side
    if count < 2:
        return 0
    for turn in range(n_outputs):
        outputs[turn].key = ~share_key(size_of(t, turn) / t.weight)
        outputs[turn].row = turn
    if t.criterion <= ERROR and n_outputs == 2:
        outputs[0].row, n_outputs = 1, 1
    sort_entries(outputs, n_outputs)
    lay_out(&s, &w.fine, t, count + 1, 1)
    for turn in range(min(n_outputs, category_orders)):
        for i in range(count):
            best = mean_of(t, sums + present[i] * n_planes, outputs[turn].row)
            order[i].key, order[i].row = share_key(best), present[i]
        sort_entries(order, count)
        for plane in range(n_planes):
            left = s.left + plane * s.pitch
            left[0] = running = 0
            for i in range(count):
                left[i + 1] = running = running + sums[order[i].row * n_planes + plane]
        score(w, &s, False)
        if not s.gain_reaches:
            continue
        # A set costs a pass over the categories, so don't offer those that the order beats.
        best = floor_of(w, t)
        for i in range(1, count):
            if s.gain[i] - t.tolerance > best and is_valid(&s, i, 0):
                best = s.gain[i] - t.tolerance
        for i in range(1, count):
            if s.gain[i] >= best and is_valid(&s, i, 0):
                offer_set(w, &s, i, feature, order, turn * n_codes + i)
    return 0
