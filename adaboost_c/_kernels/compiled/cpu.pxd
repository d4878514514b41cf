cdef extern from "cpu.h" nogil:
    enum:
        WIDE "ADA_WIDE"

    void prefetch "ADA_PREFETCH"(const void *address)
    void claim "ADA_CLAIM"(const void *address)

cdef int vector_level() noexcept nogil
