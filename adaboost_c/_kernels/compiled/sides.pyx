"""Sending a run of rows to the two sides of one split."""

from libc.math cimport NAN
from libc.stdint cimport int32_t, int64_t, uint8_t, uint16_t, uint32_t
from libc.string cimport memcpy, memset

from .cpu cimport prefetch
from .state cimport (
    BYTE_CODES,
    LANES,
    Data,
    Node,
    Rows,
    codes_of,
    cut_of,
    dense_cell,
    dense_value,
    extent_of,
    span_of,
    sparse_value,
)
from .vectors cimport offset_four

cdef enum:
    LOOK = 256  # the code doesn't settle the side: read the value
    TILE = 2048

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


cdef void fill_sides(
    const Data *data, const Node *node, const uint32_t *bits, bint measure, uint16_t *sides
) noexcept nogil:
    cdef int feature = node.feature, code, split, at_edge
    cdef const double *extent
    if data.n_categories[feature]:
        for code in range(data.n_categories[feature]):
            sides[code + 1] = LEFT if has_bit(bits, code) else RIGHT
    else:
        split = code_at(data, feature, node.threshold)
        for code in range(data.n_codes):
            sides[code] = LEFT if code < split else RIGHT
        # The next bin has the value above the threshold only if that is at this bin's edge.
        at_edge = node.threshold >= extent_of(data, feature, split)[1]
        for code in range(split, min(split + 1 + at_edge, data.n_codes)):
            extent = extent_of(data, feature, code)
            if extent[0] < extent[1] and measure or extent[0] <= node.threshold < extent[1]:
                sides[code] = LOOK
            elif extent[1] <= node.threshold:
                sides[code] = LEFT
    sides[0] = LEFT if node.missing_left else RIGHT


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


cdef inline uint16_t pattern_of(
    const uint16_t *by_code, const uint8_t *codes, const int32_t *members, int count, bint in_a_row
) noexcept nogil:
    cdef unsigned int pattern = 0
    cdef Py_ssize_t first = members[0]
    cdef int j
    for j in range(count):
        pattern |= by_code[codes[(first + j if in_a_row else members[j]) * LANES]] << j
    return pattern


cdef void read_sides(
    const Data *data,
    const Node *node,
    const uint32_t *bits,
    const uint16_t *by_code,
    const int32_t *members,
    Py_ssize_t count,
    double *neighbours,
    int64_t *cursor,
    uint16_t *patterns,
) noexcept nogil:
    """Set bit j of patterns[i] if row 8 * i + j goes right."""
    cdef int feature = node.feature, n_categories = data.n_categories[feature]
    cdef Py_ssize_t n_groups = count // 8, n_unsure = 0, i, row
    cdef const uint8_t *codes
    cdef uint16_t unsure[TILE]
    cdef unsigned int looks
    cdef double x
    if by_code == NULL:
        memset(patterns, 0, (n_groups + 1) * sizeof(uint16_t))
        for i in range(count):
            if data.indptr != NULL:
                x = sparse_value(data, feature, members[i], cursor)
            else:
                x = dense_value(data, feature, members[i])
            patterns[i >> 3] |= side_of(x, node, bits, n_categories, neighbours) << (i & 7)
        return
    codes = codes_of(data, feature)
    if members[count - 1] - members[0] == count - 1:
        for i in range(n_groups):
            patterns[i] = pattern_of(by_code, codes, members + 8 * i, 8, True)
    else:
        for i in range(n_groups):
            patterns[i] = pattern_of(by_code, codes, members + 8 * i, 8, False)
    if count % 8:
        patterns[n_groups] = pattern_of(by_code, codes, members + 8 * n_groups, count % 8, False)
    # Finding all the values to read before reading any lets their cache misses overlap.
    for i in range((count + 7) // 8):
        looks = patterns[i] >> 8
        while looks:
            row = unsure[n_unsure] = 8 * i + places[looks][1][0]
            prefetch(dense_cell(data, feature, members[row]))
            looks, n_unsure = looks & (looks - 1), n_unsure + 1
    for i in range(n_unsure):
        x = dense_value(data, feature, members[unsure[i]])
        patterns[unsure[i] >> 3] |= side_of(x, node, bits, 0, neighbours) << (unsure[i] & 7)


cdef inline Py_ssize_t deal(
    const int32_t *members, const uint16_t *patterns, Py_ssize_t count, int32_t *left,
    int32_t *right,
) noexcept nogil:
    """Copy rows to their sides, in order, and return how many go right.

    `left` may trail `members` in the same array.
    """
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


cdef Py_ssize_t divide_run(
    const Data *data,
    const Node *node,
    const uint32_t *bits,
    const uint16_t *by_code,
    int32_t *members,
    Py_ssize_t count,
    int32_t *spare,
    double *neighbours,
) noexcept nogil:
    """Put the rows that go left first, keeping their order. Return how many they are."""
    cdef int64_t cursor = data.indptr[node.feature] if data.indptr != NULL else 0
    cdef Py_ssize_t start = 0, n_right = 0, size
    cdef uint16_t patterns[TILE]
    while start < count:
        size = min(count - start, <Py_ssize_t>TILE)
        read_sides(data, node, bits, by_code, members + start, size, neighbours, &cursor, patterns)
        n_right += deal(members + start, patterns, size, members + start - n_right, spare + n_right)
        start += size
    if n_right:
        memcpy(members + count - n_right, spare, n_right * sizeof(int32_t))
    return count - n_right


cdef double nearest_value(
    const Data *data, const Rows *rows, const Node *node, int side
) noexcept nogil:
    """The greatest value in the left child or the least in the right; NaN if it has none."""
    cdef int feature = node.feature, sign = 1 if side == LEFT else -1
    cdef int closest = code_at(data, feature, node.threshold), best = -BYTE_CODES, code, stripe
    cdef const uint8_t *codes = codes_of(data, feature)
    cdef const double *extent = extent_of(data, feature, closest)
    cdef const int32_t *span
    cdef double nearest = NAN, x
    cdef Py_ssize_t i
    # Finding a row in the closest bin that can have one ends the search, if it is of one value.
    while 0 < closest - sign < data.n_codes and not (
        extent[0] <= node.threshold if side == LEFT else extent[1] > node.threshold
    ):
        closest -= sign
        extent = extent_of(data, feature, closest)
    for stripe in range(rows.n_stripes):
        span = span_of(rows, node.left + side, stripe)
        for i in range(span[0], span[1]):
            code = codes[<Py_ssize_t>rows.members[i] * LANES]
            if sign * code < best or code == 0:
                continue
            best = sign * code
            extent = extent_of(data, feature, code)
            if extent[0] == extent[1] and code == closest:
                return extent[0]
            x = extent[0] if extent[0] == extent[1] else dense_value(data, feature, rows.members[i])
            nearest = nearest if sign * nearest > sign * x else x
    return nearest
