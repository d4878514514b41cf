from libc.stdint cimport int32_t, uint8_t

from .state cimport Buffer, Data, Rows

cdef enum RootState:
    STALE  # no histogram of the present values exists
    CURRENT
    SCALED  # the root's histogram is one recorded reweighting behind


cdef class Partition:
    cdef readonly object columns, layout, table, team
    cdef object bound_nodes, bound_values
    cdef Data data
    cdef Rows rows
    cdef const double *prior
    cdef const uint8_t *chosen
    cdef int parts, first, last, longest_stripe
    cdef bint measure, is_whole, is_summed
    cdef Py_ssize_t trees, n_given
    cdef RootState root_state
    cdef double *stripe_sums
    cdef Buffer members, spans, sums, child_sums, neighbours, spare

    cdef int bind(self) except -1
    cdef bint share(self, double nanoseconds) except -1
    cpdef plant_part(self, int stripe)
    cpdef divide_part(self, int part)
    cdef void divide(self, int node, int part) noexcept nogil
    cdef void finish(self, int node) noexcept nogil
    cdef int32_t *spare_of(self, int part) noexcept nogil
