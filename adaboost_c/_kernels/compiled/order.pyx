"""A feature's rows by bin, listed on first use. A bin is sorted when it is first opened."""

from libc.stdint cimport uint8_t, uint32_t
from libc.string cimport memcpy, memset

from .contest cimport Worker
from .scan cimport sort_rows
from .state cimport BYTE_CODES, LANES, Data, codes_of, reserve


cdef inline bint has_depths(const Data *data, int feature) noexcept nogil:
    """Whether an unsorted bin's rows say in their top byte how far into it they are."""
    return data.grid_steps[feature] != 0 and data.n_rows <= 1 << 24


cdef int order_by_bin(Worker *w, int feature, Order order) except -1 nogil:
    cdef const uint8_t *codes = codes_of(w.data, feature)
    cdef uint32_t ends[BYTE_CODES]
    cdef size_t found[8]
    cdef uint32_t entries[8]
    cdef Py_ssize_t row, group, n_rows = w.data.n_rows
    cdef uint8_t *depths = <uint8_t *>reserve(&w.run, n_rows)
    cdef int code, j
    cdef uint32_t *rows = order.rows
    if has_depths(w.data, feature):
        memcpy(depths, rows, n_rows)
    else:
        memset(depths, 0, n_rows)
    memset(ends, 0, sizeof(ends))
    for group in range(n_rows // 8):  # eight loads before any store, which would stall them
        for j in range(8):
            found[j] = codes[(8 * group + j) * LANES]
        for j in range(8):
            ends[found[j]] += 1
    for row in range(n_rows // 8 * 8, n_rows):
        ends[codes[row * LANES]] += 1
    for code in range(w.data.n_codes):
        order.start[code + 1] = order.start[code] + ends[code]
        ends[code] = order.start[code]
    for group in range(n_rows // 8):
        for j in range(8):
            found[j] = codes[(8 * group + j) * LANES]
            entries[j] = <uint32_t>(8 * group + j) | <uint32_t>depths[8 * group + j] << 24
        for j in range(8):
            ends[found[j]] += 1
            found[j] = ends[found[j]] - 1
        for j in range(8):
            rows[found[j]] = entries[j]
    for row in range(n_rows // 8 * 8, n_rows):
        code = codes[row * LANES]
        rows[ends[code]] = <uint32_t>row | <uint32_t>depths[row] << 24
        ends[code] += 1
    return 0


cdef int sort_by_depth(Worker *w, uint32_t *rows, Py_ssize_t count) except -1 nogil:
    """A rough sort that reads no value. It marks the last row of each depth."""
    cdef uint32_t *dealt = <uint32_t *>reserve(&w.entries, (count + 1) * sizeof(uint32_t))
    cdef uint32_t ends[256]
    cdef uint32_t start = 0, row, next_row = rows[0]
    cdef Py_ssize_t i
    memset(ends, 0, sizeof(ends))
    for i in range(count):  # a turn early, as in accumulate.pyx
        row, next_row = next_row, rows[min(i + 1, count - 1)]
        ends[row >> 24] += 1
    for i in range(256):
        start, ends[i] = start + ends[i], start
    next_row = rows[0]
    for i in range(count):
        row, next_row = next_row, rows[min(i + 1, count - 1)]
        start = ends[row >> 24]
        ends[row >> 24] = start + 1
        dealt[start] = row
    dealt[count] = ~dealt[count - 1]
    for i in range(count):
        rows[i] = dealt[i] & 0xFFFFFF | <uint32_t>((dealt[i] ^ dealt[i + 1]) >> 24 != 0) << 31
    return 0


cdef int sort_bin(Worker *w, int feature, Order order, int code, bint roughly) except -1 nogil:
    cdef uint32_t *rows = order.rows + order.start[code]
    cdef Py_ssize_t count = order.start[code + 1] - order.start[code], i
    if order.sorting[code] == UNSORTED and has_depths(w.data, feature):
        if roughly and count:
            order.sorting[code] = ROUGH
            return sort_by_depth(w, rows, count)
        for i in range(count):
            rows[i] &= 0xFFFFFF
    if order.sorting[code] < (ROUGH if roughly else SORTED):
        order.sorting[code] = SORTED
        sort_rows(w, feature, rows, count)
    return 0
