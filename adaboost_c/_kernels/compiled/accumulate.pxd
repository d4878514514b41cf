from libc.stdint cimport int32_t

from .state cimport Data, Rows

cdef struct Addition:
    const Data *data
    const Rows *rows
    int block
    double *planes
    double *pending  # zeroed cells * width doubles, and left so
    const int32_t *channels  # of what is pending
    Py_ssize_t n_pending
    # One run of rows:
    const int32_t *members
    Py_ssize_t count
    const double *values
    bint packed  # values follow members, rather than row numbers


cdef void add_run(Addition *addition) noexcept nogil
cdef void count_run(const Addition *addition) noexcept nogil
cdef void flush(Addition *addition) noexcept nogil
