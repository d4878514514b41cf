"""Adding rows to one block's histogram.

Each row's codes are loaded a turn early. Hosts that disable speculative store bypass hold every
load until earlier stores have their addresses, which otherwise halves the speed.
"""

from libc.stdint cimport int32_t, int64_t, uint8_t, uint32_t, uint64_t
from libc.string cimport memcpy, memset

from .cpu cimport WIDE, prefetch, vector_level
from .state cimport (
    LANES,
    PY_BIG_ENDIAN,
    ROW_CELLS,
    block_codes,
    channels_of,
    fetch_values,
    has_wide_codes,
    lane_start,
    row_codes,
)
from .vectors cimport add_two, spread_four

cdef extern from *:
    """
    #include "cpu.h"
    ADA_WIDEN(ada_add_vectors)
    """
    void add_vectors_at "ada_add_vectors_at"(int level, void *addition) noexcept nogil

cdef enum:
    AHEAD = 96  # rows between a prefetch and its use
    MOST_PENDING = 16384  # rounding grows with the number of terms in one sum


cdef inline Py_ssize_t plane_size(const Addition *a) noexcept nogil:
    return a.data.block_bins[a.block] * LANES


cdef inline void add_lanes(
    const Addition *a, const double *values, Py_ssize_t step, bint packed, int lanes,
    double unit, bint whole, double *plane,
) noexcept nogil:
    cdef const uint8_t *codes = block_codes(a.data, a.block)
    cdef const int32_t *members = a.members
    cdef Py_ssize_t last = a.count - 1, row = members[0], next_row = members[min(1, last)], i
    cdef uint64_t word, next_word = row_codes(codes, row)
    cdef double value
    cdef int64_t steps
    cdef size_t cell
    cdef int lane
    for i in range(last + 1):
        word, next_word = next_word, row_codes(codes, next_row)
        value = values[(i if packed else row) * step]
        row = next_row
        if i + AHEAD <= last:
            prefetch(codes + <Py_ssize_t>members[i + AHEAD] * LANES)
            next_row = members[i + 2]
        else:
            next_row = members[min(i + 2, last)]
        steps = <int64_t>(value * unit) if whole else 0
        for lane in range(max(lanes, 1)):
            # No lanes stands for one feature with two-byte codes.
            cell = lane_start(word, lane) if lanes else word >> 48 * PY_BIG_ENDIAN & 0xFFFF
            if whole:
                (<int64_t *>plane + lane)[cell] += steps
            else:
                (plane + lane)[cell] += value


cdef inline const uint32_t *open_row(
    const Addition *a, Py_ssize_t i, Py_ssize_t *count
) noexcept nogil:
    """The cells of a run's sparse row."""
    cdef const int64_t *start = a.data.entry_start + a.block * a.data.n_rows
    prefetch(start + a.members[min(i + 16, a.count - 1)])
    prefetch(a.data.entry_cells + start[a.members[min(i + 8, a.count - 1)]])
    count[0] = start[a.members[i] + 1] - start[a.members[i]]
    return a.data.entry_cells + start[a.members[i]]


