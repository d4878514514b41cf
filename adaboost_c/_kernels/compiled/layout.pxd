from libc.stdint cimport int32_t, uint8_t

from .plan cimport Column, Part, Plan, Test


cdef class Layout:
    cdef Plan plan
    cdef list buffers
    cdef const int32_t[::1] tree_start, feature, child, category_start
    cdef const double[::1] threshold
    cdef const uint8_t[::1] missing_left
    cdef uint8_t[::1] cut, mask
    cdef int32_t[::1] column

    cdef void *allocate(self, Py_ssize_t count, Py_ssize_t size) except NULL
    cdef rank_votes(self, values, weights)
    cdef link_splits(self, int32_t n_values)
    cdef bint tables_fit(self, forest, n_categories) except -1
    cdef make_columns(self, forest)
    cdef Py_ssize_t numeric_column(
        self, Column *column, const Py_ssize_t[::1] nodes, Py_ssize_t first
    ) except -1
    cdef Py_ssize_t subset_column(
        self, Column *column, const Py_ssize_t[::1] nodes, Py_ssize_t first
    ) except -1
    cdef tabulate_columns(self, Part *parts)
    cdef make_quads(self, forest)
    cdef tabulate_trees(self, Part *parts)
    cdef int sweep_below(
        self, int32_t node, int first, Test **test, double *table
    ) noexcept
    cdef void add_leaf(self, double *row, int32_t node) noexcept
    cdef merge(self, Part *parts)
