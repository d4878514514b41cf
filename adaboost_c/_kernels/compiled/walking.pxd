from libc.stdint cimport int32_t

from .arrays cimport Rows
from .plan cimport Plan

cdef enum:
    LANES = 128  # pairs of a row and a tree that are walked together

cdef void walk(
    const Plan *plan, const Rows *rows, Py_ssize_t start, Py_ssize_t n_rows,
    Py_ssize_t first_tree, Py_ssize_t n_trees, int32_t *reached,
) noexcept nogil
