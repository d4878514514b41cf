cimport cython
from libc.stdint cimport uint8_t, uint64_t

from .contest cimport MOST_TARGETS, Worker
from .crew cimport Crew
from .gain cimport Target
from .partition cimport Partition
from .state cimport Buffer, Data, Marks, Rows


@cython.final
cdef class Targets:
    cdef Partition partition
    cdef Crew crew
    cdef const Data *data
    cdef const Rows *rows
    cdef Worker *workers
    cdef int n_workers, first, last
    cdef Target targets[MOST_TARGETS]
    cdef bint wanted[MOST_TARGETS]
    cdef bint marked[MOST_TARGETS]
    cdef bint has_marked_wanted
    cdef const uint8_t *allowed  # per target and feature, unless NULL
    cdef Target rule
    cdef double min_share
    cdef Marks target_of
    cdef Buffer worker_buffer, planes, slopes, marks

    cdef int aim_all(self, bint flat) except -1
    cdef int find_slopes(self) except -1
    cdef int slope_part(self, int part) except -1 nogil
    cdef int mark_wanted(self) except -1
    cdef int mark_rows(self) except -1
    cdef int mark_part(self, int part) except -1 nogil
    cdef void share_best(self) noexcept nogil
    cdef int choose(self, uint64_t salt) noexcept nogil
    cdef int restate_gain(self, int index) except -1
