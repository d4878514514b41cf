"""A stump's histogram in 32-bit integers, for rows of many values that all change each round.

It takes half the time of one in doubles. Values are rounded down, so a true sum lies at most its
channel's slack above the rounded one. Such sums only rule splits out: the few bins that they leave
open are summed and scanned exactly.
"""

cimport cython
from libc.stdint cimport int32_t, int64_t, uint8_t, uint32_t, uint64_t
from libc.stdlib cimport free
from libc.string cimport memset

from .arrays cimport address_of
from .cpu cimport prefetch, vector_level
from .crew cimport Task
from .partition cimport Partition
from .state cimport (
    LANES,
    ROW,
    Buffer,
    Data,
    Rows,
    aligned,
    block_codes,
    channels_of,
    extent_of,
    lane_start,
    reserve,
    row_codes,
)
from .vectors cimport add_four_integers, spread_eight_integers, spread_four_integers

import numpy as np

cdef extern from *:
    """
    #include "cpu.h"
    ADA_WIDEN(ada_add_stripe)
    """
    void add_stripe_at "ada_add_stripe_at"(int level, void *stripe) noexcept nogil

cdef struct Stripe:
    const int32_t *values
    const uint8_t *codes
    Py_ssize_t count, width
    bint has_few_lanes
    int32_t *pending

cdef enum:
    SLAB = 16
    FEWEST_ROWS = 4096

cdef double MOST_STEPS = 2e9  # in the sum of one value over all rows


cdef bint is_plain(const Data *data, int block) noexcept nogil:
    """Rounded sums can't settle an edge, so a bin of ties would need a scan like any other."""
    cdef int feature
    for feature in (data.lane_feature + block * LANES)[:LANES]:
        if feature >= 0 and (
            data.n_categories[feature] or data.measured[feature]
            or not extent_of(data, feature, 0)[0] > 0
        ):
            return False
    return True


cdef inline Py_ssize_t n_slabs(const Rounding *r) noexcept nogil:
    return (r.width + SLAB - 1) // SLAB


cdef inline Py_ssize_t width_of(const Rounding *r, Py_ssize_t slab) noexcept nogil:
    return min(r.width - slab * SLAB, <Py_ssize_t>SLAB)


cdef inline int32_t *row_of(const Rounding *r, Py_ssize_t slab, Py_ssize_t row) noexcept nogil:
    return r.values + slab * SLAB * r.n_rows + row * width_of(r, slab)


cdef void fetch_rounded(const Rounding *r, const uint32_t *run, Py_ssize_t count) noexcept nogil:
    cdef Py_ssize_t slab, i
    for slab in range(n_slabs(r)):
        for i in range(count):
            prefetch(row_of(r, slab, run[i] & ROW))


