"""Values to bin codes."""

from libc.math cimport INFINITY, NAN
from libc.stdint cimport int32_t, int64_t, uint8_t, uint16_t, uint32_t, uint64_t
from libc.stdlib cimport free, malloc
from libc.string cimport memcpy, memset

from .arrays cimport address_of
from .cpu cimport prefetch
from .grid cimport TILE, Grid, bin_on_grid, plan_grid
from .state cimport LANES, Data, bits_of, has_wide_codes, read_cell

cdef enum:
    BLOCKS = 8  # read from one tile
    ABREAST = 8  # searches in flight, to hide their latency
    SLOTS = 2048  # equal steps of a feature's range, each with the first cut that it can reach

cdef struct Guide:
    double start, scale  # a scale of 0 means that the slots are not used
    double first_slot, last_slot  # as constants, they would be compiled to blends, not min and max
    size_t first_step
    bint measures
    uint8_t cuts_below[SLOTS]

cdef union Route:
    Guide guide
    Grid grid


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
    data.measured = <const uint8_t *>address_of(bins.measured)
    data.grid_steps = <const double *>address_of(bins.grid_steps)
    data.order = <uint32_t *>address_of(columns.order)
    data.cuts = <const double *>address_of(bins.cuts)
    data.lane_feature = <const int32_t *>address_of(bins.lane_feature)
    data.block_bins = <const int32_t *>address_of(bins.block_bins)
    data.feature_lane = <const int32_t *>address_of(bins.feature_lane)
    return 0


cdef inline int32_t slot_of(double x, const Guide *guide) noexcept nogil:
    cdef double slot = (x - guide.start) * guide.scale
    slot = slot if slot > guide.first_slot else guide.first_slot
    return <int32_t>(slot if slot < guide.last_slot else guide.last_slot)


cdef void plan_search(const Data *data, int feature, bint slots, Guide *guide) noexcept nogil:
    cdef const double *cuts = data.cuts + <Py_ssize_t>feature * data.n_codes
    cdef int n_cuts = 0, cut = 0, crowd = 0, slot, first
    cdef double scale
    while cuts[n_cuts + 1] < INFINITY:
        n_cuts += 1
    guide.start, guide.scale, guide.first_step = cuts[1], 0, data.n_codes // 2
    guide.first_slot, guide.last_slot = 0, SLOTS - 1
    guide.measures = data.measured[feature]
    scale = SLOTS / (cuts[n_cuts] - cuts[1]) if slots and n_cuts > 8 else 0
    if 0 < scale < INFINITY:
        guide.scale = scale
        for slot in range(SLOTS):
            first = guide.cuts_below[slot] = cut
            while cut < n_cuts and slot_of(cuts[cut + 1], guide) == slot:
                cut += 1
            crowd = max(crowd, cut - first)
    while guide.first_step > <size_t>(crowd if guide.scale else n_cuts):
        guide.first_step //= 2
    # A search may not step past the last cut.
    for slot in range(SLOTS if guide.scale else 0):
        guide.cuts_below[slot] = min(guide.cuts_below[slot], data.n_codes - 2 * guide.first_step)


