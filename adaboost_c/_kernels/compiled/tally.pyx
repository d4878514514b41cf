"""Searching sparse columns through histograms, which are updated and subtracted as dense ones are.

Sums run from a column's furthest values towards zero, so the zeros are never added. For positive
values they are the right side's, but every gain and bound is the same for either side.
"""

cimport cython
from libc.stdint cimport uint32_t
from libc.string cimport memcpy, memset

from .cells cimport MOST_BLOCKS, Block, Cell, Cells
from .contest cimport (
    NONE_MISSING,
    Contender,
    Worker,
    floor_of,
    is_heavier,
    is_valid,
    lay_out,
    offer,
    score,
)
from .crew cimport Task
from .gain cimport Sweep, Target, best_valid
from .runs cimport sift
from .scan cimport Run, scan_run
from .sparse cimport SortedColumn, SparseColumns
from .state cimport LANES, Marks, reserve
from .sweep cimport OpenBin, lower_edge, may_split, next_bin, open_bin, reaches_floor
from .vectors cimport first_reaching

# Nanoseconds: for a node's cell in one plane; to sift an entry for one node; for the scan of whole
# columns to pass an entry by, and to take it.
cdef double CELL_COST = 2.5, SIFT_COST = 2.5, PASS_COST = 4, SCAN_COST = 14


cdef int offer_cells(
    Worker *w, const Sweep *s, const Cell *cells, const unsigned char *allowed, double floor
) except -1 nogil:
    cdef const Target *t = s.target
    cdef Py_ssize_t i = first_reaching(s.gain, 0, s.count, floor)
    cdef Contender *c
    while i < s.count:
        if (allowed == NULL or allowed[cells[i].feature]) and is_valid(s, i, 0):
            c = offer(w, s, i, cells[i].feature, NONE_MISSING, cells[i].position)
            if cells[i].is_positive and c.position == cells[i].position:
                c.missing_left = is_heavier(t, t.weight - s.weight[i], t.weight)
            floor = max(floor, floor_of(w, t))
        i = first_reaching(s.gain, i + 1, s.count, floor)
    return 0


cdef int open_cells(
    Worker *w, const Sweep *s, const Cell *cells, const unsigned char *allowed
) except -1 nogil:
    cdef double floor = floor_of(w, s.target) - s.target.tolerance
    cdef Py_ssize_t i = first_reaching(s.bound, 0, s.count - 1, floor)
    cdef const Cell *cell
    while i < s.count - 1:
        cell = cells + i + 1
        if cell.has_inside and (allowed == NULL or allowed[cell.feature]) and may_split(s, i):
            open_bin(w, s, i, cell.feature, <int>i + 1, NONE_MISSING, 0)
        i = first_reaching(s.bound, i + 1, s.count - 1, floor)
    return 0