cdef void sum_rounded(
    const Rounding *r, const uint32_t *run, Py_ssize_t count, double *sums
) noexcept nogil:
    """Add rows as vectors, to the usual channels, and then move their odd values."""
    cdef const Rows *rows = r.rows
    cdef const int32_t *values
    cdef int32_t total[4]
    cdef Py_ssize_t four, width, i, row
    cdef size_t j
    cdef double odd
    for four in range(r.width // 4):
        values, width = row_of(r, four // 4, 0) + four % 4 * 4, width_of(r, four // 4)
        memset(total, 0, sizeof(total))
        for i in range(count):
            add_four_integers(total, values + (run[i] & ROW) * width)
        for i in range(4 * four, min(4 * four + 4, rows.width)):
            sums[rows.usual_channel[i]] += total[i % 4] * r.steps[i]
    for i in range(count):
        row = run[i] & ROW
        j = rows.odd_value[rows.group[row]]
        odd = row_of(r, j // SLAB, row)[j % SLAB] * r.steps[j]
        sums[rows.usual_channel[j]] -= odd
        sums[channels_of(rows, row)[j]] += odd


cdef inline void add_rows(Stripe s, int lanes, int width) noexcept nogil:
    cdef uint64_t word, next_word = row_codes(s.codes, 0)
    cdef int32_t *cells[LANES]
    cdef Py_ssize_t i
    cdef int lane, j
    for i in range(s.count):  # a turn early, as in accumulate.pyx
        word, next_word = next_word, row_codes(s.codes, min(i + 1, s.count - 1))
        for lane in range(lanes):
            cells[lane] = s.pending + (lane_start(word, lane) + lane) * width
        for j in range(width // 8):
            spread_eight_integers(cells, lanes, 8 * j, s.values + i * width + 8 * j)
        if width % 8:
            spread_four_integers(cells, lanes, width - 4, s.values + i * width + width - 4)


cdef inline void add_by_width(Stripe s, int lanes) noexcept nogil:
    """Constant arguments give each case a loop of its own."""
    if s.width == 4:
        add_rows(s, lanes, 4)
    elif s.width == 8:
        add_rows(s, lanes, 8)
    elif s.width == 12:
        add_rows(s, lanes, 12)
    else:
        add_rows(s, lanes, SLAB)


cdef inline void add_stripe "ada_add_stripe"(void *stripe) noexcept nogil:
    if (<Stripe *>stripe).has_few_lanes:
        add_by_width((<Stripe *>stripe)[0], 3)
    else:
        add_by_width((<Stripe *>stripe)[0], LANES)


cdef void fill_slab(
    const Rounding *r, const Data *data, int block, Py_ssize_t slab, int32_t *pending,
    double *planes,
) noexcept nogil:
    """A value's sums stay pending until its channel changes."""
    cdef const Rows *rows = r.rows
    cdef Py_ssize_t cells = data.block_bins[block] * LANES, width = width_of(r, slab), start, stop
    cdef Py_ssize_t stripe, value, channel, i
    cdef int32_t *sums
    cdef double *plane
    cdef double step
    cdef Stripe s = Stripe(NULL, NULL, 0, width, data.lane_feature[block * LANES + 3] < 0, pending)
    for stripe in range(rows.n_stripes):
        start, stop = rows.stripe_start[stripe], rows.stripe_start[stripe + 1]
        s.values, s.codes = row_of(r, slab, start), block_codes(data, block) + start * LANES
        s.count = stop - start
        add_stripe_at(vector_level(), &s)
        for value in range(slab * SLAB, min(slab * SLAB + SLAB, rows.width)):
            channel = channels_of(rows, start)[value]
            if stop < r.n_rows and channel == channels_of(rows, stop)[value]:
                continue
            plane, step = planes + channel * cells, r.steps[value]
            sums = pending + value - slab * SLAB
            for i in range(cells):
                plane[i] += sums[i * width] * step
                sums[i * width] = 0


@cython.final
cdef class Rounder:
    def __init__(self, Partition partition):
        cdef const Data *data = &partition.data
        cdef const Rows *rows = &partition.rows
        cdef uint8_t *plain = <uint8_t *>reserve(&self.plain, data.n_blocks)
        cdef int n_served = 0, block, feature
        self.partition = partition
        if rows.odd_value == NULL or data.n_rows < FEWEST_ROWS or not data.exact:
            return
        for block in range(data.n_blocks):
            plain[block] = is_plain(data, block)
        for feature in range(data.n_features):
            n_served += plain[data.feature_lane[feature] // LANES]
        # Measured: what each feature saves, less the rounding itself.
        self.saving = data.n_rows * (n_served * (1 - 6.0 / rows.width) / 10 - 0.3)
        self.credit = 3 * self.saving
        self.units = <double *>reserve(&self.scales, (2 * rows.width + rows.n_channels) * 8)
        self.rounding.steps = self.units + rows.width
        self.rounding.slack = self.rounding.steps + rows.width
        self.rounding.rows, self.rounding.n_rows = rows, data.n_rows
        self.rounding.width = (rows.width + 3) // 4 * 4

    def __dealloc__(self):
        free(self.scales.data)
        free(self.plain.data)

    cdef bint serves(self, int block) noexcept nogil:
        return self.plain.data[block]

    cdef int round_root(self) except -1:
        cdef const Rows *rows = &self.partition.rows
        cdef Py_ssize_t n_rows = self.partition.data.n_rows, start, count
        cdef double total
        cdef int stripe, j
        if self.values is None:  # NumPy asks for large pages, which random reads need
            self.values = np.zeros(n_rows * self.rounding.width + SLAB, np.int32)
            self.rounding.values = <int32_t *>aligned(<double *>address_of(self.values))
        memset(self.rounding.slack, 0, rows.n_channels * sizeof(double))
        for j in range(rows.width):
            total = 1e-200
            for stripe in range(rows.n_stripes):
                total += self.partition.stripe_sums[stripe * (rows.width + 1) + j]
            self.units[j], self.rounding.steps[j] = MOST_STEPS / total, total / MOST_STEPS
            for stripe in range(rows.n_stripes):
                start = rows.stripe_start[stripe]
                count = rows.stripe_start[stripe + 1] - start
                self.rounding.slack[channels_of(rows, start)[j]] += count * self.rounding.steps[j]
        return self.partition.crew.run(<Task>Rounder.round_part, <void *>self, n_rows * rows.width)

    cdef int round_part(self, int part) except -1 nogil:
        cdef Rounding r = self.rounding
        cdef const double *values
        cdef const double *units
        cdef int32_t *out
        cdef Py_ssize_t width = r.rows.width, row, slab, j
        cdef int64_t parts = self.partition.crew.parts
        for row in range(r.n_rows * part // parts, r.n_rows * (part + 1) // parts):
            for slab in range(n_slabs(&r)):
                values, units = r.rows.values + row * width + slab * SLAB, self.units + slab * SLAB
                out = row_of(&r, slab, row)
                for j in range(min(width - slab * SLAB, <Py_ssize_t>SLAB)):
                    out[j] = <int32_t>(values[j] * units[j])
        return 0

    cdef double *fill(self, int block, Buffer *scratch) except NULL nogil:
        """One block of the root's histogram."""
        cdef const Data *data = &self.partition.data
        cdef Py_ssize_t cells = data.block_bins[block] * LANES, slab
        cdef Py_ssize_t n_channels = self.partition.rows.n_channels
        cdef size_t size = cells * (n_channels * sizeof(double) + SLAB * sizeof(int32_t)) + 64
        cdef double *planes = <double *>memset(reserve(scratch, size), 0, size)
        cdef int32_t *pending = <int32_t *>aligned(planes + cells * n_channels)
        for slab in range(n_slabs(&self.rounding)):
            fill_slab(&self.rounding, data, block, slab, pending, planes)
        return planes
