"""Handing a kernel's parts to threads in about a microsecond.

A tree level can take less time than it takes to wake a thread and give it the GIL. So threads wait
here, without the GIL, and poll for a moment before they sleep. A part that no thread has started
is done by the caller, so a busy machine costs little.
"""

cimport cython
from cpython.exc cimport PyErr_Clear
from cpython.pythread cimport (
    NOWAIT_LOCK,
    WAIT_LOCK,
    PyThread_acquire_lock,
    PyThread_allocate_lock,
    PyThread_free_lock,
    PyThread_release_lock,
)
from libc.stdlib cimport calloc, free

# Calling through this type leaves an exception for the caller to clear.
ctypedef int (*QuietTask)(void *job, int part) noexcept nogil

cdef int POLLS = 8000  # up to about 0.3 ms
cdef double WORTH_A_THREAD = 1e4  # nanoseconds
cdef double WORTH_THE_GIL = 5e4  # shorter work keeps it


cdef inline void wait_for(void *lock) noexcept nogil:
    for _ in range(POLLS):
        if PyThread_acquire_lock(lock, NOWAIT_LOCK):
            return
    PyThread_acquire_lock(lock, WAIT_LOCK)


cdef void *held_lock() except NULL:
    cdef void *lock = PyThread_allocate_lock()
    if lock == NULL:
        raise MemoryError()
    PyThread_acquire_lock(lock, NOWAIT_LOCK)
    return lock


cdef void free_lock(void *lock) noexcept:
    if lock != NULL:
        PyThread_acquire_lock(lock, NOWAIT_LOCK)
        PyThread_release_lock(lock)
        PyThread_free_lock(lock)


@cython.final
cdef class Crew:
    """Part 0 is the caller's. A thread serves each other part from its first work to ``dismiss``.

    ``submit(function, part)`` starts that thread.
    """

    def __cinit__(self, int size, submit=None):
        self.submit, self.n_served = submit, 1
        self.posts = <Post *>calloc(max(size, 1), sizeof(Post))
        if self.posts == NULL:
            raise MemoryError()
        self.size = size
        for part in range(1, size):
            self.posts[part].start = held_lock()
            self.posts[part].done = held_lock()

    def __dealloc__(self):
        for part in range(1, self.size):
            free_lock(self.posts[part].start)
            free_lock(self.posts[part].done)
        free(self.posts)

    def serve(self, int part):
        with nogil:
            while True:
                wait_for(self.posts[part].start)
                if self.task == NULL:
                    break
                self.attempt(part)
                PyThread_release_lock(self.posts[part].done)

    def dismiss(self):
        self.task = NULL
        for part in range(1, self.size):
            PyThread_release_lock(self.posts[part].start)

    cdef int parts_for(self, double nanoseconds) noexcept nogil:
        return <int>max(1.0, min(nanoseconds / WORTH_A_THREAD, <double>self.size))

    cdef int run(self, Task task, void *job, double nanoseconds) except -1:
        """Call task(job, part) for each of self.parts, as many as work this long is worth."""
        self.task, self.job, self.parts = task, job, self.parts_for(nanoseconds)
        if self.parts == 1 and nanoseconds < WORTH_THE_GIL:
            return task(self.job, 0)
        while self.n_served < self.parts:
            self.submit(self.serve, self.n_served)
            self.n_served += 1
        with nogil:
            self.share_out()
        if self.has_failed:
            raise MemoryError()
        return 0

    cdef int share_out(self) noexcept nogil:
        cdef int part
        for part in range(1, self.parts):
            PyThread_release_lock(self.posts[part].start)
        self.attempt(0)
        for part in range(self.parts - 1, 0, -1):
            if PyThread_acquire_lock(self.posts[part].start, NOWAIT_LOCK):
                self.attempt(part)
                PyThread_release_lock(self.posts[part].done)
        for part in range(1, self.parts):
            wait_for(self.posts[part].done)
        return 0

    cdef int attempt(self, int part) noexcept nogil:
        """A task fails only if memory runs out. That is reported once every part has ended."""
        if (<QuietTask>self.task)(self.job, part) < 0:
            self.has_failed = True
            with gil:
                PyErr_Clear()
        return 0