@cython.final
cdef class Tally:
    def __init__(self, SparseColumns sparse, int n_planes):
        self.sparse, self.batch, self.cells = sparse, sparse.batch, Cells(sparse, n_planes)

    cdef bint choose_blocks(self) noexcept:
        """Leave to the scan the blocks that cost less there. Return whether any other remains.

        A block stays left for the rest of the tree, as its nodes may need their parents' cells.
        """
        cdef Targets batch = self.batch
        cdef const Block *block
        cdef double n_planes = 0, share = 0
        cdef bint any_active = False
        cdef int i
        for i in range(batch.last - batch.first):
            if batch.wanted[i]:
                n_planes += batch.targets[i].n_planes
                share += batch.rows.nodes[batch.first + i].n_rows / <double>batch.data.n_rows
        self.scan_cost = PASS_COST + SCAN_COST * share * batch.rows.width
        for i in range(batch.data.n_blocks):
            block = self.cells.blocks + i
            self.is_active[i] = batch.first == 0 or self.is_active[i] and (
                CELL_COST * n_planes * block.n_cells < self.scan_cost * block.n_entries
            )
            any_active |= self.is_active[i]
        return any_active

    cdef int sweep(
        self, Worker *w, const Target *t, int index, const double *histogram,
        const unsigned char *allowed,
    ) except -1 nogil:
        cdef const Block *block = self.cells.blocks + index
        cdef Py_ssize_t size = <Py_ssize_t>self.cells.block_bins[index] * LANES, plane, i
        cdef double *sums
        cdef double floor
        cdef Sweep s
        lay_out(&s, &w.coarse, t, block.n_cells, 1)
        for plane in range(t.n_planes):
            sums = s.left + plane * s.pitch
            memcpy(sums, histogram + t.channel[plane] * size, s.count * sizeof(double))
            for i in block.inner[:block.n_inner]:
                sums[i] += sums[i - 1]
        score(w, &s, block.has_inside)
        if s.gain_reaches:
            # As in sweep.pyx, start from the best split, and again if that may not be used.
            floor = max(s.floor, best_valid(&s) - t.tolerance)
            offer_cells(w, &s, block.cells, allowed, floor)
            if floor_of(w, t) < floor:
                offer_cells(w, &s, block.cells, allowed, s.floor)
        return open_cells(w, &s, block.cells, allowed) if block.has_inside else 0

    cdef int refine(self) except -1:
        """Scan the open cells, and tell the scan of whole columns which are left to it."""
        cdef Targets batch = self.batch
        cdef SortedColumn *columns = <SortedColumn *>self.sparse.columns.data
        cdef double sifting[MOST_BLOCKS]
        cdef double work = 0
        cdef const OpenBin *found
        cdef int i, index
        batch.share_best()
        memset(sifting, 0, sizeof(sifting))
        for i in range(batch.n_workers):
            found = next_bin(batch.workers + i, NULL)
            while found != NULL:
                if reaches_floor(batch.workers, found):
                    index = self.cells.members[found.feature].block
                    sifting[index] += SIFT_COST * self.cells.blocks[index].cells[found.code].count
                found = next_bin(batch.workers + i, found)
        for i in range(batch.data.n_blocks):
            if batch.first and sifting[i] > self.scan_cost * self.cells.blocks[i].n_entries:
                self.is_active[i] = False
            work += sifting[i] * self.is_active[i]
        for i in range(batch.data.n_features):
            index = self.cells.members[i].block
            columns[i].is_tallied = index >= 0 and self.is_active[index]
        if work:
            batch.mark_wanted()
            batch.crew.run(<Task>Tally.refine_part, <void *>self, work)
        return 0

    cdef int refine_part(self, int part) except -1 nogil:
        cdef Worker *w = self.batch.workers + part
        cdef const OpenBin *found
        cdef int i, turn = 0
        for i in range(self.batch.n_workers):
            found = next_bin(self.batch.workers + i, NULL)
            while found != NULL:
                if turn == part and reaches_floor(w, found):
                    self.scan_cell(w, found)
                found = next_bin(self.batch.workers + i, found)
                turn = (turn + 1) % self.batch.crew.parts
        return 0

    cdef int scan_cell(self, Worker *w, const OpenBin *found) except -1 nogil:
        cdef int index = self.cells.members[found.feature].block, plane
        cdef const Cell *cell = self.cells.blocks[index].cells + found.code
        cdef const Target *t = w.targets + found.target
        cdef const double *further = lower_edge(found)
        cdef Marks marks = self.batch.target_of
        cdef uint32_t *chosen = <uint32_t *>reserve(&w.run, (cell.count + 1) * sizeof(uint32_t))
        cdef Run run = Run(
            t, found.feature, NONE_MISSING, 0, <double *>reserve(&w.sums, t.n_planes * 8),
            cell.is_positive, self.cells.columns[found.feature].rows + cell.start, cell.count, NULL,
            False,
        )
        if not self.is_active[index]:
            return 0
        if marks.of_row != NULL:
            run.count = sift(run.rows, run.count, marks, found.target, chosen)
            run.rows = chosen + 1
        for plane in range(t.n_planes):
            run.left[plane] = t.total[plane] - further[plane] if run.from_end else further[plane]
        return scan_run(w, &run, False) if run.count > 1 else 0
