cimport cython

from .state cimport Buffer
from .targets cimport Targets


@cython.final
cdef class SparseColumns:
    cdef Targets batch
    cdef Buffer columns, rows

    cdef int scan(self) except -1
    cdef int scan_part(self, int part) except -1 nogil
