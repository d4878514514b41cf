cimport cython

ctypedef int (*Task)(void *job, int part) except -1 nogil

cdef struct Post:
    # Locks that are held, except to pass a signal.
    void *start
    void *done


@cython.final
cdef class Crew:
    cdef object submit
    cdef int size, parts, n_served
    cdef Post *posts
    cdef Task task
    cdef void *job
    cdef bint has_failed

    cdef int parts_for(self, double nanoseconds) noexcept nogil
    cdef int run(self, Task task, void *job, double nanoseconds) except -1
    cdef int share_out(self) noexcept nogil
    cdef int attempt(self, int part) noexcept nogil


cdef inline bint is_mine(
    double start, double size, double total, int part, int parts
) noexcept nogil:
    """Share out items that lie end to end, by where their middles fall."""
    return parts == 1 or min(<int>((start + size / 2) * parts / max(total, 1.0)), parts - 1) == part
