cimport cython
from libc.stdint cimport int32_t

from .crew cimport Crew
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
    cdef readonly object columns, layout, table
    cdef Crew crew
    cdef object bound_nodes, bound_values, member_lists, oddities
    cdef Data data
    cdef Rows rows
    cdef const double *prior
    cdef bint measure, is_whole
    cdef bint lists_all  # the first list of members has every row, in order
    cdef Py_ssize_t trees, n_given, n_pieces, n_patterns
    cdef RootState root_state
    cdef double *stripe_sums
    cdef Buffer first_members, sums, first_sums, kept_sums, pieces, patterns, piece_sums

    cdef int bind(self) except -1
    cdef bint has_piece(self, int part, const Piece *piece) noexcept nogil
    cdef int cut_pieces(self, int first, int last) except -1
    cdef int sum_part(self, int part) except -1 nogil
    cdef int plan_sums(self, int node, Py_ssize_t parent_rows) except -1
    cdef double *kept_of(self, int node, int stripe) noexcept nogil
    cdef double *sums_of(self, Py_ssize_t index, int side) noexcept nogil
    cdef int mark_part(self, int part) except -1 nogil
    cdef void place_children(self) noexcept nogil
    cdef int deal_part(self, int part) except -1 nogil
    cdef void sum_piece(self, Py_ssize_t index) noexcept nogil
    cdef void finish(self) noexcept nogil
