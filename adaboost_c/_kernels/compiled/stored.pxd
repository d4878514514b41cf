# Finding which of a node's rows have a stored value in a sparse column.

from libc.stdint cimport INT32_MAX, int32_t, int64_t, uint16_t, uint64_t
from libc.string cimport memset

from .state cimport Data, Rows, seek

cdef enum:
    LOOKED_UP = 64  # rows at once
    WIDEST_SPAN = 16384  # of the matrix's rows, in a table
    ENTRIES_A_SEARCH = 32  # that can be put in a table in the time of one search

cdef struct Reader:
    # Each group's rows are in the matrix's order, so the cursor seldom goes back.
    const Data *data
    int64_t start, cursor, end
    int32_t last_row
    double density


cdef inline Reader start_reading(const Data *data, int feature) noexcept nogil:
    cdef int64_t start = data.indptr[feature], end = data.indptr[feature + 1]
    return Reader(data, start, end, end, INT32_MAX, (end - start) / <double>data.n_rows)


cdef inline bint move_to(Reader *reader, int32_t row) noexcept nogil:
    """Return whether this row of the matrix is stored."""
    cdef int64_t cursor = reader.start if row < reader.last_row else reader.cursor
    reader.cursor, reader.last_row = seek(reader.data, cursor, reader.end, row), row
    return reader.cursor < reader.end and reader.data.indices[reader.cursor] == row


cdef inline uint64_t find_stored(
    Reader *reader, const Rows *rows, const int32_t *members, Py_ssize_t count, int64_t *entries
) noexcept nogil:
    """Return a bit for each row that is stored, and fill in those rows' entries.

    Rows that lie close together are looked up in a table, as searches are mispredicted.
    """
    cdef const int32_t *source = reader.data.source
    cdef const int32_t *indices = reader.data.indices
    cdef int32_t first = source[members[0]], last = source[members[count - 1]]
    cdef uint16_t table[WIDEST_SPAN]
    cdef uint64_t stored = 0
    cdef int64_t before, entry, place
    cdef Py_ssize_t i
    if rows.group[members[0]] != rows.group[members[count - 1]] or (
        last - first >= WIDEST_SPAN or (last - first) * reader.density > ENTRIES_A_SEARCH * count
    ):
        for i in range(count):
            stored |= <uint64_t>move_to(reader, source[members[i]]) << i
            entries[i] = reader.cursor
        return stored
    move_to(reader, first)
    before, entry = reader.cursor - 1, reader.cursor
    if entry == reader.end or indices[entry] > last:
        return 0
    memset(table, 0, (last - first + 1) * sizeof(uint16_t))
    while entry < reader.end and indices[entry] <= last:
        table[indices[entry] - first] = <uint16_t>(entry - before)
        entry += 1
    reader.cursor, reader.last_row = entry, last
    for i in range(count - 1, -1, -1):
        place = table[source[members[i]] - first]
        stored, entries[i] = 2 * stored + (place != 0), before + place
    return stored
