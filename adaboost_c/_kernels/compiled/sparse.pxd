from libc.stdint cimport int32_t, uint32_t

from .contest cimport Worker
from .state cimport Marks

cdef struct SortedColumn:
    # A run of the column's nonzero training rows: negative, then positive, then missing.
    uint32_t *rows
    int32_t ends[3]


cdef int sort_column(
    Worker *w, int feature, const int32_t *row_of, SortedColumn *column
) except -1 nogil
cdef int scan_sparse(
    Worker *w, int feature, const SortedColumn *column, Marks target_of,
    const unsigned char *allowed,
) except -1 nogil
