cimport cython
from libc.stdint cimport int32_t, uint32_t

from .state cimport Buffer
from .targets cimport Targets

cdef enum:
    NEGATIVE, POSITIVE, MISSING

cdef struct SortedColumn:
    # A run of the column's nonzero training rows: negative, then positive, then missing.
    uint32_t *rows
    int32_t ends[3]
    bint is_tallied  # for the present targets, and so not scanned


@cython.final
cdef class SparseColumns:
    cdef Targets batch
    cdef Buffer columns, rows
    cdef double n_scanned  # entries, for the present targets

    cdef int scan(self) except -1
    cdef int scan_part(self, int part) except -1 nogil
