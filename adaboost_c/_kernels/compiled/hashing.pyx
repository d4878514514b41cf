"""A hash of each row's values."""

from libc.float cimport FLT_MAX
from libc.math cimport INFINITY, copysign, fabs
from libc.stdint cimport int32_t, int64_t, uint32_t, uint64_t
from libc.string cimport memcpy, memset

from .arrays cimport address_of
from .state cimport read_cell

cdef enum:
    TILE = 128  # rows that stay in cache while each feature is read from them

cdef double OVERFLOWS = FLT_MAX + 2.0**103  # from here on, a value rounds to float32's infinity


cdef inline uint64_t mix(uint64_t key) noexcept nogil:
    key = (key ^ key >> 31) * 0xBF58476D1CE4E5B9ULL
    return (key ^ key >> 29) * 0x94D049BB133111EBULL >> 1


cdef inline uint64_t cell_key(const char *cell, bint is_double) noexcept nogil:
    """The same for a float64 as for its float32, and 0 for a zero, stored or not."""
    cdef double x = read_cell(cell, is_double)
    cdef uint32_t bits
    if not fabs(x) < OVERFLOWS:
        if x != x:
            return 0x7FC00000
        x = copysign(INFINITY, x)
    cdef float single = <float>x + <float>0
    memcpy(&bits, &single, 4)
    return bits


def hash_rows(matrix, hashes):
    """For an array, or sparse columns."""
    cdef bint is_sparse = hasattr(matrix, "indptr")
    stored = matrix.data if is_sparse else matrix
    cdef const char *cells = <const char *>address_of(stored)
    cdef uint64_t *sums = <uint64_t *>address_of(hashes)
    cdef bint is_double = stored.itemsize == 8
    cdef Py_ssize_t n_rows, n_features, feature, start = 0, i
    cdef Py_ssize_t down = stored.strides[0], across = stored.strides[stored.ndim - 1]
    cdef const int32_t *indices = NULL
    cdef const int64_t *indptr = NULL
    cdef uint64_t factor
    n_rows, n_features = matrix.shape
    if is_sparse:
        indices = <const int32_t *>address_of(matrix.indices)
        indptr = <const int64_t *>address_of(matrix.indptr)
    with nogil:
        memset(sums, 0, n_rows * sizeof(uint64_t))
        for feature in range(n_features if is_sparse else 0):
            factor = mix(feature + 1) | 1
            for i in range(indptr[feature], indptr[feature + 1]):
                sums[indices[i]] += factor * cell_key(cells + i * down, is_double)
        while start < n_rows and not is_sparse:
            for feature in range(n_features):
                factor = mix(feature + 1) | 1
                for i in range(start, min(start + TILE, n_rows)):
                    sums[i] += factor * cell_key(cells + i * down + feature * across, is_double)
            start += TILE
        for i in range(n_rows):
            sums[i] = mix(sums[i]) >> 20
