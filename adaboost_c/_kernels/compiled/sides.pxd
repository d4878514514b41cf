from libc.stdint cimport int32_t, uint16_t, uint32_t

from .state cimport Data, Node, Rows

cdef enum:
    LEFT, RIGHT


cdef void fill_sides(
    const Data *data, const Node *node, const uint32_t *bits, bint measure, uint16_t *sides
) noexcept nogil
cdef Py_ssize_t divide_run(
    const Data *data, const Node *node, const uint32_t *bits, const uint16_t *by_code,
    int32_t *members, Py_ssize_t count, int32_t *spare, double *neighbours,
) noexcept nogil
cdef double nearest_value(
    const Data *data, const Rows *rows, const Node *node, int side
) noexcept nogil
