from .contest cimport Worker
from .gain cimport Target

cdef struct Planes:
    # Channel c of code b is at first[c * pitch + b * step].
    const double *first
    Py_ssize_t pitch, step


cdef int search_categories(Worker *w, const Target *t, int feature, Planes cells) except -1 nogil
