from .state cimport Data


cdef int view_columns(object columns, Data *data) except -1
