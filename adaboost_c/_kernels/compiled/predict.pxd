from .arrays cimport Rows
from .link cimport Rule
from .plan cimport Plan


cdef class Trees:
    cdef Plan plan
    cdef object memory


cdef class Predictor:
    cdef Trees trees
    cdef Rule rule
    cdef tuple labels
    cdef object order_row, encode_cell
    cdef tuple names, codes

    cdef object answer_row_array(self, row, int method, dtype)
    cdef int answer_row(self, row, int method, void *out) except -1
    cdef bint answer_array(self, row, int method, void *out) except -1
    cdef bint answer_items(self, row, int method, void *out) except -1
    cdef bint answer(self, const Rows *rows, int method, void *out) except -1
