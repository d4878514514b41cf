"""Histograms of sparse columns that repeat a few positive values, such as indicators and counts.

Each value has a cell, so no threshold needs a scan. Rows list their cells, and so these histograms
are updated and subtracted like those of dense blocks.
"""

cimport cython
from libc.stdint cimport int32_t, int64_t, uint32_t, uint64_t
from libc.stdlib cimport free

from .contest cimport NONE_MISSING, Worker, floor_of, is_valid, lay_out, offer, score
from .gain cimport Sweep, Target, best_valid
from .sorting cimport Entry, sort_entries
from .sparse cimport MISSING, NEGATIVE, POSITIVE, SortedColumn, SparseColumns
from .state cimport LANES, ROW, ROW_CELLS, Data, reserve, sparse_value
from .vectors cimport first_reaching

cdef enum:
    ENTRIES_A_ROW = 12  # in a block, so that starting a row is a small part of adding it

# Nanoseconds: for a node's cell in one plane; for a scan to pass an entry by, and to take it.
cdef double CELL_COST = 2.5, PASS_COST = 4, SCAN_COST = 14


cdef inline Py_ssize_t count_values(const SortedColumn *column) noexcept nogil:
    cdef Py_ssize_t count = 0
    cdef uint32_t row
    for row in column.rows[:column.ends[MISSING]]:
        count += row >> 31
    return count


cdef int offer_cells(
    Worker *w, const Sweep *s, const Cell *cells, const unsigned char *allowed, double floor
) except -1 nogil:
    cdef Py_ssize_t i = first_reaching(s.gain, 0, s.count, floor)
    while i < s.count:
        if (allowed == NULL or allowed[cells[i].feature]) and is_valid(s, i, 0):
            offer(w, s, i, cells[i].feature, NONE_MISSING, cells[i].position)
            floor = max(floor, floor_of(w, s.target))
        i = first_reaching(s.gain, i + 1, s.count, floor)
    return 0


