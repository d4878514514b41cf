cimport cython
from libc.stdint cimport int32_t, uint32_t

from .partition cimport Partition
from .state cimport Buffer, Rows

cdef struct Rounding:
    const Rows *rows
    Py_ssize_t n_rows, width  # a multiple of 4
    int32_t *values  # in steps. Each slab has up to 16 values of every row: a cache line
    double *steps  # per value
    double *slack  # per channel, the most that a sum of any rows loses


@cython.final
cdef class Rounder:
    cdef Partition partition
    cdef Rounding rounding
    cdef double *units  # per value, the steps in 1
    # The time that a search saves, and all have so far, in rows that could be summed exactly. The
    # credit runs out once a class is all but absent from many bins, as their slack keeps them open.
    cdef double saving, credit
    cdef object values
    cdef Buffer scales, plain

    cdef bint serves(self, int block) noexcept nogil
    cdef int round_root(self) except -1
    cdef int round_part(self, int part) except -1 nogil
    cdef double *fill(self, int block, Buffer *scratch) except NULL nogil


cdef void fetch_rounded(const Rounding *r, const uint32_t *run, Py_ssize_t count) noexcept nogil
cdef void sum_rounded(
    const Rounding *r, const uint32_t *run, Py_ssize_t count, double *sums
) noexcept nogil
