# C views of the buffers that _kernels/buffers.py describes.

from libc.stdint cimport int32_t, int64_t, uint8_t, uint16_t, uint32_t, uint64_t
from libc.stdlib cimport realloc
from libc.string cimport memcpy, memset

from .cpu cimport prefetch
from .vectors cimport add_four_rows

cdef extern from "Python.h":
    const int PY_BIG_ENDIAN

cdef enum:
    LANES = 8
    BYTE_CODES = 256
    ROW_CELLS = 4  # of a sparse row, added at once
    WIDE_AHEAD = 24  # rows of many values between a prefetch and its use
    SHORT_RUN = 16  # rows a stripe, under which a node isn't worth taking stripe by stripe

# A run is rows in order of value. Its top bit marks a row that a split can follow.
cdef enum:
    ROW = 0x7FFFFFFF

cdef enum Criterion:
    GINI, ENTROPY, ERROR, SIGN_SQUARES, SIGN_ROOTS, SQUARES

cdef struct Node:
    int32_t feature, left, missing_left, parent
    int64_t n_rows
    double threshold, lower, upper, gain, cover

cdef struct Data:
    Py_ssize_t n_rows
    int n_features
    const int32_t *source
    const int32_t *n_categories
    const char *cells  # the dense array, or the stored values of sparse columns
    bint is_double
    Py_ssize_t row_stride, column_stride
    const int32_t *indices
    const int64_t *indptr  # NULL if dense
    bint exact
    int n_blocks, n_codes
    uint8_t *codes
    const double *cuts
    double *extents
    const uint8_t *measured
    const double *grid_steps
    uint32_t *order
    const int32_t *lane_feature
    const int32_t *block_bins
    const int32_t *feature_lane
    # Sparse blocks: per block and row, where its cells start. Spare cells fill them up to fours.
    const int64_t *entry_start
    const uint32_t *entry_cells

cdef struct Rows:
    double *values
    double *owed
    int width, n_channels, n_stripes
    const int32_t *channel_of
    # Unless NULL: each value's least channel, and per group the one value that may add to another.
    const int32_t *usual_channel
    const int32_t *odd_value
    const uint16_t *group
    const int32_t *stripe_start
    Py_ssize_t second_group  # its first row, if there are two groups; else -1
    int32_t *members  # two lists of n_rows; a node's rows lie together in one, in order
    Py_ssize_t *first_member  # per node
    Node *nodes
    double *stats
    uint32_t *bits
    int n_words

cdef struct Marks:
    # A row of target t has the mark first + t. Older marks are lower, so they are seldom wiped.
    uint8_t *of_row  # NULL if the one target has every row
    uint32_t first, last

cdef struct Buffer:
    char *data
    size_t capacity, size


cdef inline int out_of_memory() except -1 with gil:
    raise MemoryError()


cdef inline int enlarge(Buffer *buffer, size_t size) except -1 nogil:
    cdef size_t capacity = max(size, 2 * buffer.capacity)
    cdef char *data = <char *>realloc(buffer.data, capacity + 1)
    if data == NULL:
        return out_of_memory()
    memset(data + buffer.capacity, 0, capacity - buffer.capacity)
    buffer.data = data
    buffer.capacity = capacity
    return 0


cdef inline void *reserve(Buffer *buffer, size_t size) except NULL nogil:
    """Make room for `size` bytes, keeping what is there. New bytes are zero."""
    if size > buffer.capacity or buffer.data == NULL:
        enlarge(buffer, size)
    return buffer.data


cdef inline void *append(Buffer *buffer, size_t size) except NULL nogil:
    buffer.size += size
    return <char *>reserve(buffer, buffer.size) + buffer.size - size


cdef inline double *aligned(double *address) noexcept nogil:
    """The next start of a cache line."""
    return address + (0 - <size_t>address) % 64 // sizeof(double)


cdef inline double read_cell(const char *cell, bint is_double) noexcept nogil:
    return (<const double *>cell)[0] if is_double else (<const float *>cell)[0]


cdef inline const char *dense_cell(const Data *data, int feature, Py_ssize_t row) noexcept nogil:
    return data.cells + data.source[row] * data.row_stride + feature * data.column_stride


cdef inline double dense_value(const Data *data, int feature, Py_ssize_t row) noexcept nogil:
    return read_cell(dense_cell(data, feature, row), data.is_double)


cdef inline double stored_value(const Data *data, int64_t entry) noexcept nogil:
    return read_cell(data.cells + entry * data.row_stride, data.is_double)


cdef inline int64_t seek(const Data *data, int64_t low, int64_t end, int32_t wanted) noexcept nogil:
    """The first of these entries whose row is the wanted one or later. Near ones are found soon."""
    cdef int64_t high = low, middle, step = 1
    while high < end and data.indices[high] < wanted:
        low = high + 1
        high += step
        step *= 2
    high = min(high, end)
    while low < high:
        middle = (low + high) >> 1
        if data.indices[middle] < wanted:
            low = middle + 1
        else:
            high = middle
    return low


