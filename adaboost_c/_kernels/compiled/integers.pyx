"""Integers as float32, converted and checked in one pass where NumPy takes three."""

from libc.stdint cimport int32_t, uint64_t

from .arrays cimport bytes_of


def narrow(integers, out):
    """Copy int64 into float32, and say if all lie in [-2**24, 2**24). Else ``out`` is of no use."""
    cdef Py_ssize_t i, size = out.size
    cdef const uint64_t *source = <uint64_t *> bytes_of(integers, 8 * size, False)
    cdef float *floats = <float *> bytes_of(out, 4 * size, True)
    cdef uint64_t bits = 0
    with nogil:
        for i in range(size):
            bits |= source[i] + 0x1000000
            floats[i] = <float> <int32_t> source[i]  # only 32 bits have a vector conversion
    return bits >> 25 == 0