cdef void read_tile(
    const Data *data, int feature, const Py_ssize_t *offsets, int count, double *values
) noexcept nogil:
    cdef const char *column = data.cells + feature * data.column_stride
    cdef bint is_double = data.is_double
    cdef Py_ssize_t _, i, step = TILE // (64 // max(data.column_stride, 1) or 1)
    cdef Py_ssize_t fetched = TILE + feature * step % TILE
    # In a row-major array, the features of a cache line share the fetching of the next tile.
    for i in range(step if 0 < data.column_stride <= 8 else 0):
        prefetch(column + offsets[min(fetched + i, 2 * TILE - 1)])
    for _ in range((count + ABREAST - 1) // ABREAST):
        for i in range(ABREAST):
            values[i] = read_cell(column + offsets[i], is_double)
        values, offsets = values + ABREAST, offsets + ABREAST


cdef void search_cuts(
    const Data *data, int feature, const Guide *guide, const double *values, int count,
    uint8_t *codes,
) noexcept nogil:
    cdef const double *cuts = data.cuts + <Py_ssize_t>feature * data.n_codes
    cdef double *extents = data.extents + <Py_ssize_t>feature * data.n_codes * 2
    cdef int32_t slots[TILE]
    cdef uint8_t found[TILE]
    cdef size_t below[ABREAST]
    cdef size_t padded = (count + ABREAST - 1) // ABREAST * ABREAST, start = 0, step, code, i
    cdef size_t first_step = guide.first_step
    cdef double x, scale = guide.scale
    cdef uint64_t gaps = 0
    for i in range(padded if scale else 0):
        slots[i] = slot_of(values[i], guide)
    for i in range(padded):  # only a NaN carries into the top bit
        gaps |= (bits_of(values[i]) & 0x7FFFFFFFFFFFFFFFULL) + 0x000FFFFFFFFFFFFFULL
    while start < padded:
        for i in range(<size_t>ABREAST):
            below[i] = guide.cuts_below[slots[start + i]] if scale else 0
        step = first_step
        while step:
            for i in range(<size_t>ABREAST):
                code = below[i] + step
                below[i] = code if values[start + i] > cuts[code] else below[i]
            step //= 2
        for i in range(<size_t>ABREAST):
            found[start + i] = <uint8_t>(below[i] + 1)
        start += ABREAST
    for i in range(<size_t>count if gaps >> 63 else 0):
        found[i] *= values[i] == values[i]
        extents[0] = NAN  # which marks a feature with missing values
    for i in range(<size_t>count):
        codes[i * LANES] = found[i]
    for i in range(<size_t>count if guide.measures else 0):
        x, code = values[i], found[i]
        if x < extents[2 * code]:
            extents[2 * code] = x
        if x > extents[2 * code + 1]:
            extents[2 * code + 1] = x


cdef void bin_categories(
    const Data *data, int feature, const double *values, int count, uint8_t *codes
) noexcept nogil:
    cdef uint16_t code
    cdef int i
    for i in range(count):
        code = <uint16_t>values[i] + 1 if 0 <= values[i] < data.n_categories[feature] else 0
        if has_wide_codes(data, feature):
            memcpy(codes + i * LANES, &code, 2)
        else:
            codes[i * LANES] = <uint8_t>code


def bin_rows(columns, Py_ssize_t start, Py_ssize_t stop, int part, int parts):
    """Fill the codes and widen the extents for these rows, in one part of the blocks."""
    cdef Data data
    cdef Py_ssize_t offsets[2 * TILE]
    cdef double values[TILE]
    cdef Py_ssize_t first
    cdef int count, block, lane, feature, i, first_block = part
    cdef uint8_t *codes
    view_columns(columns, &data)
    cdef Route *routes = <Route *>malloc(BLOCKS * LANES * sizeof(Route))
    cdef Route *route
    if routes == NULL:
        raise MemoryError()
    with nogil:
        while first_block < data.n_blocks:
            first = start
            while first < stop:
                count = <int>min(<Py_ssize_t>TILE, stop - first)
                for i in range(2 * TILE):
                    offsets[i] = data.source[min(first + i, stop - 1)] * data.row_stride
                for i in range(BLOCKS * LANES):
                    block, lane, route = first_block + i // LANES * parts, i % LANES, routes + i
                    if block >= data.n_blocks:
                        break
                    feature = data.lane_feature[block * LANES + lane]
                    if feature < 0:
                        continue
                    codes = data.codes + (block * data.n_rows + first) * LANES + lane
                    read_tile(&data, feature, offsets, count, values)
                    if data.n_categories[feature]:
                        bin_categories(&data, feature, values, count, codes)
                    elif data.grid_steps[feature]:
                        if first == start:
                            plan_grid(&data, feature, &route.grid)
                        bin_on_grid(&data, feature, &route.grid, values, first, count, codes)
                    else:
                        if first == start:
                            plan_search(&data, feature, stop - start > SLOTS, &route.guide)
                        search_cuts(&data, feature, &route.guide, values, count, codes)
                first += count
            first_block += BLOCKS * parts
    free(routes)
