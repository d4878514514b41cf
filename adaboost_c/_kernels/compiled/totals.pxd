from .arrays cimport Rows
from .link cimport Link
from .plan cimport Plan

cdef enum:
    STACK = 1024  # doubles of scratch that need no malloc

cdef int predict_rows(
    const Plan *plan, const Link *link, const Rows *rows, Py_ssize_t start, Py_ssize_t n_rows,
    int method, void *out,
) noexcept nogil
