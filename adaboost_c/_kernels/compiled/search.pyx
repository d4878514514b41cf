"""The best split of each node: sweep the histograms, refine the open bins, pick the winner."""

cimport cython
from cpython.exc cimport PyErr_CheckSignals
from libc.stdint cimport int32_t, uint8_t, uint64_t
from libc.stdlib cimport free

from .arrays cimport address_of
from .contest cimport MOST_TARGETS, Worker
from .crew cimport Task, is_mine
from .gain cimport Target
from .histogram cimport Histograms
from .partition cimport STALE, Partition
from .paths cimport Paths
from .refine cimport Refiner
from .rounded cimport Rounder
from .sparse cimport SparseColumns
from .state cimport LANES, SQUARES, Buffer, Data, Node, Rows, extent_of, reserve
from .sweep cimport sweep_block, sweep_rounded
from .tally cimport Tally
from .targets cimport Targets
from .window cimport Window, fill_window, fits_window

cdef enum:
    NUMERIC = 1
    HAS_INSIDE = 2


cdef inline bint has_inside(const Data *data, int feature) noexcept nogil:
    """Whether an exact search may have to look inside one of its bins."""
    cdef int code
    for code in range(1, data.n_codes if data.exact and not data.n_categories[feature] else 0):
        if extent_of(data, feature, code)[0] < extent_of(data, feature, code)[1]:
            return True
    return False


