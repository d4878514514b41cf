from libc.stdint cimport uint32_t

from .contest cimport Worker
from .crew cimport Crew
from .state cimport Buffer, Data

cdef enum:
    UNSORTED, SORTED, ROUGH  # and from there up, by the rows that scans have had to sort

cdef struct Order:
    uint32_t *start  # per code, and one more; all zero until the rows are listed
    uint32_t *sorting  # per code
    # Per code, once sorted: the rows of its last value, if several. No split inside needs them.
    uint32_t *n_last_ties
    uint32_t *rows


cdef inline Py_ssize_t rows_in(Order order, int first, int last) noexcept nogil:
    return order.start[last] - order.start[first]


cdef int order_by_bin(Crew crew, const Data *data, int feature, Order order, Buffer *room) except -1
cdef int sort_bin(Worker *w, int feature, Order order, int code) except -1 nogil
