"""Splitting categories into two sets.

Ordered by one output's mean, the best set is a prefix if there is one output (Breiman et al.
1984). With several, the prefixes of each output's order are tried.
"""

from libc.stdint cimport int64_t, uint32_t, uint64_t
from libc.string cimport memcpy, memset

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
from .gain cimport Sweep, Target
from .sorting cimport Entry, sort_entries
from .state cimport ERROR, SQUARES, append, reserve

from ..buffers import CATEGORY_ORDERS, SHARE_STEPS

cdef enum:
    FEW = 20  # categories, which are as soon sorted whole

cdef double share_steps = SHARE_STEPS
cdef int category_orders = CATEGORY_ORDERS


cdef inline int planes_an_output(const Target *t) noexcept nogil:
    return 1 if t.criterion <= ERROR else 3 if t.criterion == SQUARES else 2


cdef inline uint64_t share_key(double share) noexcept nogil:
    """Order shares by their nearest step."""
    cdef double steps = min(max(share * share_steps + 0.5, -4e18), 4e18)
    cdef int64_t whole = <int64_t>steps
    return <uint64_t>(whole - (steps < whole)) + (<uint64_t>1 << 63)


cdef inline double undusted(double weight, double least) noexcept nogil:
    """What a histogram's rounding leaves of nothing would reorder light categories that tie."""
    return weight if weight > least else 0


cdef inline const double *plane_at(const Target *t, Planes cells, int plane) noexcept nogil:
    return cells.first + t.channel[plane] * cells.pitch


cdef Py_ssize_t list_present(
    const Target *t, Planes cells, Py_ssize_t n_codes, double *weights, uint32_t *present
) noexcept nogil:
    """Fill in each code's weight. Return how many have any."""
    cdef const double *sums
    cdef double least = t.least_side, weight, following
    cdef Py_ssize_t code, count = 0
    cdef int plane = 0
    memset(weights, 0, (n_codes + 1) * sizeof(double))
    while plane < t.n_channels:
        sums = plane_at(t, cells, plane)
        for code in range(n_codes):
            weights[code] += undusted(sums[code * cells.step], least)
        plane += 3 if t.criterion == SQUARES else 1
    following = weights[0]
    for code in range(n_codes):  # a turn early, as in accumulate.pyx
        weight, following = following, weights[code + 1]
        present[count] = <uint32_t>code
        count += weight > least
    return count


cdef void key_by_mean(
    const Target *t, Planes cells, int output, const double *weights, const uint32_t *present,
    Py_ssize_t count, Entry *order,
) noexcept nogil:
    cdef int size = planes_an_output(t), criterion = t.criterion
    cdef const double *first = plane_at(t, cells, size * output)
    cdef const double *last = plane_at(t, cells, size * output + size - 1)
    cdef const double *total = t.total + size * output
    cdef double least = t.least_side, unit = 1, mean
    cdef Py_ssize_t i, cell
    if criterion == SQUARES:  # the node's mean size, which an outlier elsewhere doesn't shrink
        unit = max(total[1] + total[2], 1e-100) / max(total[0], least)
    for i in range(count):
        cell = present[i] * cells.step
        if criterion <= ERROR:
            mean = undusted(first[cell], least) / weights[present[i]]
        elif criterion == SQUARES:
            mean = (last[cell] - first[cells.pitch + cell]) / max(first[cell], least) / unit
        else:
            mean = undusted(last[cell], least)
            mean /= max(undusted(first[cell], least) + mean, least)
        order[i].key, order[i].row = share_key(mean), present[i]


cdef void sort_shares(Entry *order, Py_ssize_t count, Entry *spare) noexcept nogil:
    """In a deep node most categories are pure, and need only go to one end or the other."""
    cdef uint64_t none = share_key(0), whole = share_key(1)
    cdef Entry *mixed = spare + count
    cdef Entry entry, following = order[0]
    cdef Py_ssize_t n_none = 0, n_whole = 0, i
    for i in range(count):  # a turn early, as in accumulate.pyx
        entry, following = following, order[i + 1]
        order[n_none] = spare[n_whole] = mixed[i - n_none - n_whole] = entry
        n_none += entry.key == none
        n_whole += entry.key == whole
    sort_entries(mixed, count - n_none - n_whole)
    memcpy(order + n_none, mixed, (count - n_none - n_whole) * sizeof(Entry))
    memcpy(order + count - n_whole, spare, n_whole * sizeof(Entry))


cdef inline void lay_planes(
    Sweep *s, Planes cells, const Entry *order, int plane, int n_planes
) noexcept nogil:
    """Each running sum waits for its last addition, so a few planes go abreast."""
    cdef const double *sums[4]
    cdef double running[4]
    cdef double *left = s.left + plane * s.pitch
    cdef Py_ssize_t pitch = s.pitch, i, cell
    cdef int j
    for j in range(n_planes):
        sums[j] = plane_at(s.target, cells, plane + j)
        left[j * pitch] = running[j] = 0
    for i in range(s.count - 1):
        cell = order[i].row * cells.step
        for j in range(n_planes):
            running[j] += sums[j][cell]
            left[j * pitch + i + 1] = running[j]


cdef void lay_prefixes(Sweep *s, Planes cells, const Entry *order) noexcept nogil:
    cdef int n_planes = s.target.n_planes, four
    for four in range(n_planes // 4):
        lay_planes(s, cells, order, 4 * four, 4)
    if n_planes & 2:
        lay_planes(s, cells, order, n_planes // 4 * 4, 2)
    if n_planes & 1:
        lay_planes(s, cells, order, n_planes - 1, 1)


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


cdef int search_categories(Worker *w, const Target *t, int feature, Planes cells) except -1 nogil:
    """Missing is one more category."""
    cdef Py_ssize_t n_codes = w.data.n_categories[feature] + 1, i
    cdef int n_outputs = t.n_channels // planes_an_output(t), turn
    cdef double *weights = <double *>reserve(&w.categories, (n_codes + 1) * sizeof(double))
    cdef uint32_t *present = <uint32_t *>reserve(&w.run, n_codes * sizeof(uint32_t))
    cdef Entry *outputs = <Entry *>reserve(&w.entries, (n_outputs + n_codes) * 4 * sizeof(Entry))
    cdef Entry *order = outputs + 2 * n_outputs
    cdef Py_ssize_t count = list_present(t, cells, n_codes, weights, present)
    cdef double best
    cdef Sweep s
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
        key_by_mean(t, cells, outputs[turn].row, weights, present, count, order)
        if t.criterion == SQUARES or count <= FEW:
            sort_entries(order, count)
        else:
            sort_shares(order, count, order + count)
        lay_prefixes(&s, cells, order)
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
