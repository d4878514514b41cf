from libc.stdint cimport int32_t, uint16_t

from .state cimport Data, Rows

cdef enum:
    LEFT, RIGHT


cdef Py_ssize_t find_sides(
    const Data *data, const Rows *rows, int node, bint measure, const int32_t *members,
    Py_ssize_t count, uint16_t *patterns, double *neighbours,
) noexcept nogil
cdef void deal(
    const int32_t *members, Py_ssize_t count, const uint16_t *patterns, int32_t *left,
    int32_t *right,
) noexcept nogil
cdef double nearest_value(const Data *data, const Rows *rows, int node, int side) noexcept nogil
