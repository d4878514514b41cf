# Finding values and targets in a run: rows in order of value, whose top bit marks a value's last.

from libc.stdint cimport uint8_t, uint32_t, uint64_t
from libc.string cimport memcpy

from .cpu cimport prefetch
from .state cimport ROW, Marks
from .vectors cimport lowest_bit, match_bytes, top_bits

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
    cdef Py_ssize_t i, start = 0, fetched = 0, size, kept = 0
    cdef uint32_t last
    cdef uint64_t mask, marked, passed
    out[0] = 0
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
        marked = 0
        for i in range(size // 4):
            marked |= <uint64_t>top_bits(rows + start + 4 * i) << 4 * i
        for i in range(size // 4 * 4, size):
            marked |= <uint64_t>is_marked(rows[start + i]) << i
        last = out[kept]
        while mask:
            passed = ~mask & (mask - 1)  # the bits below the next row to keep
            out[kept] = last | <uint32_t>(marked & passed != 0) << 31
            last, kept = rows[start + lowest_bit(mask)], kept + 1
            mask, marked = mask & (mask - 1), marked & ~passed
        out[kept] = last | <uint32_t>(marked != 0) << 31
        start += size
    return kept