cdef inline void add_entries(
    const Addition *a, const double *values, Py_ssize_t step, double unit, bint whole, double *plane
) noexcept nogil:
    cdef const uint32_t *cells
    cdef size_t held[ROW_CELLS]
    cdef Py_ssize_t count = 0, i, turn
    cdef double value
    cdef int j
    for i in range(a.count):
        cells, value = open_row(a, i, &count), values[(i if a.packed else a.members[i]) * step]
        for turn in range(count // ROW_CELLS):
            for j in range(<int>ROW_CELLS):
                held[j] = cells[turn * ROW_CELLS + j]
            for j in range(<int>ROW_CELLS):
                if whole:
                    (<int64_t *>plane)[held[j]] += <int64_t>(value * unit)
                else:
                    plane[held[j]] += value


cdef inline void add_by_shape(
    const Addition *a, const double *values, Py_ssize_t step, double unit, bint whole, double *plane
) noexcept nogil:
    """Constant arguments give each common case a loop of its own."""
    if a.data.indptr != NULL:
        add_entries(a, values, step, unit, whole, plane)
        return
    cdef const int32_t *features = a.data.lane_feature + a.block * LANES
    if has_wide_codes(a.data, features[0]):
        add_lanes(a, values, step, a.packed, 0, unit, whole, plane)
    elif features[2] < 0:
        add_lanes(a, values, step, a.packed, 2, unit, whole, plane)
    elif features[4] < 0:
        add_lanes(a, values, step, a.packed, 4, unit, whole, plane)
    elif step != 1:
        add_lanes(a, values, step, a.packed, LANES, unit, whole, plane)
    elif a.packed:
        add_lanes(a, values, 1, True, LANES, unit, whole, plane)
    else:
        add_lanes(a, values, 1, False, LANES, unit, whole, plane)


cdef void add_scalars(
    const Addition *a, const double *values, Py_ssize_t step, double *plane
) noexcept nogil:
    add_by_shape(a, values, step, 0, False, plane)


cdef void add_integers(
    const Addition *a, const double *values, Py_ssize_t step, double unit, double *plane
) noexcept nogil:
    add_by_shape(a, values, step, unit, True, plane)


cdef void move_integers(
    double *pending, Py_ssize_t cells, double unit, double *plane
) noexcept nogil:
    cdef double step = 1 / unit
    cdef Py_ssize_t i
    for i in range(cells):
        plane[i] += (<const int64_t *>pending)[i] * step
    memset(pending, 0, cells * sizeof(double))


cdef inline void spread_row(
    const double *values, Py_ssize_t width, double **cells, int lanes
) noexcept nogil:
    cdef double held[2]
    cdef Py_ssize_t j = 0
    cdef int lane
    while j + 4 <= width:
        spread_four(cells, lanes, j, values + j)
        j += 4
    if width & 2:
        memcpy(held, values + j, 2 * sizeof(double))
        for lane in range(lanes):
            add_two(cells[lane] + j, held)
    for lane in range(lanes if width & 1 else 0):
        cells[lane][width - 1] += values[width - 1]


cdef inline void add_wide_row(
    const double *values, double *pending, Py_ssize_t width, uint64_t word, int lanes
) noexcept nogil:
    cdef double *cells[LANES]
    cdef int lane
    for lane in range(lanes):
        cells[lane] = pending + (lane_start(word, lane) + lane) * width
    spread_row(values, width, cells, lanes)


cdef inline void add_wide_entries(const Addition *a, Py_ssize_t width) noexcept nogil:
    cdef const uint32_t *entries
    cdef const double *values
    cdef double *cells[ROW_CELLS]
    cdef Py_ssize_t count = 0, i, turn
    cdef int j
    for i in range(a.count):
        entries = open_row(a, i, &count)
        values = a.values + (i if a.packed else a.members[i]) * width
        for turn in range(count // ROW_CELLS):
            for j in range(<int>ROW_CELLS):
                cells[j] = a.pending + entries[turn * ROW_CELLS + j] * width
            spread_row(values, width, cells, ROW_CELLS)


cdef inline void add_wide_rows(const Addition *a, Py_ssize_t width, int lanes) noexcept nogil:
    cdef const uint8_t *codes = block_codes(a.data, a.block)
    cdef const int32_t *members = a.members
    cdef Py_ssize_t last = a.count - 1, row = members[0], next_row = members[min(1, last)], i
    cdef uint64_t word, next_word = row_codes(codes, row)
    cdef const double *values = a.values
    cdef double *pending = a.pending
    cdef bint packed = a.packed
    if width == 2 and not packed and members[last] - row == last:  # a whole stripe
        for i in range(row, row + last):
            word, next_word = next_word, row_codes(codes, i + 1)
            add_wide_row(values + i * width, pending, width, word, lanes)
        add_wide_row(values + (row + last) * width, pending, width, next_word, lanes)
        return
    for i in range(last + 1):
        word, next_word = next_word, row_codes(codes, next_row)
        values = a.values + (i if packed else row) * width
        row, next_row = next_row, members[min(i + 2, last)]
        prefetch(codes + <Py_ssize_t>members[min(i + AHEAD, last)] * LANES)
        if not packed:
            fetch_values(a.values + members[min(i + 12, last)] * width, width)
        add_wide_row(values, pending, width, word, lanes)


cdef inline void add_vectors "ada_add_vectors"(void *addition) noexcept nogil:
    """Rows of several values, whose pending cells lie side by side."""
    cdef const Addition *a = <const Addition *>addition
    cdef bint is_sparse = a.data.indptr != NULL
    cdef bint few = not is_sparse and a.data.lane_feature[a.block * LANES + 2] < 0
    if is_sparse and a.rows.width == 2:
        add_wide_entries(a, 2)
    elif is_sparse:
        add_wide_entries(a, a.rows.width)
    elif a.rows.width == 2 and few:
        add_wide_rows(a, 2, 2)
    elif a.rows.width == 2:
        add_wide_rows(a, 2, LANES)
    elif few:
        add_wide_rows(a, a.rows.width, 2)
    else:
        add_wide_rows(a, a.rows.width, LANES)


cdef void flush(Addition *a) noexcept nogil:
    """Move the pending sums to their channels' planes."""
    cdef Py_ssize_t cells = plane_size(a), width = a.rows.width, start = 0, stop, i, j
    cdef const double *pending = a.pending
    cdef double *plane
    if a.n_pending == 0:
        return
    if a.units != NULL:
        move_integers(a.pending, cells, a.units[a.channels[0]], a.planes + a.channels[0] * cells)
        start = cells
    while start < cells:
        stop = cells if width == 1 else min(cells, start + 64)  # which stay in cache
        for j in range(width):
            plane = a.planes + a.channels[j] * cells
            for i in range(start, stop):
                plane[i] += pending[i * width + j]
        memset(a.pending + start * width, 0, (stop - start) * width * sizeof(double))
        start = stop
    a.n_pending = 0


cdef void add_run(Addition *a) noexcept nogil:
    """Add a run of rows of one group. Flush after the last."""
    cdef const int32_t *channels = channels_of(a.rows, a.members[0])
    cdef int width = a.rows.width, j
    cdef bint short_run = a.count <= (512 if width == 1 else a.data.block_bins[a.block])
    cdef bint is_wide = a.data.indptr == NULL and has_wide_codes(
        a.data, a.data.lane_feature[a.block * LANES]
    )
    if a.units == NULL and (short_run or width > 1 and is_wide):
        for j in range(width):
            add_scalars(a, a.values + j, width, a.planes + channels[j] * plane_size(a))
        return
    if channels != a.channels or a.units == NULL and a.n_pending >= MOST_PENDING:
        flush(a)
    a.channels = channels
    a.n_pending += a.count
    if a.units != NULL:
        add_integers(a, a.values, 1, a.units[channels[0]], a.pending)
    elif width == 1:
        add_scalars(a, a.values, 1, a.pending)
    else:
        add_vectors_at(min(vector_level(), <int>WIDE), a)  # AVX-512 is slower here


cdef void count_run(const Addition *a) noexcept nogil:
    cdef double one = 1
    if a.units == NULL:
        add_scalars(a, &one, 0, a.planes + a.rows.n_channels * plane_size(a))
    else:
        add_integers(a, &one, 0, 1, a.pending + a.rows.width * plane_size(a))


cdef void flush_counts(const Addition *a) noexcept nogil:
    cdef Py_ssize_t cells = plane_size(a)
    move_integers(a.pending + a.rows.width * cells, cells, 1, a.planes + a.rows.n_channels * cells)
