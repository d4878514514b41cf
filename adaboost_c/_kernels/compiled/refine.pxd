cimport cython
from libc.stdint cimport uint32_t

from .order cimport Order
from .paths cimport Paths
from .state cimport Buffer, Data
from .targets cimport Targets


@cython.final
cdef class Refiner:
    cdef Targets batch
    cdef Paths paths
    cdef const Data *data
    cdef object order_bins
    cdef uint32_t *order_starts
    cdef Buffer bins, groups, room

    cdef int refine(self) except -1
    cdef int close_part(self, int part) except -1 nogil
    cdef Py_ssize_t gather_bins(self) except -1
    cdef Order order_of(self, Py_ssize_t feature) noexcept nogil
    cdef int refine_part(self, int part) except -1 nogil
