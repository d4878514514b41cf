from .contest cimport Worker
from .gain cimport Target


cdef int search_categories(
    Worker *w, const Target *t, int feature, const double *cells, Py_ssize_t pitch, int step
) except -1 nogil
