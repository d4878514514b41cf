cimport cython
from libc.stdint cimport int32_t

from .partition cimport Partition
from .state cimport Buffer

cdef struct LeafRun:
    # One leaf's rows in one stripe.
    const int32_t *members
    int32_t count, leaf
    Py_ssize_t next  # the stripe's next run, or 0


@cython.final
cdef class Reweighter:
    cdef Partition partition
    cdef const double *factors
    cdef double floor
    cdef bint recording, is_lazy
    cdef Buffer runs  # the first is not used
    cdef Py_ssize_t *first_run  # per stripe
    # The last reweighting, as a factor per channel and what some rows got on top of it.
    # A stripe's changes start at its first row.
    cdef double *scale
    cdef int32_t *changed_rows
    cdef double *changes
    cdef int32_t *n_changed
    cdef double *change_sizes  # their summed sizes, if rows have one value
    cdef double *lowest  # of each channel's factors
    cdef double *highest
    cdef Py_ssize_t count  # of reweightings, and of the replacements that `expect` announced
    cdef bint replaces  # the last was such a replacement
    cdef bint has_outliers  # of its range, and `changes` has the most that each could change
    cdef double *least  # no value in a stripe is less, as of the n_seen'th values given
    cdef Py_ssize_t n_seen
    cdef double sum_drift  # bounds the relative error of the stripes' sums

    cdef void record_outliers(self, const double *least, double limit) noexcept nogil
    cdef int reweight_part(self, int part) except -1 nogil
    cdef Py_ssize_t list_runs(self, Py_ssize_t *largest) except -1
    cdef void choose_scale(self, Py_ssize_t largest) noexcept nogil
    cdef double least_factor(self, int stripe) noexcept nogil
    cdef bint may_owe(self) noexcept nogil
    cdef bint reweight_in_bulk(self, int stripe) noexcept nogil
    cdef void reweight_stripe(self, int stripe) noexcept nogil
