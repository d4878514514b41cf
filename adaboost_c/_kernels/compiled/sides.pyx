"""Sending some rows to the two sides of one split.

Sides come as patterns: bit j of patterns[i] is set if row 8 * i + j goes right, and bit 8 + j if
its code left that open, so that its value had to be read.
"""

from libc.math cimport NAN
from libc.stdint cimport int32_t, int64_t, uint8_t, uint16_t, uint32_t, uint64_t
from libc.string cimport memcpy

from .cpu cimport prefetch
from .state cimport (
    LANES,
    Data,
    Node,
    Rows,
    codes_of,
    cut_of,
    dense_cell,
    dense_value,
    extent_of,
    has_wide_codes,
    members_of,
    stored_value,
)
from .stored cimport LOOKED_UP, Reader, find_stored, start_reading
from .vectors cimport compare_eight, lowest_bit, offset_four

cdef enum:
    TILE = 4096

cdef struct Limits:
    # Codes less `less`, as bytes, go left below `low` and right from `high`.
    int less, low, high

# For each byte of sides: the places of its left rows, then those of its right rows; and how many
# go right.
cdef int32_t places[256][2][8]
cdef uint8_t n_set[256]
for pattern in range(256):
    n_set[pattern] = pattern.bit_count()
    for goes_right in range(2):
        chosen = [place for place in range(8) if pattern >> place & 1 == goes_right]
        places[pattern][goes_right] = (chosen + [0] * 8)[:8]


cdef inline bint has_bit(const uint32_t *bits, Py_ssize_t code) noexcept nogil:
    return bits[code >> 5] >> (code & 31) & 1


cdef inline int code_at(const Data *data, int feature, double value) noexcept nogil:
    cdef int below = 0, step = data.n_codes // 2
    while step:
        below += step if cut_of(data, feature, below + step) < value else 0
        step //= 2
    return below + 1


cdef Limits limits_of(const Data *data, const Node *node, bint measure) noexcept nogil:
    """Taking 1 off the codes moves the missing values' code 0 to the far right."""
    cdef int split = code_at(data, node.feature, node.threshold), less = not node.missing_left
    cdef int low = split, high = split + 1
    cdef const double *extent = extent_of(data, node.feature, split)
    if node.threshold >= extent[1]:
        low += not (measure and extent[0] < extent[1])
        # Only then does the next bin have the value above the threshold.
        high += measure and high < data.n_codes and extent[2] < extent[3]
    elif node.threshold < extent[0] and not (measure and extent[0] < extent[1]):
        high = split
    return Limits(less, low - less, high - less)


cdef inline size_t side_of(
    double x, const Node *node, const uint32_t *bits, int n_categories, double *neighbours
) noexcept nogil:
    if x != x:
        return not node.missing_left
    if n_categories:
        return not has_bit(bits, <Py_ssize_t>x)
    if x <= node.threshold:
        neighbours[0] = neighbours[0] if neighbours[0] > x else x
        return LEFT
    neighbours[1] = neighbours[1] if neighbours[1] < x else x
    return RIGHT


cdef inline uint16_t pattern_of(const uint8_t *eight, int lane, Limits limits) noexcept nogil:
    cdef unsigned int bits = compare_eight(eight, lane, limits.less, limits.low, limits.high)
    return <uint16_t>(bits ^ bits << 8)


cdef inline void compare_codes(
    const Data *data, int feature, Limits limits, const int32_t *members, Py_ssize_t count,
    uint16_t *patterns,
) noexcept nogil:
    cdef int lane = data.feature_lane[feature] % LANES, j
    cdef const uint8_t *codes = codes_of(data, feature) - lane
    cdef Py_ssize_t n_groups = count // 8, first = members[0], i
    cdef uint8_t eight[8][LANES]
    if members[count - 1] - first == count - 1:
        for i in range(n_groups):
            patterns[i] = pattern_of(codes + (first + 8 * i) * LANES, lane, limits)
    else:
        for i in range(n_groups):
            for j in range(8):
                memcpy(eight[j], codes + <Py_ssize_t>members[8 * i + j] * LANES, LANES)
            patterns[i] = pattern_of(eight[0], lane, limits)
    if count % 8:
        for j in range(8):
            i = members[min(8 * n_groups + j, count - 1)]
            memcpy(eight[j], codes + i * LANES, LANES)
        patterns[n_groups] = pattern_of(eight[0], lane, limits) & ((1 << count % 8) - 1) * 257


