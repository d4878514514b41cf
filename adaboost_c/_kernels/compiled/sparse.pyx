"""Searching a sparse column in time proportional to its stored values."""

cimport cython
from cpython.exc cimport PyErr_CheckSignals
from libc.stdint cimport int32_t, int64_t, uint32_t, uint64_t
from libc.stdlib cimport free
from libc.string cimport memset

from .arrays cimport address_of
from .contest cimport MISSING_LEFT, MISSING_RIGHT, NONE_MISSING, Worker
from .crew cimport Task, is_mine
from .gain cimport Target, weight_of
from .scan cimport Run, has_missing, mark_run, scan_run, sum_rows
from .sorting cimport Entry, key_of, sort_entries
from .state cimport ROW, Data, Marks, reserve, stored_value
from .targets cimport Targets

import numpy as np

cdef struct Dealing:
    # Of one column. An entry is a target in its high half, and a place in the column in its low.
    int feature
    const SortedColumn *column
    const unsigned char *allowed
    const uint64_t *numbered  # per place: the number of its value, and its row
    uint32_t *rows


cdef int sort_column(
    Worker *w, int feature, const int32_t *row_of, SortedColumn *column
) except -1 nogil:
    """`row_of` is each matrix row's training row, or -1."""
    cdef int64_t start = w.data.indptr[feature], stop = w.data.indptr[feature + 1], entry
    cdef Entry *entries = <Entry *>reserve(&w.entries, 2 * (stop - start) * sizeof(Entry))
    cdef int32_t count = 0, row
    cdef double x
    memset(column.ends, 0, sizeof(column.ends))
    for entry in range(start, stop):
        x, row = stored_value(w.data, entry), row_of[w.data.indices[entry]]
        if row >= 0 and x != 0:
            entries[count].key = key_of(x) if x == x else 0xFFFFFFFFFFFFFFFFULL
            entries[count].row = row
            count += 1
            column.ends[NEGATIVE] += x < 0
            column.ends[POSITIVE] += x == x
    column.ends[MISSING] = count
    sort_entries(entries, count)
    mark_run(entries, count, column.rows)
    return 0


cdef int scan_target(
    Worker *w, const Target *t, int feature, uint32_t *rows, const int32_t *ends
) except -1 nogil:
    """The zeros' sums are what the stored rows leave of the total."""
    cdef double *missing = <double *>reserve(&w.sums, 2 * t.n_planes * sizeof(double))
    cdef Run run = Run(
        t, feature, NONE_MISSING, 0, missing + t.n_planes, False, rows, 0, NULL, False
    )
    cdef bint has_zeros = ends[MISSING] < w.rows.nodes[t.node].n_rows, to_left
    cdef int plane
    memset(missing, 0, t.n_planes * sizeof(double))
    if ends[MISSING] > ends[POSITIVE]:
        sum_rows(w, t, rows + ends[POSITIVE], ends[MISSING] - ends[POSITIVE], missing)
        run.missing = MISSING_RIGHT if has_missing(t, missing, 1) else NONE_MISSING
    for to_left in range(1 + (run.missing == MISSING_RIGHT)):
        if to_left:
            run.missing, run.missing_left = MISSING_LEFT, weight_of(t, missing, 1)
        if ends[NEGATIVE]:
            for plane in range(t.n_planes):
                run.left[plane] = missing[plane] if to_left else 0
            run.rows, run.count, run.from_end = rows, ends[NEGATIVE], False
            scan_run(w, &run, False)
        for plane in range(t.n_planes):
            run.left[plane] = t.total[plane] - (0 if to_left else missing[plane])
        run.rows, run.count = rows + ends[NEGATIVE], ends[POSITIVE] - ends[NEGATIVE]
        run.from_end = True
        scan_run(w, &run, has_zeros)
    return 0


cdef Py_ssize_t part_by_bit(
    const uint64_t *entries, Py_ssize_t count, int bit, uint64_t *clear, uint64_t *rest
) noexcept nogil:
    """Return how many have the bit clear. `clear` may be `entries`, which is read past its end."""
    cdef Py_ssize_t n_rest = 0, i
    cdef uint64_t entry, second = entries[0], third = entries[1]
    for i in range(count):  # two turns early, as in accumulate.pyx
        entry, second, third = second, third, entries[i + 2]
        clear[i - n_rest] = rest[n_rest] = entry
        n_rest += entry >> bit & 1
    return count - n_rest


cdef int scan_share(
    Worker *w, const Dealing *d, const uint64_t *entries, Py_ssize_t count
) except -1 nogil:
    """Make one target's entries a run again."""
    cdef Py_ssize_t target = entries[0] >> 32, i
    cdef uint64_t numbered, following = d.numbered[<uint32_t>entries[0]]
    cdef int32_t ends[3]
    cdef int kind
    if d.allowed != NULL and not d.allowed[target * w.data.n_features + d.feature]:
        return 0
    for i in range(count - 1):
        numbered, following = following, d.numbered[<uint32_t>entries[i + 1]]
        d.rows[i] = <uint32_t>numbered | <uint32_t>((numbered ^ following) >> 32 != 0) << 31
    d.rows[count - 1] = <uint32_t>following | ~<uint32_t>ROW
    for kind in range(3):
        ends[kind] = <int32_t>count if d.column.ends[kind] else 0
        while ends[kind] and <int32_t>entries[ends[kind] - 1] >= d.column.ends[kind]:
            ends[kind] -= 1
    return scan_target(w, w.targets + target, d.feature, d.rows, ends)


