"""Adding rows to one block's histogram."""

from libc.stdint cimport int32_t, uint8_t, uint16_t
from libc.string cimport memcpy, memset

from .cpu cimport prefetch, use_avx2
from .state cimport LANES, channels_of, has_wide_codes

cdef extern from *:
    """
    #include "cpu.h"
    ADA_WIDEN(ada_add_vectors)
    """
    void add_vectors_avx2 "ada_add_vectors_avx2"(void *addition) noexcept nogil

cdef enum:
    AHEAD = 24  # rows between a prefetch and its use
    MOST_PENDING = 16384  # rounding grows with the number of terms in one sum
    TILE = 1024


cdef inline const uint8_t *block_codes(const Addition *a) noexcept nogil:
    return a.data.codes + a.block * a.data.n_rows * LANES


cdef inline Py_ssize_t plane_size(const Addition *a) noexcept nogil:
    return a.data.block_bins[a.block] * LANES


cdef inline void add_lanes(
    const Addition *a, const double *values, Py_ssize_t step, bint packed, int lanes, double *plane
) noexcept nogil:
    cdef const uint8_t *codes = block_codes(a)
    cdef const int32_t *members = a.members
    cdef const uint8_t *code
    cdef Py_ssize_t count = a.count, i, row
    cdef double value
    cdef int lane
    for i in range(count):
        if i + AHEAD < count:
            prefetch(codes + <Py_ssize_t>members[i + AHEAD] * LANES)
        row = members[i]
        code = codes + row * LANES
        value = values[(i if packed else row) * step]
        for lane in range(lanes):
            plane[<size_t>code[lane] * LANES + lane] += value


cdef void add_scalars(
    const Addition *a, const double *values, Py_ssize_t step, double *plane
) noexcept nogil:
    cdef const int32_t *features = a.data.lane_feature + a.block * LANES
    cdef Py_ssize_t i
    cdef uint16_t code
    if has_wide_codes(a.data, features[0]):
        for i in range(a.count):
            memcpy(&code, block_codes(a) + <Py_ssize_t>a.members[i] * LANES, 2)
            plane[code] += values[(i if a.packed else a.members[i]) * step]
    # Constant arguments give each common case a loop of its own.
    elif features[2] < 0:
        add_lanes(a, values, step, a.packed, 2, plane)
    elif features[4] < 0:
        add_lanes(a, values, step, a.packed, 4, plane)
    elif step != 1:
        add_lanes(a, values, step, a.packed, LANES, plane)
    elif a.packed:
        add_lanes(a, values, 1, True, LANES, plane)
    else:
        add_lanes(a, values, 1, False, LANES, plane)


cdef inline void add_slice(
    const Addition *a, Py_ssize_t start, Py_ssize_t stop, Py_ssize_t offset, int size, int lanes
) noexcept nogil:
    """Add values[offset:offset + size] of these rows to every lane."""
    cdef const uint8_t *codes = block_codes(a)
    cdef const int32_t *members = a.members
    cdef const double *values = a.values + offset
    cdef double *pending = a.pending + offset * plane_size(a)
    cdef Py_ssize_t width = a.rows.width, i, row
    cdef bint packed = a.packed
    cdef double held[4]
    cdef double summed[4]
    cdef double *cell
    cdef int lane, j
    for i in range(start, stop):
        row = members[i]
        for j in range(size):
            held[j] = values[(i if packed else row) * width + j]
        for lane in range(lanes):
            cell = pending + (<size_t>codes[row * LANES + lane] * LANES + lane) * size
            for j in range(size):
                summed[j] = cell[j] + held[j]
            for j in range(size):
                cell[j] = summed[j]


cdef inline int slice_size(Py_ssize_t remaining) noexcept nogil:
    return 4 if remaining >= 4 else 2 if remaining >= 2 else 1


cdef inline void add_vectors "ada_add_vectors"(void *addition) noexcept nogil:
    """Rows of several values: each slice of them has pending cells of its own, kept together."""
    cdef const Addition *a = <const Addition *>addition
    cdef bint few = a.data.lane_feature[a.block * LANES + 2] < 0
    cdef Py_ssize_t start = 0, stop, offset
    cdef int size
    while start < a.count:
        stop = min(a.count, start + TILE)
        offset = 0
        while offset < a.rows.width:
            size = slice_size(a.rows.width - offset)
            if size == 4 and few:
                add_slice(a, start, stop, offset, 4, 2)
            elif size == 4:
                add_slice(a, start, stop, offset, 4, LANES)
            elif size == 2 and few:
                add_slice(a, start, stop, offset, 2, 2)
            elif size == 2:
                add_slice(a, start, stop, offset, 2, LANES)
            else:
                add_slice(a, start, stop, offset, 1, LANES)
            offset += size
        start = stop


cdef void flush(Addition *a) noexcept nogil:
    """Move the pending sums to their channels' planes."""
    cdef Py_ssize_t cells = plane_size(a), offset = 0, i
    cdef const double *pending
    cdef double *plane
    cdef int size, j
    if a.n_pending == 0:
        return
    while offset < a.rows.width:
        size = slice_size(a.rows.width - offset)
        for j in range(size):
            plane = a.planes + a.channels[offset + j] * cells
            pending = a.pending + offset * cells + j
            for i in range(cells):
                plane[i] += pending[i * size]
        offset += size
    memset(a.pending, 0, cells * a.rows.width * sizeof(double))
    a.n_pending = 0


cdef void add_run(Addition *a) noexcept nogil:
    """Add a run of rows of one group. Flush after the last."""
    cdef const int32_t *channels = channels_of(a.rows, a.members[0])
    cdef int width = a.rows.width, j
    cdef bint short_run = a.count <= 2 * a.data.block_bins[a.block]
    if short_run or width > 1 and has_wide_codes(a.data, a.data.lane_feature[a.block * LANES]):
        for j in range(width):
            add_scalars(a, a.values + j, width, a.planes + channels[j] * plane_size(a))
        return
    if channels != a.channels or a.n_pending >= MOST_PENDING:
        flush(a)
    a.channels = channels
    a.n_pending += a.count
    if width == 1:
        add_scalars(a, a.values, 1, a.pending)
    elif use_avx2():
        add_vectors_avx2(a)
    else:
        add_vectors(a)


cdef void count_run(const Addition *a) noexcept nogil:
    cdef double one = 1
    add_scalars(a, &one, 0, a.planes + a.rows.n_channels * plane_size(a))
