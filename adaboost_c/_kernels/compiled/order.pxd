from libc.stdint cimport uint32_t

from .contest cimport Worker

cdef enum:
    UNSORTED, ROUGH, SORTED

cdef struct Order:
    uint32_t *start  # per code, and one more; all zero until the rows are listed
    uint32_t *sorting  # per code
    uint32_t *rows


cdef int order_by_bin(Worker *w, int feature, Order order) except -1 nogil
cdef int sort_bin(Worker *w, int feature, Order order, int code, bint roughly) except -1 nogil