@cython.final
cdef class Search:
    cdef Targets batch
    cdef Histograms histograms
    cdef Refiner refiner
    cdef Rounder rounder
    cdef bint is_rounded  # the present search, in the blocks that the rounder serves
    cdef SparseColumns sparse
    cdef Tally tally
    cdef const Data *data
    cdef const Rows *rows
    cdef const double *given
    cdef double work_before[MOST_TARGETS + 1]  # nanoseconds a block, for the targets before each
    cdef Buffer block_kinds

    def __init__(self, Partition partition, Histograms histograms, rule):
        cdef uint8_t *kinds = <uint8_t *>reserve(&self.block_kinds, partition.data.n_blocks)
        cdef int feature
        self.batch, self.histograms = Targets(partition, rule), histograms
        self.data, self.rows = &partition.data, &partition.rows
        if self.data.indptr != NULL:
            self.sparse = SparseColumns(self.batch)
            self.tally = Tally(self.sparse, histograms.n_planes)
            self.histograms = Histograms(partition, histograms.reweighter, rule)
            return
        self.refiner = Refiner(self.batch, Paths(histograms))
        if rule.criterion == SQUARES and not rule.counts_rows:
            self.rounder = Rounder(partition)
        for feature in range(self.data.n_features):
            if self.data.n_categories[feature] == 0:
                kinds[self.data.feature_lane[feature] // LANES] |= (
                    NUMERIC | HAS_INSIDE * has_inside(self.data, feature)
                )
        if all([kinds[block] & NUMERIC for block in range(self.data.n_blocks)]):
            # Nodes with so few rows fit a window, and have no histogram worth keeping.
            histograms.most_unplanned = min(64, histograms.most_cells // 3 // self.rows.width)

    def __dealloc__(self):
        free(self.block_kinds.data)

    def search(
        self, int first, int last, bint deeper, bint flat, uint64_t salt, allowed=None, given=None
    ):
        """Write the best split of the root, or of pairs of siblings, unless they have one.

        ``deeper`` says that their children will be searched, and ``flat`` that a split of no gain
        will do. ``allowed`` masks each node's features, and ``given`` has its histogram, if the
        rows are elsewhere. Return the number of impure nodes left without a split.
        """
        cdef Targets batch = self.batch
        cdef int unsplit = 0, n_wanted
        batch.partition.bind()
        batch.last = first
        while batch.last < last:
            batch.first, batch.last = batch.last, min(last, batch.last + MOST_TARGETS)
            batch.allowed, self.given = NULL, NULL
            if allowed is not None:
                batch.allowed = <const uint8_t *>address_of(allowed[batch.first - first:])
            if given is not None:
                self.given = <const double *>address_of(given[batch.first - first:])
            n_wanted = batch.aim_all(flat)
            if n_wanted == 0:
                continue
            if self.sparse is not None:
                if self.tally.choose_blocks():
                    self.sweep_all(deeper)
                self.tally.refine()
                self.sparse.scan()
            elif self.rounder is not None and self.rounder.credit > 0 and (
                batch.first == 0 and batch.partition.is_whole and not deeper
                and allowed is None and given is None
            ):
                self.search_rounded()
            else:
                self.refiner.paths.begin(deeper)
                self.sweep_all(deeper)
                self.refiner.refine()
            unsplit += n_wanted - batch.choose(salt)
            PyErr_CheckSignals()
        return unsplit

    def split(self, int first, int last):
        """Make the splits found for these nodes. Return the tree's new size."""
        cdef const uint8_t *kinds = <const uint8_t *>self.block_kinds.data
        cdef const int32_t *lanes = self.data.feature_lane
        cdef const Node *nodes
        cdef int index
        count = self.batch.partition.branch(first, last)
        self.batch.partition.split(first, last, True)
        nodes = self.rows.nodes
        for index in range(first, last if self.sparse is None else 0):
            # A gain that comes from a histogram alone is the same whatever the threads did.
            if nodes[index].left and HAS_INSIDE & kinds[lanes[nodes[index].feature] // LANES]:
                self.batch.restate_gain(index)
        return count

    cdef int search_rounded(self) except -1:
        cdef int part
        self.refiner.paths.begin(False)
        self.rounder.round_root()
        for part in range(self.batch.n_workers):
            self.batch.workers[part].rounding = &self.rounder.rounding
            self.batch.workers[part].n_exact = 0
        self.is_rounded = True
        try:
            self.sweep_all(False)
        finally:
            self.is_rounded, self.batch.partition.root_state = False, STALE
        self.refiner.refine()
        self.rounder.credit += self.rounder.saving
        for part in range(self.batch.n_workers):
            self.rounder.credit -= self.batch.workers[part].n_exact
        return 0

    cdef int sweep_all(self, bint deeper) except -1:
        cdef Targets batch = self.batch
        if self.given == NULL:
            self.histograms.plan(batch.first, batch.last, batch.wanted, deeper)
            if batch.first == 0:
                self.histograms.share_update(batch.workers)
        work = self.weigh_targets() * self.data.n_blocks
        batch.crew.run(<Task>Search.sweep_part, <void *>self, work)
        if self.given == NULL:
            self.histograms.release(batch.first, batch.last)
        return 0

    cdef double weigh_targets(self) noexcept nogil:
        cdef double cells = self.histograms.size // self.histograms.n_planes // self.data.n_blocks
        cdef double work
        cdef int i, node
        for i in range(self.batch.last - self.batch.first):
            node, work = self.batch.first + i, 0
            if self.batch.wanted[i]:
                work = 2 * min(cells, <double>LANES * self.rows.nodes[node].n_rows)
                work *= self.batch.targets[i].n_planes
            if self.given == NULL:
                work += 5 * self.rows.width * self.histograms.rows_to_add(node)
            self.work_before[i + 1] = self.work_before[i] + work
        return self.work_before[self.batch.last - self.batch.first]

    cdef int sweep_part(self, int part) except -1 nogil:
        """A part takes siblings together, as one's histogram may come from the other's."""
        cdef int first = self.batch.first, count = self.batch.last - first, size = min(count, 2)
        cdef int parts = self.batch.crew.parts, block, pair, turn, node
        cdef double whole = self.work_before[count], start, work
        for block in range(self.data.n_blocks):
            for pair in range(count // size):
                start = self.work_before[pair * size]
                work = self.work_before[pair * size + size] - start
                if is_mine(block * whole + start, work, self.data.n_blocks * whole, part, parts):
                    for turn in range(first + pair * size, first + (pair + 1) * size):
                        node = self.histograms.in_order(turn)
                        if self.tally is None:
                            self.sweep(self.batch.workers + part, node, block)
                        elif self.tally.is_active[block]:
                            self.sweep_sparse(self.batch.workers + part, node, block)
        return 0

    cdef const uint8_t *allowed_at(self, Py_ssize_t index) noexcept nogil:
        if self.batch.allowed == NULL:
            return NULL
        return self.batch.allowed + index * self.data.n_features

    cdef int sweep_sparse(self, Worker *w, int node, int block) except -1 nogil:
        cdef Py_ssize_t index = node - self.batch.first
        cdef const Target *t = self.batch.targets + index
        cdef const double *histogram = NULL
        if self.batch.wanted[index] or self.histograms.plan_of(node).needed:
            histogram = self.histograms.fill(node, block, &w.histograms)
        if self.batch.wanted[index]:
            self.tally.sweep(w, t, block, histogram, self.allowed_at(index))
        return 0

    cdef int sweep(self, Worker *w, int node, int block) except -1 nogil:
        cdef const Data *data = self.data
        cdef Py_ssize_t index = node - self.batch.first, n_rows = self.rows.nodes[node].n_rows
        cdef const Target *t = self.batch.targets + index
        cdef const uint8_t *allowed = self.allowed_at(index)
        cdef const double *histogram = NULL
        cdef Window window
        cdef uint8_t kind = (<uint8_t *>self.block_kinds.data)[block]
        cdef bint wanted = self.batch.wanted[index]
        cdef int lane, feature
        if self.is_rounded and self.rounder.serves(block):
            return sweep_rounded(w, t, block, self.rounder.fill(block, &w.rounded))
        if allowed != NULL:
            wanted = False
            for lane in range(LANES):
                feature = data.lane_feature[block * LANES + lane]
                wanted |= self.batch.wanted[index] and feature >= 0 and allowed[feature] != 0
        if self.given != NULL:
            histogram = self.given + index * self.histograms.size
            histogram += (<Py_ssize_t *>self.histograms.block_start.data)[block]
        elif self.histograms.plan_of(node).needed or wanted and (
            not (kind & NUMERIC and fits_window(n_rows, self.rows.width))
        ):
            histogram = self.histograms.fill(node, block, &w.histograms)
        if node == 0 and kind & HAS_INSIDE and histogram != NULL:
            self.refiner.paths.follow_root(w, block, histogram)
        if wanted and histogram != NULL:
            sweep_block(w, t, block, histogram, NULL, allowed, kind & HAS_INSIDE)
        elif wanted:
            fill_window(&window, data, self.rows, t, block, &w.window)
            sweep_block(w, t, block, window.planes, &window, allowed, kind & HAS_INSIDE)
        return 0
