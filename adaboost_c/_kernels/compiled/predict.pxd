from libc.stdint cimport int32_t, int64_t

from .layout cimport Layout, Plan
from .link cimport Link, Rule

cdef struct Rows:
    const char *data
    bint single  # float32, not float64
    Py_ssize_t row_stride, column_stride  # in bytes
    const int32_t *indices
    const int64_t *indptr  # NULL unless sparse, by row


cdef class Trees(Layout):
    pass


cdef class Predictor:
    cdef Trees trees
    cdef Rule rule
    cdef tuple labels
    cdef object encode_row
    cdef tuple names
    cdef list text_codes  # a dict for each feature that is not a number; None if all are

    cdef object answer_row_array(self, row, int method, dtype)
    cdef int answer_row(self, row, int method, void *out) except -1
    cdef bint answer_array(self, row, int method, void *out) except -1
    cdef bint answer_items(self, row, list text_codes, int method, void *out) except -1
    cdef bint answer(self, const Rows *rows, int method, void *out) except -1


cdef int predict_rows(
    const Plan *plan, const Link *link, const Rows *rows, Py_ssize_t start, Py_ssize_t n_rows,
    int method, void *out,
) noexcept nogil
