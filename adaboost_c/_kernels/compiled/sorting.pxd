from libc.stdint cimport uint32_t, uint64_t

from .state cimport bits_of

cdef struct Entry:
    uint64_t key
    uint32_t row


cdef inline uint64_t key_of(double value) noexcept nogil:
    """Keys order as their values do, with one key for both zeros."""
    cdef uint64_t bits = bits_of(value + 0.0)
    return bits ^ ((0 - (bits >> 63)) | 0x8000000000000000ULL)


cdef void sort_entries(Entry *entries, Py_ssize_t count) noexcept nogil