cdef void read_unsure(
    const Data *data, const Node *node, const int32_t *members, Py_ssize_t count,
    uint16_t *patterns, double *neighbours,
) noexcept nogil:
    """Finding all the values to read before reading any lets their cache misses overlap."""
    cdef uint16_t groups[TILE]
    cdef uint16_t unsure[TILE]
    cdef Py_ssize_t n_groups = 0, n_unsure = 0, i
    cdef unsigned int looks
    cdef double x
    for i in range((count + 7) // 8):
        groups[n_groups] = <uint16_t>i
        n_groups += patterns[i] > 0xFF
    for i in range(n_groups):
        looks = patterns[groups[i]] >> 8
        while looks:
            unsure[n_unsure] = 8 * groups[i] + places[looks][1][0]
            prefetch(data.source + members[unsure[n_unsure]])
            looks, n_unsure = looks & (looks - 1), n_unsure + 1
    for i in range(n_unsure):
        prefetch(dense_cell(data, node.feature, members[unsure[i]]))
    for i in range(n_unsure):
        x = dense_value(data, node.feature, members[unsure[i]])
        patterns[unsure[i] >> 3] |= side_of(x, node, NULL, 0, neighbours) << (unsure[i] & 7)


cdef void look_up_categories(
    const Data *data, const Node *node, const uint32_t *bits, const int32_t *members,
    Py_ssize_t count, uint16_t *patterns,
) noexcept nogil:
    cdef const uint8_t *codes = codes_of(data, node.feature)
    cdef bint is_wide = has_wide_codes(data, node.feature)
    cdef unsigned int pattern = 0, goes_left
    cdef uint16_t code
    cdef Py_ssize_t i
    for i in range(count):
        code = codes[<Py_ssize_t>members[i] * LANES]
        if is_wide:
            memcpy(&code, codes + <Py_ssize_t>members[i] * LANES, 2)
        goes_left = has_bit(bits, code - 1) if code else node.missing_left
        pattern |= (goes_left ^ 1) << (i & 7)
        if i & 7 == 7 or i == count - 1:
            patterns[i >> 3], pattern = pattern, 0


cdef void read_sparse(
    const Data *data, const Rows *rows, const Node *node, const uint32_t *bits,
    const int32_t *members, Py_ssize_t count, uint16_t *patterns, double *neighbours,
) noexcept nogil:
    """Rows go where zero does, unless they have a stored value."""
    cdef int n_categories = data.n_categories[node.feature]
    cdef uint64_t zero_side = not has_bit(bits, 0) if n_categories else 0 > node.threshold
    cdef uint64_t stored, every, right
    cdef Reader reader = start_reading(data, node.feature)
    cdef int64_t entries[LOOKED_UP]
    cdef Py_ssize_t size, i
    while count:
        size = min(count, <Py_ssize_t>LOOKED_UP)
        stored, every = find_stored(&reader, rows, members, size, entries), ~0ULL >> 64 - size
        right = every & ~stored & 0 - zero_side
        if stored != every:
            side_of(0, node, bits, n_categories, neighbours)
        while stored:
            i, stored = lowest_bit(stored), stored & (stored - 1)
            right |= <uint64_t>side_of(
                stored_value(data, entries[i]), node, bits, n_categories, neighbours
            ) << i
        for i in range((size + 7) // 8):
            patterns[i] = <uint8_t>(right >> 8 * i)
        members, count, patterns = members + size, count - size, patterns + size // 8


cdef Py_ssize_t find_sides(
    const Data *data, const Rows *rows, int index, bint measure, const int32_t *members,
    Py_ssize_t count, uint16_t *patterns, double *neighbours,
) noexcept nogil:
    """Fill the patterns, and return how many rows go right.

    `neighbours` gets the nearest value on each side of the threshold, of those that were read.
    """
    cdef const Node *node = rows.nodes + index
    cdef const uint32_t *bits = rows.bits + <Py_ssize_t>index * rows.n_words
    cdef Py_ssize_t n_right = 0, start = 0, size, i
    cdef Limits limits
    neighbours[0] = neighbours[1] = NAN
    if data.indptr != NULL:
        read_sparse(data, rows, node, bits, members, count, patterns, neighbours)
    elif data.n_categories[node.feature]:
        look_up_categories(data, node, bits, members, count, patterns)
    else:
        limits = limits_of(data, node, measure)
        compare_codes(data, node.feature, limits, members, count, patterns)
        while limits.low < limits.high and start < count:
            size = min(count - start, <Py_ssize_t>TILE)
            read_unsure(data, node, members + start, size, patterns + start // 8, neighbours)
            start += size
    for i in range((count + 7) // 8):
        n_right += n_set[<uint8_t>patterns[i]]
    return n_right


cdef inline Py_ssize_t deal_tile(
    const int32_t *members, Py_ssize_t count, const uint16_t *patterns, int32_t *left,
    int32_t *right,
) noexcept nogil:
    """Return how many go right. Each side needs room for eight rows more than it gets."""
    cdef Py_ssize_t n_groups = count // 8, n_right = 0, i, j, n_more
    cdef int32_t first = members[0], row
    cdef int32_t group[8]
    cdef const int32_t *order
    cdef uint8_t pattern
    if members[count - 1] - first == count - 1:
        for i in range(n_groups):
            pattern, row = <uint8_t>patterns[i], first + 8 * <int32_t>i
            order, n_more = places[pattern][0], n_set[pattern]
            for j in range(2):
                offset_four(left + 8 * i - n_right + 4 * j, order + 4 * j, row)
                offset_four(right + n_right + 4 * j, order + 8 + 4 * j, row)
            n_right += n_more
    else:
        for i in range(n_groups):
            pattern = <uint8_t>patterns[i]
            memcpy(group, members + 8 * i, sizeof(group))
            for j in range(8):
                left[8 * i + j - n_right] = right[n_right] = group[j]
                n_right += pattern >> j & 1
    for i in range(8 * n_groups, count):
        row = members[i]
        left[i - n_right] = right[n_right] = row
        n_right += patterns[n_groups] >> (i & 7) & 1
    return n_right


cdef void deal(
    const int32_t *members, Py_ssize_t count, const uint16_t *patterns, int32_t *left,
    int32_t *right,
) noexcept nogil:
    """Copy rows to their sides, in order."""
    cdef int32_t tile[2][TILE + 8]
    cdef Py_ssize_t size, n_right
    while count:
        size = min(count, <Py_ssize_t>TILE)
        n_right = deal_tile(members, size, patterns, tile[LEFT], tile[RIGHT])
        memcpy(left, tile[LEFT], (size - n_right) * sizeof(int32_t))
        memcpy(right, tile[RIGHT], n_right * sizeof(int32_t))
        members, count, patterns = members + size, count - size, patterns + size // 8
        left, right = left + size - n_right, right + n_right


cdef double nearest_value(const Data *data, const Rows *rows, int index, int side) noexcept nogil:
    """The greatest value in the left child or the least in the right; NaN if it has none."""
    cdef const Node *node = rows.nodes + index
    cdef const int32_t *members = members_of(rows, node.left + side)
    cdef Py_ssize_t count = rows.nodes[node.left + side].n_rows, start = 0, i
    cdef int feature = node.feature, sign = 1 if side == LEFT else -1, code
    cdef int closest = code_at(data, feature, node.threshold)
    cdef const uint8_t *codes = codes_of(data, feature)
    cdef const double *extent = extent_of(data, feature, closest)
    cdef double nearest = NAN, x
    cdef uint8_t best = 0
    # Finding a row in the closest bin that can have one ends the search for the bin.
    while 0 < closest - sign < data.n_codes and not (
        extent[0] <= node.threshold if side == LEFT else extent[1] > node.threshold
    ):
        closest -= sign
        extent = extent_of(data, feature, closest)
    # As bytes, negated codes order the other way round, and code 0 stays the least.
    while start < count and best != <uint8_t>(sign * closest):
        for i in range(start, min(count, start + 32)):
            best = max(best, <uint8_t>(sign * codes[<Py_ssize_t>members[i] * LANES]))
        start += 32
    code = <uint8_t>(sign * best)
    extent = extent_of(data, feature, code)
    if code and extent[0] == extent[1]:
        return extent[0]
    for i in range(count if code else 0):
        if codes[<Py_ssize_t>members[i] * LANES] == code:
            x = dense_value(data, feature, members[i])
            nearest = nearest if sign * nearest > sign * x else x
    return nearest