@cython.final
cdef class Tally:
    def __init__(self, SparseColumns sparse, int n_planes):
        cdef Data *data = &sparse.batch.partition.data  # which gets its blocks here
        cdef Py_ssize_t n_cells = 0, n_entries = 0, row
        cdef int index
        self.sparse, self.batch = sparse, sparse.batch
        self.choose_columns(n_planes)
        for index in range(self.n_blocks):
            n_cells += self.blocks[index].n_cells
        cdef Cell *cells = <Cell *>reserve(&self.cells, n_cells * sizeof(Cell))
        cdef uint32_t *lesser = <uint32_t *>reserve(&self.lesser, n_cells * sizeof(uint32_t))
        cdef int64_t *start = <int64_t *>reserve(
            &self.entry_start, (self.n_blocks * data.n_rows + 1) * sizeof(int64_t)
        )
        for index in range(self.n_blocks):
            self.blocks[index].cells, self.blocks[index].lesser = cells, lesser
            cells, lesser = cells + self.blocks[index].n_cells, lesser + self.blocks[index].n_cells
            self.block_bins[index] = <int32_t>(self.blocks[index].n_cells // LANES + 2)
            self.list_cells(index, start + index * data.n_rows, NULL)
        # Each row's count becomes the end of its entries, which are then filled backwards.
        for row in range(self.n_blocks * data.n_rows):
            start[row] += n_entries
            n_entries = (start[row] + ROW_CELLS - 1) // ROW_CELLS * ROW_CELLS
        start[self.n_blocks * data.n_rows] = n_entries
        cdef uint32_t *out = <uint32_t *>reserve(&self.entry_cells, n_entries * sizeof(uint32_t))
        for index in range(self.n_blocks):
            self.list_cells(index, start + index * data.n_rows, out)
        data.n_blocks, data.block_bins = self.n_blocks, self.block_bins
        data.entry_start, data.entry_cells = start, out

    def __dealloc__(self):
        free(self.cells.data)
        free(self.lesser.data)
        free(self.entry_start.data)
        free(self.entry_cells.data)

    cdef int choose_columns(self, int n_planes) except -1:
        """Those with the commonest values share the first block, which pays at the most nodes."""
        cdef SortedColumn *columns = <SortedColumn *>self.sparse.columns.data
        cdef Py_ssize_t n_features = self.batch.data.n_features, count = 0, i, size, n_values
        cdef Entry *chosen = <Entry *>reserve(
            &self.batch.workers.entries, 2 * n_features * sizeof(Entry)
        )
        cdef int64_t n_entries = 0, before = 0
        cdef SortedColumn *column
        cdef Block *block
        for i in range(n_features):
            size, n_values = columns[i].ends[MISSING], count_values(columns + i)
            columns[i].block = -1
            if not columns[i].ends[NEGATIVE] and size == columns[i].ends[POSITIVE] and (
                size >= 2 * n_planes * n_values > 0
            ):
                chosen[count].key, chosen[count].row = ~<uint64_t>(size // n_values), <uint32_t>i
                count, n_entries = count + 1, n_entries + size
        sort_entries(chosen, count)
        cdef int64_t shares = min(
            n_entries // (ENTRIES_A_ROW * self.batch.data.n_rows) + 1, <int64_t>MOST_BLOCKS
        )
        for i in range(count):
            self.n_blocks = <int>(before * shares // n_entries) + 1
            block, column = self.blocks + self.n_blocks - 1, columns + chosen[i].row
            column.block = self.n_blocks - 1
            block.n_cells += count_values(column)
            block.n_entries += column.ends[MISSING]
            before += column.ends[MISSING]
        return 0

    cdef int list_cells(self, int index, int64_t *start, uint32_t *out) noexcept nogil:
        """Count each row's entries in a block; or, given `out`, list them and the cells."""
        cdef const Data *data = self.batch.data
        cdef const SortedColumn *column
        cdef Block *block = self.blocks + index
        cdef Py_ssize_t cell = -1, place, row, i
        cdef int64_t cursor
        cdef int feature
        for row in range(data.n_rows if out != NULL else 0):
            for place in range(start[row], (start[row] + ROW_CELLS - 1) // ROW_CELLS * ROW_CELLS):
                out[place] = <uint32_t>(block.n_cells + place % ROW_CELLS)
        for feature in range(data.n_features):
            column = <SortedColumn *>self.sparse.columns.data + feature
            if column.block != index:
                continue
            for i in range(column.ends[MISSING] - 1, -1, -1):
                row = column.rows[i] & ROW
                if out == NULL:
                    start[row] += 1
                    continue
                if column.rows[i] > <uint32_t>ROW:
                    cell, cursor = cell + 1, data.indptr[feature]
                    block.cells[cell] = Cell(feature, 0)
                    if i + 1 < column.ends[MISSING]:
                        block.cells[cell - 1].position = sparse_value(data, feature, row, &cursor)
                        block.lesser[block.n_lesser] = <uint32_t>cell
                        block.n_lesser += 1
                start[row] -= 1
                out[start[row]] = <uint32_t>cell
        return 0

    cdef bint choose_blocks(self) noexcept:
        """Leave to the scan the blocks that cost less there. Return whether any other remains.

        A block stays left for the rest of the tree, as its nodes may need their parents' cells.
        """
        cdef Targets batch = self.batch
        cdef SortedColumn *columns = <SortedColumn *>self.sparse.columns.data
        cdef double n_planes = 0, share = 0
        cdef bint any_active = False
        cdef Block *block
        cdef int i, index
        for i in range(batch.last - batch.first):
            if batch.wanted[i]:
                n_planes += batch.targets[i].n_planes
                share += batch.rows.nodes[batch.first + i].n_rows / <double>batch.data.n_rows
        for i in range(self.n_blocks):
            block = self.blocks + i
            block.is_active = batch.first == 0 or block.is_active and (
                CELL_COST * n_planes * block.n_cells
                < (PASS_COST + SCAN_COST * share * batch.rows.width) * block.n_entries
            )
            any_active |= block.is_active
        for i in range(batch.data.n_features if self.n_blocks else 0):
            index = columns[i].block
            columns[i].is_tallied = index >= 0 and self.blocks[index].is_active
        return any_active

    cdef int sweep(
        self, Worker *w, const Target *t, int index, const double *histogram,
        const unsigned char *allowed,
    ) except -1 nogil:
        cdef const Block *block = self.blocks + index
        cdef const double *cells
        cdef double *left
        cdef double total, floor
        cdef Py_ssize_t plane, i
        cdef Sweep s
        lay_out(&s, &w.coarse, t, block.n_cells, 1)
        for plane in range(t.n_planes):
            cells = histogram + <Py_ssize_t>t.channel[plane] * self.block_bins[index] * LANES
            left, total = s.left + plane * s.pitch, t.total[plane]
            for i in range(s.count):
                left[i] = total - cells[i]
            for i in block.lesser[:block.n_lesser]:
                left[i] = left[i - 1] - cells[i]
        score(w, &s, False)
        if s.gain_reaches:
            # As in sweep.pyx, start from the best split, and again if that may not be used.
            floor = max(s.floor, best_valid(&s) - t.tolerance)
            offer_cells(w, &s, block.cells, allowed, floor)
            if floor_of(w, t) < floor:
                offer_cells(w, &s, block.cells, allowed, s.floor)
        return 0
