"""Cutting sorted sparse columns into histogram cells, and listing each row's cells by block."""

cimport cython
from libc.stdint cimport int32_t, int64_t, uint32_t, uint64_t
from libc.stdlib cimport free

from .sorting cimport Entry, sort_entries
from .sparse cimport MISSING, NEGATIVE, POSITIVE, SortedColumn, SparseColumns
from .state cimport LANES, ROW, ROW_CELLS, Buffer, Data, reserve, sparse_value

cdef enum:
    ENTRIES_A_ROW = 12  # in a block, so that starting a row is a small part of adding it
    SMALL_CELL = 64  # entries; the bound of a smaller cell costs more than it saves
    MOST_CELLS = 200  # of a column


cdef inline int32_t value_end(const uint32_t *rows, int32_t start) noexcept nogil:
    while rows[start] <= <uint32_t>ROW:
        start += 1
    return start + 1


cdef inline int32_t cell_end(
    const uint32_t *rows, int32_t start, int32_t stop, int32_t size
) noexcept nogil:
    """A cell has at least `size` entries, unless the next value has as many alone."""
    cdef int32_t end = value_end(rows, start), further
    while end < stop and end - start < size:
        further = value_end(rows, end)
        if further - end >= size:
            break
        end = further
    return end


cdef int32_t count_cells(const SortedColumn *column, bint is_positive, int32_t size) noexcept nogil:
    """Cells of several values follow an empty one, from which their bounds start."""
    cdef int32_t start = column.ends[NEGATIVE] * is_positive, stop = column.ends[is_positive]
    cdef int32_t count = size > 1 and start < stop
    while start < stop:
        start, count = cell_end(column.rows, start, stop, size), count + 1
    return count


cdef inline double value_at(
    const Data *data, int feature, const SortedColumn *column, int32_t place
) noexcept nogil:
    return sparse_value(data, feature, column.rows[place] & ROW)


