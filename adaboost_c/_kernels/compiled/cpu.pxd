cdef extern from "cpu.h" nogil:
    void prefetch "ADA_PREFETCH"(const void *address)
    void claim "ADA_CLAIM"(const void *address)

cdef bint use_avx2() noexcept nogil
cdef bint use_neon() noexcept nogil
