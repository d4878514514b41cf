from libc.stdint cimport int32_t

from .state cimport Data, Rows

cdef struct Addition:
    const Data *data
    const Rows *rows
    int block
    double *planes
    double *pending  # zeroed cells * (width + 1) doubles, and left so
    const int32_t *channels  # of what is pending
    Py_ssize_t n_pending
    # Unless NULL, each channel's values are added as integers, of this many to a unit. A CPU adds
    # an integer to memory in half the time. Only for rows of one value.
    const double *units
    # One run of rows:
    const int32_t *members
    Py_ssize_t count
    const double *values
    bint packed  # values follow members, rather than row numbers


cdef void add_run(Addition *addition) noexcept nogil
cdef void count_run(const Addition *addition) noexcept nogil
cdef void flush_counts(const Addition *addition) noexcept nogil
cdef void flush(Addition *addition) noexcept nogil
