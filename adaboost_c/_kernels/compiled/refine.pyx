"""Looking inside the bins whose bound reaches the best gain, which makes the search exact."""

from libc.stdint cimport int32_t, uint8_t, uint32_t, uint64_t
from libc.string cimport memcpy, memset

from .contest cimport Worker, floor_of
from .gain cimport Target
from .scan cimport ROW, Run, scan_run, sort_rows
from .state cimport BYTE_CODES, LANES, Data, Marks, codes_of, members_of, reserve
from .sweep cimport OpenBin

cdef enum:
    UNSORTED, ROUGH, SORTED


cdef bint wants_order(const Worker *w, int node, Py_ssize_t n_bins) noexcept nogil:
    """Whether sifting whole bins for the node's rows beats sifting its rows for the bins."""
    cdef double n_rows = <double>w.rows.nodes[node].n_rows
    cdef double share = <double>n_bins / w.data.n_codes
    return share * w.data.n_rows < n_rows * (1 + 16 * share)


cdef inline bint has_depths(const Data *data, int feature) noexcept nogil:
    """Whether an unsorted bin's rows say in their top byte how far into it they are."""
    return data.grid_steps[feature] != 0 and data.n_rows <= 1 << 24


cdef int order_by_bin(Worker *w, int feature, Order order) except -1 nogil:
    cdef const uint8_t *codes = codes_of(w.data, feature)
    cdef uint32_t ends[BYTE_CODES]
    cdef size_t found[8]
    cdef uint32_t entries[8]
    cdef Py_ssize_t row, group, n_rows = w.data.n_rows
    cdef uint8_t *depths = <uint8_t *>reserve(&w.run, n_rows)
    cdef int code, j
    cdef uint32_t *rows = order.rows
    if has_depths(w.data, feature):
        memcpy(depths, rows, n_rows)
    else:
        memset(depths, 0, n_rows)
    memset(ends, 0, sizeof(ends))
    for group in range(n_rows // 8):  # eight loads before any store, which would stall them
        for j in range(8):
            found[j] = codes[(8 * group + j) * LANES]
        for j in range(8):
            ends[found[j]] += 1
    for row in range(n_rows // 8 * 8, n_rows):
        ends[codes[row * LANES]] += 1
    for code in range(w.data.n_codes):
        order.start[code + 1] = order.start[code] + ends[code]
        ends[code] = order.start[code]
    for group in range(n_rows // 8):
        for j in range(8):
            found[j] = codes[(8 * group + j) * LANES]
            entries[j] = <uint32_t>(8 * group + j) | <uint32_t>depths[8 * group + j] << 24
        for j in range(8):
            ends[found[j]] += 1
            found[j] = ends[found[j]] - 1
        for j in range(8):
            rows[found[j]] = entries[j]
    for row in range(n_rows // 8 * 8, n_rows):
        code = codes[row * LANES]
        rows[ends[code]] = <uint32_t>row | <uint32_t>depths[row] << 24
        ends[code] += 1
    return 0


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


cdef int sort_bin(Worker *w, int feature, Order order, int code, bint roughly) except -1 nogil:
    cdef uint32_t *rows = order.rows + order.start[code]
    cdef Py_ssize_t count = order.start[code + 1] - order.start[code], i
    if order.sorting[code] == UNSORTED and has_depths(w.data, feature):
        if roughly and count:
            order.sorting[code] = ROUGH
            return sort_by_depth(w, rows, count)
        for i in range(count):
            rows[i] &= 0xFFFFFF
    if order.sorting[code] < (ROUGH if roughly else SORTED):
        order.sorting[code] = SORTED
        sort_rows(w, feature, rows, count)
    return 0


cdef Py_ssize_t sift(
    const uint32_t *rows, Py_ssize_t count, const uint32_t *marks, uint32_t mark, uint32_t *out
) noexcept nogil:
    """Keep one target's rows from out[1] on. Each inherits the marks of those dropped after it."""
    cdef Py_ssize_t i, start = 0, size, kept = 0
    cdef uint32_t last = 0, row, keep
    cdef uint64_t mask
    while start < count:
        size, mask = min(count - start, 64), 0
        for i in range(size):
            mask |= <uint64_t>(marks[rows[start + i] & ROW] == mark) << i
        for i in range(size):
            row, keep = rows[start + i], mask >> i & 1
            last = (row & (0 - keep)) | ((last | (row & ~<uint32_t>ROW)) & (keep - 1))
            kept += keep
            out[kept] = last
        start += size
    return kept


cdef int refine_bins(
    Worker *w, OpenBin **bins, Py_ssize_t n_bins, Order order, Marks target_of, int part,
    int parts,
) except -1 nogil:
    """Scan this part of one target's bins of a feature. A bin has one part, which sorts it."""
    cdef const Target *t = w.targets + bins[0].target
    cdef int feature = bins[0].feature
    cdef const uint8_t *codes = codes_of(w.data, feature)
    cdef bint ordered = wants_order(w, t.node, n_bins)
    cdef uint8_t is_open[BYTE_CODES]
    cdef const int32_t *members
    cdef uint32_t *rows
    cdef uint32_t *chosen = NULL
    cdef Py_ssize_t b, i, count, cell, n_chosen = 0
    cdef OpenBin *found
    cdef Run run
    cdef double bend
    run.from_end = run.is_rough = False
    run.target, run.feature, run.bend = t, feature, &bend if w.straight_until != NULL else NULL
    run.left = <double *>reserve(&w.sums, t.n_planes * sizeof(double))
    if not ordered:
        if (feature + bins[0].target) % parts != part:
            return 0
        count = w.rows.nodes[t.node].n_rows
        members = members_of(w.rows, t.node)
        chosen = <uint32_t *>reserve(&w.run, count * sizeof(uint32_t))
        memset(is_open, 0, sizeof(is_open))
        for b in range(n_bins):
            is_open[bins[b].code] = 1
        for i in range(count):
            chosen[n_chosen] = members[i]
            n_chosen += is_open[codes[<Py_ssize_t>members[i] * LANES]]
        sort_rows(w, feature, chosen, n_chosen)
    for b in range(n_bins):
        found = bins[b]
        if found.bound < floor_of(w, t) - t.tolerance:
            continue
        if ordered:
            if (feature + found.code) % parts != part:
                continue
            rows = order.rows + order.start[found.code]
            count = order.start[found.code + 1] - order.start[found.code]
            sort_bin(w, feature, order, found.code, target_of.of_row == NULL)
            run.is_rough = order.sorting[found.code] == ROUGH
            if target_of.of_row != NULL:
                chosen = <uint32_t *>reserve(&w.run, (count + 1) * sizeof(uint32_t))
                count = sift(rows, count, target_of.of_row, target_of.first + found.target, chosen)
                rows = chosen + 1
        else:
            rows, count = chosen, 0
            while rows < chosen + n_chosen and codes[<size_t>(rows[0] & ROW) * LANES] < found.code:
                rows += 1
            while rows + count < chosen + n_chosen and (
                codes[<size_t>(rows[count] & ROW) * LANES] == found.code
            ):
                count += 1
        if count > 1:
            run.missing, run.missing_left = found.missing, found.missing_left
            run.rows, run.count, bend = rows, count, 1
            memcpy(run.left, found + 1, t.n_planes * sizeof(double))
            scan_run(w, &run, False)
            if run.bend != NULL:
                cell = <Py_ssize_t>feature * w.data.n_codes + found.code
                w.straight_until[cell] = w.rows.wear + 1 - bend
    return 0
