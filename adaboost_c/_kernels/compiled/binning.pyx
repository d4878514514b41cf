"""Values to bin codes."""

from cpython.buffer cimport PyBUF_STRIDES, PyBuffer_Release, PyObject_GetBuffer
from libc.math cimport INFINITY
from libc.stdint cimport int32_t, int64_t, uint8_t, uint16_t
from libc.string cimport memcpy, memset

from .state cimport LANES, Data, dense_value, has_wide_codes, read_cell

cdef enum:
    TILE = 512  # rows that stay in cache while each feature is read from them
    ABREAST = 8  # searches in flight, to hide their latency


cdef void *address_of(object array) except? NULL:
    """The caller keeps the array alive."""
    cdef Py_buffer view
    PyObject_GetBuffer(array, &view, PyBUF_STRIDES)
    cdef void *address = view.buf
    PyBuffer_Release(&view)
    return address


cdef int view_columns(object columns, Data *data) except -1:
    matrix, bins = columns.matrix, columns.bins
    memset(data, 0, sizeof(Data))
    data.n_rows = len(columns.source)
    data.n_features = len(columns.n_categories)
    data.source = <const int32_t *>address_of(columns.source)
    data.n_categories = <const int32_t *>address_of(columns.n_categories)
    cells = matrix.data if bins is None else matrix
    data.cells = <const char *>address_of(cells)
    data.is_double = cells.itemsize == 8
    data.row_stride = cells.strides[0]
    data.exact = bins is None or bins.exact
    if bins is None:
        data.indices = <const int32_t *>address_of(matrix.indices)
        data.indptr = <const int64_t *>address_of(matrix.indptr)
        return 0
    data.column_stride = cells.strides[1]
    data.n_blocks = len(bins.block_bins)
    data.n_codes = bins.cuts.shape[1]
    data.codes = <uint8_t *>address_of(columns.codes)
    data.extents = <double *>address_of(columns.extents)
    data.cuts = <const double *>address_of(bins.cuts)
    data.lane_feature = <const int32_t *>address_of(bins.lane_feature)
    data.block_bins = <const int32_t *>address_of(bins.block_bins)
    data.feature_lane = <const int32_t *>address_of(bins.feature_lane)
    return 0


cdef void bin_numbers(
    const Data *data, int feature, const Py_ssize_t *offsets, int count, uint8_t *codes
) noexcept nogil:
    cdef const char *column = data.cells + feature * data.column_stride
    cdef const double *cuts = data.cuts + <Py_ssize_t>feature * data.n_codes
    cdef double *extents = data.extents + <Py_ssize_t>feature * data.n_codes * 2
    cdef double values[TILE]
    cdef size_t below[ABREAST]
    cdef size_t step, first_step = data.n_codes // 2, code
    cdef bint is_double = data.is_double
    cdef int start = 0, i
    cdef double x
    while first_step and cuts[first_step] == INFINITY:
        first_step //= 2
    for i in range((count + ABREAST - 1) // ABREAST * ABREAST):
        values[i] = read_cell(column + offsets[i], is_double)
    while start < count:
        for i in range(ABREAST):
            below[i] = 0
        step = first_step
        while step:
            for i in range(ABREAST):
                code = below[i] + step
                below[i] = code if values[start + i] > cuts[code] else below[i]
            step //= 2
        for i in range(min(<int>ABREAST, count - start)):
            x = values[start + i]
            code = below[i] + (x == x)
            codes[(start + i) * LANES] = <uint8_t>code
            # A NaN leaves code 0 with itself as its least value, which marks missing values.
            extents[2 * code] = extents[2 * code] if extents[2 * code] < x else x
            extents[2 * code + 1] = extents[2 * code + 1] if extents[2 * code + 1] > x else x
        start += ABREAST


cdef void bin_categories(
    const Data *data, int feature, Py_ssize_t start, int count, uint8_t *codes
) noexcept nogil:
    cdef uint16_t code
    cdef double x
    cdef int i
    for i in range(count):
        x = dense_value(data, feature, start + i)
        code = <uint16_t>x + 1 if 0 <= x < data.n_categories[feature] else 0
        if has_wide_codes(data, feature):
            memcpy(codes + i * LANES, &code, 2)
        else:
            codes[i * LANES] = <uint8_t>code


def bin_rows(columns, Py_ssize_t start, Py_ssize_t stop, int part, int parts):
    """Fill the codes and widen the extents for these rows, in one part of the blocks."""
    cdef Data data
    cdef Py_ssize_t offsets[TILE]
    cdef int count, block, lane, feature, i
    cdef uint8_t *codes
    view_columns(columns, &data)
    with nogil:
        while start < stop:
            count = <int>min(<Py_ssize_t>TILE, stop - start)
            for i in range(TILE):
                offsets[i] = data.source[start + min(i, count - 1)] * data.row_stride
            block = part
            while block < data.n_blocks:
                for lane in range(LANES):
                    feature = data.lane_feature[block * LANES + lane]
                    codes = data.codes + (block * data.n_rows + start) * LANES + lane
                    if feature < 0:
                        break
                    if data.n_categories[feature]:
                        bin_categories(&data, feature, start, count, codes)
                    else:
                        bin_numbers(&data, feature, offsets, count, codes)
                block += parts
            start += count
