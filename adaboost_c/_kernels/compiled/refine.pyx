"""Looking inside the bins whose bound reaches the best gain, which makes the search exact."""

cimport cython
from cpython.exc cimport PyErr_CheckSignals
from libc.stdint cimport int32_t, uint8_t, uint32_t, uint64_t
from libc.stdlib cimport free
from libc.string cimport memcpy, memmove, memset

from .arrays cimport address_of
from .contest cimport MOST_TARGETS, NONE_MISSING, Worker
from .crew cimport Task
from .gain cimport Target
from .order cimport ROUGH, Order, order_by_bin, rows_in, sort_bin
from .paths cimport Paths
from .runs cimport sift
from .scan cimport SHORT, Run, Stray, may_reach, scan_run, sort_rows, sum_rows
from .sorting cimport Entry, sort_entries
from .state cimport BYTE_CODES, LANES, ROW, Buffer, Marks, append, codes_of, members_of, reserve
from .sweep cimport (
    OpenBin,
    bound_reaches,
    is_still_open,
    lower_edge,
    next_bin,
    open_bin_size,
    upper_edge,
)
from .targets cimport Targets

import numpy as np

cdef struct Group:
    # The open bins of one target and feature.
    Py_ssize_t start, count


cdef bint wants_order(const Worker *w, OpenBin **bins, Py_ssize_t n_bins) noexcept nogil:
    """Whether sifting whole bins for the node's rows beats sifting and sorting its rows."""
    cdef const Target *t = w.targets + bins[0].target
    cdef double n_rows = <double>w.rows.nodes[t.node].n_rows, weight = 0
    cdef double share = <double>n_bins / w.data.n_codes
    cdef const OpenBin *found
    for found in bins[:n_bins]:
        weight += found.weight
    # A feature that goes with those split above has most of the node's rows in a few bins.
    return share * w.data.n_rows < n_rows * (1 + 16 * max(share, weight / t.weight))


cdef int refine_bins(
    Worker *w, OpenBin **bins, Py_ssize_t n_bins, Order order, Marks target_of, Paths paths,
    int part, int parts,
) except -1 nogil:
    """Scan this part of one target's bins of a feature. A bin has one part, which sorts it."""
    cdef const Target *t = w.targets + bins[0].target
    cdef int feature = bins[0].feature
    cdef const uint8_t *codes = codes_of(w.data, feature)
    cdef bint ordered = wants_order(w, bins, n_bins)
    cdef uint8_t is_open[BYTE_CODES]
    cdef const int32_t *members
    cdef uint32_t *rows
    cdef uint32_t *chosen = NULL
    cdef Py_ssize_t b, i, count, n_chosen = 0, n_tied = 0
    cdef OpenBin *found
    cdef Run run
    run.from_end = run.is_rough = False
    run.target, run.feature = t, feature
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
        if not bound_reaches(w, found):
            continue
        if ordered:
            if (feature + found.code) % parts != part:
                continue
            rows = order.rows + order.start[found.code]
            count = rows_in(order, found.code, found.code + 1)
            sort_bin(w, feature, order, found.code)
            run.is_rough, w.n_sorted = order.sorting[found.code] >= ROUGH, 0
            if target_of.of_row != NULL:
                chosen = <uint32_t *>reserve(&w.run, (count + 1) * sizeof(uint32_t))
                n_tied = order.n_last_ties[found.code]
                count = sift(rows, count - n_tied, target_of, found.target, chosen)
                rows = chosen + 1
        else:
            rows, count = chosen, 0
            while rows < chosen + n_chosen and codes[<size_t>(rows[0] & ROW) * LANES] < found.code:
                rows += 1
            while rows + count < chosen + n_chosen and (
                codes[<size_t>(rows[count] & ROW) * LANES] == found.code
            ):
                count += 1
        if count + n_tied > 1 and count:
            run.missing, run.missing_left = found.missing, found.missing_left
            run.rows, run.count, run.upper = rows, count, NULL
            if ordered and count > SHORT and paths.wants(t, found):
                run.upper = upper_edge(found, t)
            memcpy(run.left, lower_edge(found), t.n_planes * sizeof(double))
            scan_run(w, &run, False)
            if run.is_rough and target_of.of_row != NULL:
                order.sorting[found.code] += <uint32_t>w.n_sorted
            if run.upper != NULL:
                paths.note(t, found, <const Stray *>w.strays.data)
    return 0


cdef int add_bins(
    Worker *w, int feature, Order order, int first, int last, double sign, double *sums
) except -1 nogil:
    """Add or subtract the root's bins one by one, as rounding grows with the terms in a sum."""
    cdef const Target *t = w.targets
    cdef double *own = <double *>reserve(&w.tallies, t.n_planes * sizeof(double))
    cdef int code, plane
    for code in range(first, last):
        sort_bin(w, feature, order, code)
        memset(own, 0, t.n_planes * sizeof(double))
        sum_rows(w, t, order.rows + order.start[code], rows_in(order, code, code + 1), own)
        for plane in range(t.n_planes):
            sums[plane] += sign * own[plane]
    w.n_exact += rows_in(order, first, last)
    return 0


