from libc.stdint cimport int32_t, uint8_t, uint32_t

from .contest cimport Worker
from .state cimport BYTE_CODES
from .sweep cimport OpenBin

cdef struct Order:
    # A feature's rows by bin; a bin is sorted when it is first opened.
    uint32_t start[BYTE_CODES + 1]
    uint8_t is_sorted[BYTE_CODES]
    uint32_t rows[1]


cdef bint wants_order(const Worker *w, int node, Py_ssize_t n_bins) noexcept nogil
cdef int refine_bins(
    Worker *w, OpenBin **bins, Py_ssize_t n_bins, Order **order, const int32_t *target_of
) except -1 nogil
