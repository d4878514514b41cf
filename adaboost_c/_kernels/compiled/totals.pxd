from libc.stdint cimport int32_t

from .arrays cimport Rows
from .link cimport Link
from .plan cimport Plan

cdef enum:
    STACK = 1024  # doubles of scratch that need no malloc

cdef int predict_rows(
    const Plan *plan, const Link *link, const Rows *rows, Py_ssize_t start, Py_ssize_t n_rows,
    int method, void *out,
) noexcept nogil
cdef int find_leaves(
    const Plan *plan, const Rows *rows, Py_ssize_t start, Py_ssize_t n_rows, Py_ssize_t first_tree,
    Py_ssize_t n_trees, int32_t *out, Py_ssize_t down, Py_ssize_t across,
) noexcept nogil