@cython.final
cdef class Cells:
    def __init__(self, SparseColumns sparse, int n_planes):
        self.data = &sparse.batch.partition.data  # which gets its blocks here
        self.columns = <SortedColumn *>sparse.columns.data
        self.members = <Member *>reserve(&self.member_buffer, self.data.n_features * sizeof(Member))
        self.choose_columns(n_planes, &sparse.batch.workers.entries)
        self.lay_out()

    def __dealloc__(self):
        free(self.member_buffer.data)
        free(self.cells.data)
        free(self.inner.data)
        free(self.entry_start.data)
        free(self.entry_cells.data)

    cdef int choose_columns(self, int n_planes, Buffer *room) except -1:
        """Those with the fullest cells share the first block, which pays at the most nodes."""
        cdef Entry *chosen = <Entry *>reserve(room, 2 * self.data.n_features * sizeof(Entry))
        cdef const SortedColumn *column
        cdef Member *member
        cdef int64_t n_entries = 0, before = 0, size, shares
        cdef int count = 0, i
        for i in range(self.data.n_features):
            column, member = self.columns + i, self.members + i
            member.block, member.cell_size, size = -1, 1, column.ends[MISSING]
            if size == 0 or size > column.ends[POSITIVE]:
                continue
            member.n_cells = count_cells(column, False, 1) + count_cells(column, True, 1)
            if member.n_cells > min(size // (2 * n_planes), 8 + size // SMALL_CELL, MOST_CELLS):
                member.cell_size = <int32_t>max(size // MOST_CELLS, 8 * n_planes, SMALL_CELL)
                member.n_cells = count_cells(column, False, member.cell_size)
                member.n_cells += count_cells(column, True, member.cell_size)
            if member.n_cells <= size // (2 * n_planes):
                chosen[count].key, chosen[count].row = ~<uint64_t>(size // member.n_cells), i
                count, n_entries = count + 1, n_entries + size
        sort_entries(chosen, count)
        shares = min(n_entries // (ENTRIES_A_ROW * self.data.n_rows) + 1, <int64_t>MOST_BLOCKS)
        for i in range(count):
            member, size = self.members + chosen[i].row, self.columns[chosen[i].row].ends[MISSING]
            member.block = <int32_t>(before * shares // n_entries)
            self.blocks[member.block].n_cells += member.n_cells
            self.blocks[member.block].n_entries += size
            self.data.n_blocks, before = member.block + 1, before + size
        return 0

    cdef int lay_out(self) except -1:
        cdef Data *data = self.data
        cdef Py_ssize_t n_cells = 0, n_entries = 0, n_starts = data.n_blocks * data.n_rows, row
        cdef Block *block
        cdef int i
        for i in range(data.n_blocks):
            n_cells += self.blocks[i].n_cells
        cdef Cell *cells = <Cell *>reserve(&self.cells, n_cells * sizeof(Cell))
        cdef uint32_t *inner = <uint32_t *>reserve(&self.inner, n_cells * sizeof(uint32_t))
        cdef int64_t *start = <int64_t *>reserve(&self.entry_start, (n_starts + 1) * 8)
        for i in range(data.n_blocks):
            block = self.blocks + i
            self.block_bins[i] = <int32_t>(block.n_cells // LANES + 2)  # with room for spare cells
            block.cells, block.inner = cells, inner
            cells, inner, block.n_cells = cells + block.n_cells, inner + block.n_cells, 0
        for i in range(data.n_features):
            if self.members[i].block >= 0:
                self.lay_cells(i, False)
                self.lay_cells(i, True)
        for i in range(data.n_blocks):
            self.list_entries(i, start + i * data.n_rows, NULL)
        # Each row's count becomes the end of its entries, which are then filled backwards.
        for row in range(n_starts):
            start[row] += n_entries
            n_entries = (start[row] + ROW_CELLS - 1) // ROW_CELLS * ROW_CELLS
        start[n_starts] = n_entries
        cdef uint32_t *out = <uint32_t *>reserve(&self.entry_cells, n_entries * sizeof(uint32_t))
        for i in range(data.n_blocks):
            self.list_entries(i, start + i * data.n_rows, out)
        data.block_bins, data.entry_start, data.entry_cells = self.block_bins, start, out
        return 0

    cdef void lay_cells(self, int feature, bint is_positive) noexcept nogil:
        cdef const SortedColumn *column = self.columns + feature
        cdef Block *block = self.blocks + self.members[feature].block
        cdef int32_t size = self.members[feature].cell_size, end
        cdef int32_t start = column.ends[NEGATIVE] * is_positive, stop = column.ends[is_positive]
        cdef Py_ssize_t first = block.n_cells, count = count_cells(column, is_positive, size), i
        cdef Cell *cell = block.cells + first + (count - 1 if is_positive else <int>(size > 1))
        cdef double below = 0, greatest
        cdef bint has_inside
        while start < stop:
            end = cell_end(column.rows, start, stop, size)
            has_inside = value_end(column.rows, start) < end
            greatest = value_at(self.data, feature, column, end - 1)
            cell[0] = Cell(
                below if is_positive else greatest, feature, start, end - start, is_positive,
                has_inside,
            )
            block.has_inside |= has_inside
            cell, start, below = cell + (-1 if is_positive else 1), end, greatest
        for i in range(first + 1, first + count):
            block.inner[block.n_inner] = <uint32_t>i
            block.n_inner += 1
        block.n_cells += count

    cdef void list_entries(self, int index, int64_t *start, uint32_t *out) noexcept nogil:
        """Count each row's entries in a block; or, given `out`, list their cells."""
        cdef const Block *block = self.blocks + index
        cdef const Cell *cell
        cdef Py_ssize_t place, i
        cdef uint32_t row
        for i in range(self.data.n_rows if out != NULL else 0):
            for place in range(start[i], (start[i] + ROW_CELLS - 1) // ROW_CELLS * ROW_CELLS):
                out[place] = <uint32_t>(block.n_cells + place % ROW_CELLS)
        for i in range(block.n_cells):
            cell = block.cells + i
            for row in (self.columns[cell.feature].rows + cell.start)[:cell.count]:
                start[row & ROW] += 1 if out == NULL else -1
                if out != NULL:
                    out[start[row & ROW]] = <uint32_t>i
