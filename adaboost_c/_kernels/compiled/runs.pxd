# Finding values and targets in a run: rows in order of value, whose top bit marks a value's last.

from libc.stdint cimport uint8_t, uint32_t, uint64_t
from libc.string cimport memcpy

from .cpu cimport prefetch
from .state cimport ROW, Marks
from .vectors cimport lowest_bit, match_bytes

cdef enum:
    STRIDE = 16  # rows that are skipped at once, and that fill a cache line


cdef inline bint is_marked(uint32_t row) noexcept nogil:
    return row >> 31


cdef inline Py_ssize_t count_marks(const uint32_t *rows, Py_ssize_t count) noexcept nogil:
    cdef uint32_t marks = 0
    cdef Py_ssize_t i
    for i in range(count):
        marks += rows[i] >> 31
    return marks


cdef inline Py_ssize_t start_of_value(const uint32_t *rows, Py_ssize_t at) noexcept nogil:
    while at >= STRIDE and not count_marks(rows + at - STRIDE, STRIDE):
        at -= STRIDE
    while at and not is_marked(rows[at - 1]):
        at -= 1
    return at


cdef inline Py_ssize_t end_of_value(
    const uint32_t *rows, Py_ssize_t at, Py_ssize_t count
) noexcept nogil:
    while not is_marked(rows[at]) and at + STRIDE < count and not count_marks(rows + at, STRIDE):
        at += STRIDE
    while not is_marked(rows[at]) and at + 1 < count:
        at += 1
    return at + 1


cdef inline uint64_t match_rows(
    const uint32_t *rows, Py_ssize_t count, const uint8_t *of_row, uint8_t wanted
) noexcept nogil:
    """A bit for each of up to 64 rows."""
    cdef uint8_t found[64]
    cdef uint8_t eight[8]
    cdef uint64_t mask = 0
    cdef Py_ssize_t i, j
    if count < 64:
        for i in range(count):
            mask |= <uint64_t>(of_row[rows[i] & ROW] == wanted) << i
        return mask
    for i in range(8):  # eight loads before any store, which would stall them
        for j in range(8):
            eight[j] = of_row[rows[8 * i + j] & ROW]
        for j in range(8):
            found[8 * i + j] = eight[j]
    return match_bytes(found, wanted)


cdef inline Py_ssize_t sift(
    const uint32_t *rows, Py_ssize_t count, Marks marks, int target, uint32_t *out
) noexcept nogil:
    """Keep one target's rows from out[1] on. Each inherits the marks of those dropped after it."""
    cdef Py_ssize_t i, start = 0, fetched = 0, size, n_marks, kept = 0
    cdef uint32_t last, row, keep
    cdef uint64_t mask
    out[0] = ~<uint32_t>0
    while start < count:
        size = min(count - start, 64)
        while fetched < min(start + 256, count):
            prefetch(rows + fetched)
            fetched += STRIDE
        mask = match_rows(rows + start, size, marks.of_row, <uint8_t>(marks.first + target))
        if mask == ~<uint64_t>0:  # as in a node that is a range of this feature
            memcpy(out + kept + 1, rows + start, 64 * sizeof(uint32_t))
            kept, start = kept + 64, start + 64
            continue
        n_marks, last = count_marks(rows + start, size), out[kept]
        if mask == 0:
            out[kept] |= <uint32_t>(n_marks > 0) << 31
        elif n_marks == 0 or n_marks == size and is_marked(last):  # nothing to inherit
            while mask:
                kept += 1
                out[kept], mask = rows[start + lowest_bit(mask)], mask & (mask - 1)
        else:
            for i in range(size):
                row, keep = rows[start + i], mask >> i & 1
                last = (row & (0 - keep)) | ((last | (row & ~<uint32_t>ROW)) & (keep - 1))
                kept += keep
                out[kept] = last
        start += size
    return kept
