cimport cython
from libc.stdint cimport int32_t

from .state cimport Buffer, Data, Rows

cdef enum RootState:
    STALE  # no histogram of the present values exists
    CURRENT
    SCALED  # the root's histogram is one recorded reweighting behind

cdef struct Piece:
    # A thread's unit of work: one stripe's rows of a node, or all rows of a short node.
    int node, stripe  # -1 for a short node
    int32_t *members
    Py_ssize_t count, first_pattern, n_right
    int32_t *sides[2]  # where its rows go
    double neighbours[2]


@cython.final
cdef class Partition:
    cdef readonly object columns, layout, table, team
    cdef object bound_nodes, bound_values, member_lists, oddities
    cdef Data data
    cdef Rows rows
    cdef const double *prior
    cdef int parts
    cdef bint measure, is_whole
    cdef bint lists_all  # the first list of members has every row, in order
    cdef Py_ssize_t trees, n_given, n_pieces
    cdef RootState root_state
    cdef double *stripe_sums
    cdef Buffer first_members, sums, pieces, patterns, piece_sums

    cdef int bind(self) except -1
    cdef bint share(self, double nanoseconds) except -1
    cdef double cut_pieces(self, int first, int last) except -1
    cpdef sum_part(self, int part)
    cpdef mark_part(self, int part)
    cdef void place_children(self) noexcept nogil
    cpdef deal_part(self, int part)
    cdef void sum_piece(self, Py_ssize_t index) noexcept nogil
    cdef void finish(self) noexcept nogil
