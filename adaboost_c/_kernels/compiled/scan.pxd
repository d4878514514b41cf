from libc.stdint cimport int32_t, uint32_t

from .contest cimport Missing, Worker
from .gain cimport Target
from .sorting cimport Entry

cdef enum:
    SHORT = 48  # rows of a run, up to which each is tried

cdef struct Stray:
    # One plane's sum over a bin, and the most by which a part of it is off the straight line.
    double whole, most

cdef struct Run:
    const Target *target
    int feature
    Missing missing
    double missing_left  # the weight of missing values that `left` includes
    double *left  # per plane, the sums before the run; the scan spends them
    bint from_end  # `left` has the sums after the run instead
    uint32_t *rows
    Py_ssize_t count
    const double *upper  # unless NULL, the sums at the bin's end; a long run then fills w.strays
    bint is_rough  # rows between two marks may be in any order; the scan sorts those that matter


cdef void mark_run(const Entry *entries, Py_ssize_t count, uint32_t *rows) noexcept nogil
cdef int sort_rows(Worker *w, int feature, uint32_t *rows, Py_ssize_t count) except -1 nogil
cdef void sum_rows(
    const Worker *w, const Target *t, const uint32_t *rows, Py_ssize_t count, double *sums
) noexcept nogil
cdef bint has_missing(const Target *t, const double *sums, Py_ssize_t pitch) noexcept nogil
cdef int scan_run(Worker *w, Run *run, bint after_zeros) except -1 nogil
cdef int may_reach(Worker *w, Run *run) except -1 nogil
