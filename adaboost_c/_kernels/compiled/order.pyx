"""A feature's rows by bin, listed on first use. A bin is sorted when it is first opened."""

from libc.stdint cimport uint8_t, uint32_t
from libc.string cimport memcpy, memset

from .contest cimport Worker
from .crew cimport Crew, Task
from .runs cimport start_of_value
from .scan cimport sort_rows
from .state cimport BYTE_CODES, LANES, Buffer, Data, codes_of, reserve

cdef struct Listing:
    # A counting sort, of which each part takes a range of rows.
    const uint8_t *codes
    uint32_t *rows
    Py_ssize_t n_rows
    int parts
    bint has_depths
    uint32_t *places  # per part and code: its count, and then where its rows go
    uint8_t *depths  # out of the way of the rows


cdef inline bint has_depths(const Data *data, int feature) noexcept nogil:
    """Whether an unsorted bin's rows say in their top byte how far into it they are."""
    return data.grid_steps[feature] != 0 and data.n_rows <= 1 << 24


cdef int count_part(Listing *job, int part) except -1 nogil:
    cdef Py_ssize_t start = job.n_rows * part // job.parts
    cdef Py_ssize_t stop = job.n_rows * (part + 1) // job.parts
    cdef const uint8_t *codes = job.codes
    cdef uint32_t counts[BYTE_CODES]
    cdef size_t found[8]
    cdef int j
    if job.has_depths:
        memcpy(job.depths + start, <uint8_t *>job.rows + start, stop - start)
    else:
        memset(job.depths + start, 0, stop - start)
    memset(counts, 0, sizeof(counts))
    while start + 8 <= stop:  # eight loads before any store, which would stall them
        for j in range(8):
            found[j] = codes[(start + j) * LANES]
        for j in range(8):
            counts[found[j]] += 1
        start += 8
    while start < stop:
        counts[codes[start * LANES]] += 1
        start += 1
    memcpy(job.places + part * BYTE_CODES, counts, sizeof(counts))
    return 0


cdef int place_part(Listing *job, int part) except -1 nogil:
    cdef Py_ssize_t start = job.n_rows * part // job.parts
    cdef Py_ssize_t stop = job.n_rows * (part + 1) // job.parts
    cdef const uint8_t *codes = job.codes
    cdef const uint8_t *depths = job.depths
    cdef uint32_t *rows = job.rows
    cdef uint32_t ends[BYTE_CODES]
    cdef uint32_t entries[8]
    cdef size_t found[8]
    cdef int j
    memcpy(ends, job.places + part * BYTE_CODES, sizeof(ends))
    while start + 8 <= stop:
        for j in range(8):
            found[j] = codes[(start + j) * LANES]
            entries[j] = <uint32_t>(start + j) | <uint32_t>depths[start + j] << 24
        for j in range(8):
            ends[found[j]] += 1
            found[j] = ends[found[j]] - 1
        for j in range(8):
            rows[found[j]] = entries[j]
        start += 8
    while start < stop:
        rows[ends[codes[start * LANES]]] = <uint32_t>start | <uint32_t>depths[start] << 24
        ends[codes[start * LANES]] += 1
        start += 1
    return 0


cdef int order_by_bin(
    Crew crew, const Data *data, int feature, Order order, Buffer *room
) except -1:
    cdef double work = 1.0 * data.n_rows
    cdef int parts = crew.parts_for(work), code, part
    cdef uint32_t *places = <uint32_t *>reserve(room, 4 * parts * BYTE_CODES + data.n_rows)
    cdef uint32_t *place
    cdef uint32_t total = 0
    cdef Listing job = Listing(
        codes_of(data, feature), order.rows, data.n_rows, parts, has_depths(data, feature), places,
        <uint8_t *>(places + parts * BYTE_CODES),
    )
    crew.run(<Task>count_part, &job, work)
    for code in range(data.n_codes):
        for part in range(parts):
            place = places + part * BYTE_CODES + code
            total, place[0] = total + place[0], total
        order.start[code + 1] = total
    return crew.run(<Task>place_part, &job, work)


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


cdef int sort_bin(Worker *w, int feature, Order order, int code) except -1 nogil:
    """Sort it roughly if it has depths, until scans have sorted as many rows as it holds."""
    cdef uint32_t *rows = order.rows + order.start[code]
    cdef Py_ssize_t count = order.start[code + 1] - order.start[code]
    cdef Py_ssize_t n_tied
    if order.sorting[code] == UNSORTED and has_depths(w.data, feature) and count:
        order.sorting[code] = ROUGH
        return sort_by_depth(w, rows, count)
    if order.sorting[code] == UNSORTED or order.sorting[code] >= ROUGH + count:
        order.sorting[code] = SORTED
        sort_rows(w, feature, rows, count)
        n_tied = count - start_of_value(rows, max(count - 1, 0))
        order.n_last_ties[code] = <uint32_t>(n_tied if n_tied > 1 else 0)
    return 0
