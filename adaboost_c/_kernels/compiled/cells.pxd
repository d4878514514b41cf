cimport cython
from libc.stdint cimport int32_t, int64_t, uint32_t

from .sparse cimport SortedColumn
from .state cimport Buffer, Data

cdef enum:
    MOST_BLOCKS = 8

cdef struct Cell:
    # Some values of a column, of one sign. With the cells further from zero, they make one side of
    # a split at `position`.
    double position
    int32_t feature, start, count  # its part of the sorted column
    bint is_positive, has_inside

cdef struct Block:
    Cell *cells  # for each column and sign, from the furthest value towards zero
    uint32_t *inner  # the cells that follow another of their column and sign
    Py_ssize_t n_cells, n_inner, n_entries
    bint has_inside

cdef struct Member:
    int32_t block  # or -1
    int32_t cell_size, n_cells


@cython.final
cdef class Cells:
    cdef Data *data
    cdef const SortedColumn *columns
    cdef Member *members  # per column
    cdef Block blocks[MOST_BLOCKS]
    cdef int32_t block_bins[MOST_BLOCKS]
    cdef Buffer member_buffer, cells, inner, entry_start, entry_cells

    cdef int choose_columns(self, int n_planes, Buffer *room) except -1
    cdef int lay_out(self) except -1
    cdef void lay_cells(self, int feature, bint is_positive) noexcept nogil
    cdef void list_entries(self, int index, int64_t *start, uint32_t *out) noexcept nogil
