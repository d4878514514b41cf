"""A small node's histogram, with no more bins than its rows need.

Such a node leaves most of a block's bins empty. Its own bins are the codes less the least one or,
if the rows are fewer than the codes that they span, the codes' ranks. Code 0 stays bin 0.
"""

from libc.stdint cimport int32_t, uint8_t, uint64_t
from libc.string cimport memcpy, memset

from .gain cimport Target
from .state cimport (
    BYTE_CODES,
    LANES,
    Buffer,
    Data,
    Rows,
    aligned,
    block_codes,
    channels_of,
    is_owed,
    lane_start,
    members_of,
    reserve,
)
from .vectors cimport code_range, rank_four

cdef enum:
    MOST_RANKED = 160  # ranking takes quadratic time


cdef inline void shift_codes(
    Window *window, uint64_t *words, Py_ssize_t count, uint8_t *base, const uint8_t *most
) noexcept nogil:
    """No lane borrows from the next, as none is less than its base."""
    cdef uint64_t less
    cdef Py_ssize_t i
    cdef int lane
    memcpy(&less, base, LANES)
    for i in range(count):
        words[i] -= less
    for i in range(window.n_bins):
        memcpy(window.codes[i], base, LANES)
        for lane in range(LANES):
            base[lane] += base[lane] < most[lane]


cdef inline void rank_codes(
    Window *window, const uint64_t *codes, Py_ssize_t count, uint64_t *words
) noexcept nogil:
    cdef uint8_t *table = window.codes[0]
    cdef Py_ssize_t i
    cdef uint64_t word, code
    cdef int lane
    for i in range((count + 3) // 4):
        rank_four(codes, count, codes + 4 * i, words + 4 * i)
    memset(table, 0, (count + 1) * LANES)
    memset(table + (count + 1) * LANES, 1, LANES)
    for i in range(count):
        word, code = words[i], codes[i]
        for lane in range(LANES):
            table[lane_start(word, lane) + lane] = <uint8_t>(lane_start(code, lane) // LANES)


cdef inline void add_words(
    const uint64_t *words, double **planes, const double *values, Py_ssize_t count, int32_t *counts
) noexcept nogil:
    """Each row is loaded a turn early, as in accumulate.pyx."""
    cdef uint64_t word, next_word = words[0]
    cdef double *plane
    cdef double *next_plane = planes[0]
    cdef double value
    cdef Py_ssize_t i
    cdef size_t cell
    cdef int lane
    for i in range(count):
        word, plane, value = next_word, next_plane, values[i]
        next_word, next_plane = words[i + 1], planes[i + 1]
        for lane in range(LANES):
            cell = lane_start(word, lane)
            (plane + lane)[cell] += value
            if counts != NULL:
                (counts + lane)[cell] += 1


cdef int fill_window(
    Window *window, const Data *data, const Rows *rows, const Target *t, int block, Buffer *room
) except -1 nogil:
    cdef const int32_t *members = members_of(rows, t.node)
    cdef const uint8_t *all_codes = block_codes(data, block)
    cdef Py_ssize_t count = rows.nodes[t.node].n_rows, width = rows.width, cells, i, j
    cdef uint64_t codes[MOST_IN_WINDOW + 4]
    cdef uint64_t ranks[MOST_RANKED + 4]
    cdef uint64_t *words = codes
    cdef double *planes[MOST_IN_WINDOW + 1]
    cdef double values[MOST_IN_WINDOW]
    cdef int32_t counts[BYTE_CODES * LANES]
    cdef uint8_t base[LANES]
    cdef uint8_t most[LANES]
    cdef uint8_t span = 0
    cdef int lane
    for i in range(count):
        memcpy(codes + i, all_codes + <Py_ssize_t>members[i] * LANES, LANES)
    memset(codes + count, 0, 4 * LANES)
    planes[count] = NULL
    code_range(codes, count, base, most)
    for lane in range(LANES):
        base[lane] -= base[lane] > 0
        span = max(span, <uint8_t>(most[lane] - base[lane]))
    window.ranked = count <= MOST_RANKED and 3 * count < 2 * span
    window.n_bins = <int>(count if window.ranked else span) + 1
    if window.ranked:
        words = ranks
        rank_codes(window, codes, count, words)
    else:
        shift_codes(window, words, count, base, most)
    cells = window.n_bins * LANES
    window.planes = aligned(<double *>reserve(room, t.n_planes * cells * sizeof(double) + 64))
    memset(window.planes, 0, t.n_channels * cells * sizeof(double))
    for j in range(width):
        for i in range(count if width == 1 else 0):
            planes[i] = window.planes + t.plane[rows.group[members[i]]] * cells
            values[i] = rows.values[members[i]]
        for i in range(count if width > 1 else 0):
            planes[i] = window.planes + t.plane[channels_of(rows, members[i])[j]] * cells
            values[i] = rows.values[members[i] * width + j]
        for i in range(count if is_owed(rows) else 0):
            values[i] *= rows.owed[members[i] >= rows.second_group]
        if j == 0 and t.n_planes > t.n_channels:
            memset(counts, 0, cells * sizeof(int32_t))
            add_words(words, planes, values, count, counts)
            for i in range(cells):
                window.planes[t.n_channels * cells + i] = counts[i]
        else:
            add_words(words, planes, values, count, NULL)
    return 0