cdef inline double sparse_value(const Data *data, int feature, Py_ssize_t row) noexcept nogil:
    cdef int32_t wanted = data.source[row]
    cdef int64_t end = data.indptr[feature + 1]
    cdef int64_t entry = seek(data, data.indptr[feature], end, wanted)
    return stored_value(data, entry) if entry < end and data.indices[entry] == wanted else 0.0


cdef inline const uint8_t *codes_of(const Data *data, int feature) noexcept nogil:
    """A row's code is at `row * LANES`."""
    cdef Py_ssize_t lane = data.feature_lane[feature]
    return data.codes + (lane // LANES) * data.n_rows * LANES + lane % LANES


cdef inline const uint8_t *block_codes(const Data *data, Py_ssize_t block) noexcept nogil:
    return data.codes + block * data.n_rows * LANES


cdef inline uint64_t row_codes(const uint8_t *codes, Py_ssize_t row) noexcept nogil:
    cdef uint64_t word
    memcpy(&word, codes + row * LANES, LANES)
    return word


cdef inline size_t lane_start(uint64_t word, int lane) noexcept nogil:
    """The first cell of the bin that this lane names, in one row's codes."""
    return (word >> 8 * (LANES - 1 - lane if PY_BIG_ENDIAN else lane) & 0xFF) * LANES


cdef inline const double *extent_of(const Data *data, int feature, int code) noexcept nogil:
    return data.extents + 2 * (<Py_ssize_t>feature * data.n_codes + code)


cdef inline double cut_of(const Data *data, int feature, int code) noexcept nogil:
    return data.cuts[<Py_ssize_t>feature * data.n_codes + code]


cdef inline bint has_wide_codes(const Data *data, int feature) noexcept nogil:
    return data.n_categories[feature] >= BYTE_CODES


cdef inline int32_t *members_of(const Rows *rows, Py_ssize_t node) noexcept nogil:
    return rows.members + rows.first_member[node]


cdef inline bint is_short(const Rows *rows, Py_ssize_t node) noexcept nogil:
    return rows.nodes[node].n_rows < SHORT_RUN * rows.n_stripes


cdef inline bint is_owed(const Rows *rows) noexcept nogil:
    """Whether two channels' values are yet to be multiplied by rows.owed."""
    return rows.owed[0] != 1 or rows.owed[1] != 1


cdef inline Py_ssize_t count_below(
    const int32_t *rising, Py_ssize_t count, int32_t limit
) noexcept nogil:
    cdef Py_ssize_t below = 0, half
    while count > 1:
        half = count // 2
        below += half if rising[below + half - 1] < limit else 0
        count -= half
    return below + (rising[below] < limit)


cdef inline Py_ssize_t first_run(
    const Rows *rows, const int32_t *members, Py_ssize_t count, int *stripe
) noexcept nogil:
    """How many of these rows are in the first one's stripe, and which stripe that is."""
    stripe[0] = <int>count_below(rows.stripe_start + 1, rows.n_stripes, members[0] + 1)
    cdef int32_t end = rows.stripe_start[stripe[0] + 1]
    if members[count - 1] < end:
        return count
    return count_below(members, min(count, <Py_ssize_t>end - members[0]), end)


cdef inline const int32_t *channels_of(const Rows *rows, Py_ssize_t row) noexcept nogil:
    return rows.channel_of + <Py_ssize_t>rows.group[row] * rows.width


cdef inline void fetch_values(const double *values, Py_ssize_t width) noexcept nogil:
    """Prefetch one row's."""
    cdef Py_ssize_t line
    prefetch(values)
    for line in range(width // 8 + (width > 2)):
        prefetch(values + min(8 * line + 8, width - 1))


cdef inline const double *values_of(const Rows *rows, uint32_t row) noexcept nogil:
    return rows.values + <Py_ssize_t>(row & ROW) * rows.width


cdef inline void sum_wide(
    const Rows *rows, const uint32_t *run, Py_ssize_t count, Py_ssize_t n_listed, double *sums
) noexcept nogil:
    """Sum the first `count` rows of a list, value by value, and prefetch those that follow."""
    cdef const double *four[4]
    cdef Py_ssize_t width = rows.width, i, j
    memset(sums, 0, width * sizeof(double))
    for i in range(count // 4):
        for j in range(4):
            four[j] = values_of(rows, run[4 * i + j])
            fetch_values(values_of(rows, run[min(4 * i + j + WIDE_AHEAD, n_listed - 1)]), width)
        add_four_rows(sums, four, width)
    for i in range(count // 4 * 4, count):
        for j in range(width):
            sums[j] += values_of(rows, run[i])[j]


cdef inline uint64_t bits_of(double value) noexcept nogil:
    cdef uint64_t bits
    memcpy(&bits, &value, 8)
    return bits


cdef inline double from_bits(uint64_t bits) noexcept nogil:
    cdef double value
    memcpy(&value, &bits, 8)
    return value
