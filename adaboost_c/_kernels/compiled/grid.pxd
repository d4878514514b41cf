# Binning a feature whose cuts lie on a grid: round the value to a step, and look its slot up.
#
# Steps in a unit are a power of two, so scaling is exact. A value on a cut is half a step past an
# even step, and rounds down to it. So the codes are those that a search of the cuts would find.

from libc.math cimport INFINITY, NAN
from libc.stdint cimport int64_t, uint8_t, uint32_t
from libc.string cimport memset

from .state cimport BYTE_CODES, LANES, Data, bits_of

cdef enum:
    TILE = 256  # rows that stay in cache while each feature is read from them
    GRID_SLOTS = 4096
    SLOT_STEPS = 256
    END_STEP = GRID_SLOTS * SLOT_STEPS  # missing values go here

cdef struct Grid:
    # Adding 2**52 rounds to a whole number, which the low bits then hold.
    double scale, shift, first, last, missing
    uint32_t start[BYTE_CODES]  # of each code's steps
    uint32_t spread[BYTE_CODES]  # takes those steps to 2**32
    uint8_t code[GRID_SLOTS + 1]


cdef inline int64_t slot_after(double cut, double steps) noexcept nogil:
    return <int64_t>((cut * steps - 0.5) / <double>SLOT_STEPS)


cdef inline void plan_grid(const Data *data, int feature, Grid *grid) noexcept nogil:
    cdef const double *cuts = data.cuts + <Py_ssize_t>feature * data.n_codes
    cdef double steps = data.grid_steps[feature]
    cdef int n_cuts = 1, code
    cdef int64_t start = 0, stop, origin
    while cuts[n_cuts + 1] < INFINITY:
        n_cuts += 1
    origin = (slot_after(cuts[1], steps) + slot_after(cuts[n_cuts], steps) - GRID_SLOTS) // 2
    # Steps count from 1 here, so that a slot ends with the step that its cut rounds to.
    grid.scale, grid.shift = steps, 6755399441055744.0 - <double>(origin * SLOT_STEPS)
    grid.first = 6755399441055744.0 + 1
    grid.last, grid.missing = grid.first + (END_STEP - 1), grid.first + <double>END_STEP
    grid.code[GRID_SLOTS] = grid.start[0] = grid.spread[0] = 0
    for code in range(1, n_cuts + 2):
        stop = slot_after(cuts[code], steps) - origin if code <= n_cuts else <int64_t>GRID_SLOTS
        memset(grid.code + start, code, stop - start)
        grid.start[code] = <uint32_t>(start * SLOT_STEPS)
        grid.spread[code] = 0xFFFFFFFFU // <uint32_t>((stop - start) * SLOT_STEPS)
        start = stop


cdef inline void bin_on_grid(
    const Data *data, Py_ssize_t feature, const Grid *grid, const double *values,
    Py_ssize_t first_row, Py_ssize_t count, uint8_t *codes,
) noexcept nogil:
    cdef uint8_t *depths = <uint8_t *>(data.order + feature * data.n_rows) + first_row
    cdef double scale = grid.scale, shift = grid.shift, x
    cdef double first = grid.first, last = grid.last, missing = grid.missing
    cdef uint32_t steps[TILE]
    cdef uint32_t seen = 0
    cdef size_t code
    cdef Py_ssize_t i
    for i in range(count):
        x = values[i] * scale + shift
        x = first if first > x else x
        x = last if last < x else x
        x = x if x < missing else missing
        steps[i] = <uint32_t>bits_of(x) - 1
        seen |= steps[i]
    for i in range(count):
        code = grid.code[steps[i] // <uint32_t>SLOT_STEPS]
        depths[i] = <uint8_t>((steps[i] - grid.start[code]) * grid.spread[code] >> 24)
        codes[i * LANES] = <uint8_t>code
    if seen >= <uint32_t>END_STEP:
        data.extents[feature * data.n_codes * 2] = NAN