cdef int deal(
    Worker *w, const Dealing *d, uint64_t *entries, Py_ssize_t count, uint64_t *spare, int bit
) except -1 nogil:
    """Part the entries by their targets' bits, from this one down.

    Cursors in memory, one for each target, would wait on each other's stores.
    """
    cdef Py_ssize_t n_clear
    if count == 0:
        return 0
    if bit < 32 or count == 1:
        return scan_share(w, d, entries, count)
    n_clear = part_by_bit(entries, count, bit, entries, spare)
    deal(w, d, entries, n_clear, spare + count - n_clear, bit - 1)
    return deal(w, d, spare, count - n_clear, entries + n_clear, bit - 1)


cdef int scan_sparse(
    Worker *w, int feature, const SortedColumn *column, Marks target_of,
    const unsigned char *allowed,
) except -1 nogil:
    """Deal the column's run out to the targets, and scan each share.

    `allowed` has a row per target, or is NULL.
    """
    cdef Py_ssize_t count = column.ends[MISSING], kept = 0, i
    cdef uint64_t value = 0, target, is_wanted, any_target = 0
    cdef uint32_t row
    cdef int bit = 31
    if target_of.of_row == NULL:
        if allowed == NULL or allowed[feature]:
            scan_target(w, w.targets, feature, column.rows, column.ends)
        return 0
    cdef uint64_t *numbered = <uint64_t *>reserve(&w.entries, (3 * count + 4) * sizeof(uint64_t))
    cdef uint64_t *entries = numbered + count
    cdef uint32_t *rows = <uint32_t *>reserve(&w.run, (count + 1) * sizeof(uint32_t))
    cdef Dealing d = Dealing(feature, column, allowed, numbered, rows)
    for i in range(count):
        row = column.rows[i]
        numbered[i], rows[i] = value << 32 | row & ROW, target_of.of_row[row & ROW]
        value += row >> 31
    rows[count], row = 0, rows[0]
    for i in range(count):
        target, is_wanted, row = row - target_of.first, row >= target_of.first, rows[i + 1]
        entries[kept] = target << 32 | i
        kept += is_wanted
        any_target |= target & (0 - is_wanted)
    while any_target >> (bit - 31):
        bit += 1
    return deal(w, &d, entries, kept, entries + count + 1, bit)


cdef inline int32_t to_scan(const SortedColumn *column) noexcept nogil:
    return 0 if column.is_tallied else column.ends[MISSING]


@cython.final
cdef class SparseColumns:
    def __init__(self, Targets batch):
        cdef const Data *data = batch.data
        cdef SortedColumn *columns = <SortedColumn *>reserve(
            &self.columns, data.n_features * sizeof(SortedColumn)
        )
        cdef uint32_t *rows = <uint32_t *>reserve(
            &self.rows, data.indptr[data.n_features] * sizeof(uint32_t)
        )
        cdef int feature
        self.batch = batch
        places = np.full(batch.partition.columns.matrix.shape[0], -1, np.int32)
        places[batch.partition.columns.source] = np.arange(data.n_rows)
        cdef const int32_t *row_of = <const int32_t *>address_of(places)
        for feature in range(data.n_features):
            columns[feature].rows = rows + data.indptr[feature]
            with nogil:
                sort_column(batch.workers, feature, row_of, columns + feature)
            PyErr_CheckSignals()

    def __dealloc__(self):
        free(self.columns.data)
        free(self.rows.data)

    cdef int scan(self) except -1:
        cdef const SortedColumn *columns = <SortedColumn *>self.columns.data
        cdef int feature
        self.n_scanned = 0
        for feature in range(self.batch.data.n_features):
            self.n_scanned += to_scan(columns + feature)
        if self.n_scanned == 0:
            return 0
        self.batch.mark_wanted()
        return self.batch.crew.run(<Task>SparseColumns.scan_part, <void *>self, 5 * self.n_scanned)

    cdef int scan_part(self, int part) except -1 nogil:
        cdef const SortedColumn *column = <SortedColumn *>self.columns.data
        cdef int feature, parts = self.batch.crew.parts
        cdef double start = 0
        for feature in range(self.batch.data.n_features):
            if to_scan(column) and is_mine(start, to_scan(column), self.n_scanned, part, parts):
                scan_sparse(
                    self.batch.workers + part, feature, column, self.batch.target_of,
                    self.batch.allowed,
                )
            start, column = start + to_scan(column), column + 1
        return 0
