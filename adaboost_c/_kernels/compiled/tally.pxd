cimport cython
from libc.stdint cimport int32_t, int64_t, uint32_t

from .contest cimport Worker
from .gain cimport Target
from .sparse cimport SparseColumns
from .state cimport Buffer
from .targets cimport Targets

cdef enum:
    MOST_BLOCKS = 8

cdef struct Cell:
    # The split that sends this value of a feature right, with all greater ones.
    int32_t feature
    double position

cdef struct Block:
    Cell *cells  # feature by feature, from the greatest value down
    uint32_t *lesser  # the cells that are not their feature's first
    Py_ssize_t n_cells, n_lesser, n_entries
    bint is_active


@cython.final
cdef class Tally:
    cdef Targets batch
    cdef SparseColumns sparse
    cdef int n_blocks
    cdef Block blocks[MOST_BLOCKS]
    cdef int32_t block_bins[MOST_BLOCKS]
    cdef Buffer cells, lesser, entry_start, entry_cells

    cdef int choose_columns(self, int n_planes) except -1
    cdef int list_cells(self, int index, int64_t *start, uint32_t *out) noexcept nogil
    cdef bint choose_blocks(self) noexcept
    cdef int sweep(
        self, Worker *w, const Target *t, int index, const double *histogram,
        const unsigned char *allowed,
    ) except -1 nogil
