from libc.stdint cimport uint32_t

from .contest cimport Worker
from .state cimport Marks
from .sweep cimport OpenBin

cdef struct Order:
    # A feature's rows by bin, listed on first use. A bin is sorted when it is first opened.
    uint32_t *start  # per code, and one more; all zero until the rows are listed
    uint32_t *sorting
    uint32_t *rows


cdef bint wants_order(const Worker *w, int node, Py_ssize_t n_bins) noexcept nogil
cdef int order_by_bin(Worker *w, int feature, Order order) except -1 nogil
cdef int refine_bins(
    Worker *w, OpenBin **bins, Py_ssize_t n_bins, Order order, Marks target_of, int part,
    int parts,
) except -1 nogil