cdef int refine_rounded(Worker *w, OpenBin **bins, Py_ssize_t n_bins, Order order) except -1 nogil:
    """Scan those of a feature's bins, in rising order, that rounded values can't rule out."""
    cdef const Target *t = w.targets
    cdef size_t size = t.n_planes * sizeof(double)
    cdef double *below = <double *>memset(reserve(&w.sums, 2 * size), 0, size)  # the bin `known`
    cdef int feature = bins[0].feature, known = 0, end = w.data.n_codes
    cdef Run run = Run(t, feature, NONE_MISSING, 0, below + t.n_planes, False, NULL, 0, NULL, False)
    cdef const OpenBin *found
    for found in bins[:n_bins]:
        run.rows = order.rows + order.start[found.code]
        run.count = rows_in(order, found.code, found.code + 1)
        if run.count == 0 or not bound_reaches(w, found):
            continue
        sort_bin(w, feature, order, found.code)
        run.is_rough = order.sorting[found.code] >= ROUGH
        memcpy(run.left, lower_edge(found), size)
        if not may_reach(w, &run):
            continue
        if rows_in(order, known, found.code) <= rows_in(order, found.code, end):
            add_bins(w, feature, order, known, found.code, 1, below)
        else:
            memcpy(below, t.total, size)
            add_bins(w, feature, order, found.code, end, -1, below)
        memcpy(run.left, below, size)
        scan_run(w, &run, False)
        known, w.n_exact = found.code, w.n_exact + run.count
    return 0


@cython.final
cdef class Refiner:
    def __init__(self, Targets batch, Paths paths):
        self.batch, self.paths, self.data = batch, paths, batch.data
        self.order_bins = np.zeros((self.data.n_features, 3 * self.data.n_codes + 1), np.uint32)
        self.order_starts = <uint32_t *>address_of(self.order_bins)

    def __dealloc__(self):
        free(self.bins.data)
        free(self.groups.data)
        free(self.room.data)

    cdef int refine(self) except -1:
        cdef Py_ssize_t count = self.gather_bins(), i = 0
        cdef OpenBin **bins = <OpenBin **>self.bins.data
        cdef const OpenBin *first
        cdef Group *group
        cdef Order order
        if count == 0:
            return 0
        self.groups.size = 0
        memset(self.batch.marked, 0, (self.batch.last - self.batch.first) * sizeof(bint))
        while i < count:
            group = <Group *>append(&self.groups, sizeof(Group))
            group.start, first = i, bins[i]
            while i < count and bins[i].feature == first.feature and bins[i].target == first.target:
                i += 1
            group.count = i - group.start
            if wants_order(self.batch.workers, bins + group.start, group.count):
                self.batch.marked[first.target] = True
                order = self.order_of(first.feature)
                if order.start[self.data.n_codes] == 0:
                    order_by_bin(self.batch.crew, self.data, first.feature, order, &self.room)
                    PyErr_CheckSignals()
        self.batch.mark_rows()
        work = count * (100 + 3.0 * self.data.n_rows / self.data.n_codes)
        return self.batch.crew.run(<Task>Refiner.refine_part, <void *>self, work)

    cdef int close_part(self, int part) except -1 nogil:
        """Keep only the bins that are still open."""
        cdef Worker *w
        cdef Buffer *bins
        cdef OpenBin *found
        cdef size_t offset, kept, size
        while part < self.batch.n_workers:
            w = self.batch.workers + part
            bins, offset, kept = &w.bins, 0, 0
            while offset < bins.size:
                found = <OpenBin *>(bins.data + offset)
                size = open_bin_size(self.batch.targets + found.target)
                if is_still_open(w, found) and self.paths.may_reach(w, found):
                    memmove(bins.data + kept, found, size)
                    kept += size
                offset += size
            bins.size, part = kept, part + self.batch.crew.parts
        return 0

    cdef Py_ssize_t gather_bins(self) except -1:
        """List the bins that are still open, by feature and target."""
        cdef Entry *entry
        cdef const OpenBin *found
        cdef Py_ssize_t count, i
        cdef int part
        cdef double work = 0
        self.batch.share_best()
        for part in range(self.batch.n_workers):
            work += self.batch.workers[part].bins.size
        self.batch.crew.run(<Task>Refiner.close_part, <void *>self, work)
        self.bins.size = self.groups.size = 0
        for part in range(self.batch.n_workers):
            found = next_bin(self.batch.workers + part, NULL)
            while found != NULL:
                entry = <Entry *>append(&self.groups, sizeof(Entry))
                entry.key = <uint64_t>found.feature * MOST_TARGETS + found.target
                entry.row = <uint32_t>(self.bins.size // sizeof(OpenBin *))
                (<const OpenBin **>append(&self.bins, sizeof(OpenBin *)))[0] = found
                found = next_bin(self.batch.workers + part, found)
        count = self.bins.size // sizeof(OpenBin *)
        entry = <Entry *>reserve(&self.groups, 2 * self.groups.size)
        sort_entries(entry, count)
        cdef OpenBin **bins = <OpenBin **>reserve(&self.bins, 2 * self.bins.size)
        for i in range(count):
            bins[count + i] = bins[entry[i].row]
        memcpy(bins, bins + count, count * sizeof(OpenBin *))
        return count

    cdef Order order_of(self, Py_ssize_t feature) noexcept nogil:
        cdef Py_ssize_t n_codes = self.data.n_codes
        cdef uint32_t *start = self.order_starts + feature * (3 * n_codes + 1)
        cdef uint32_t *rows = self.data.order + feature * self.data.n_rows
        return Order(start, start + n_codes + 1, start + 2 * n_codes + 1, rows)

    cdef int refine_part(self, int part) except -1 nogil:
        cdef Worker *w = self.batch.workers + part
        cdef const Group *group
        cdef OpenBin **bins
        cdef Order order
        cdef size_t parts = self.batch.crew.parts, i
        for i in range(self.groups.size // sizeof(Group)):
            group = <Group *>self.groups.data + i
            bins = <OpenBin **>self.bins.data + group.start
            order = self.order_of(bins[0].feature)
            if not bins[0].is_rounded:
                refine_bins(
                    w, bins, group.count, order, self.batch.target_of, self.paths, part, <int>parts
                )
            elif i % parts == <size_t>part:
                refine_rounded(w, bins, group.count, order)
        return 0
