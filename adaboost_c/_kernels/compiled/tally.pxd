cimport cython

from .cells cimport MOST_BLOCKS, Cells
from .contest cimport Worker
from .gain cimport Target
from .sparse cimport SparseColumns
from .sweep cimport OpenBin
from .targets cimport Targets


@cython.final
cdef class Tally:
    cdef Targets batch
    cdef SparseColumns sparse
    cdef Cells cells
    cdef bint is_active[MOST_BLOCKS]
    cdef double scan_cost  # of an entry, for the present targets

    cdef bint choose_blocks(self) noexcept
    cdef int sweep(
        self, Worker *w, const Target *t, int index, const double *histogram,
        const unsigned char *allowed,
    ) except -1 nogil
    cdef int refine(self) except -1
    cdef int refine_part(self, int part) except -1 nogil
    cdef int scan_cell(self, Worker *w, const OpenBin *found) except -1 nogil
