"""Numbers the distinct values of a column in one pass, where np.unique would sort it."""

from libc.stdint cimport int32_t, uint8_t, uint64_t
from libc.stdlib cimport calloc, free
from libc.string cimport memcmp, memcpy

from .arrays cimport bytes_of


cdef struct Slot:
    uint64_t digest
    int32_t taken
    int32_t code


cdef inline uint64_t mix(uint64_t bits) noexcept nogil:
    # One to one, so that a key of up to 8 bytes is known by its digest alone.
    bits *= 0x9E3779B97F4A7C15ULL
    bits ^= bits >> 32
    return bits * 0xD6E8FEB86659FD93ULL


cdef inline uint64_t digest_of(const uint8_t *key, Py_ssize_t width, uint64_t seed) noexcept nogil:
    cdef uint64_t word
    cdef Py_ssize_t byte
    while width >= 8:
        memcpy(&word, key, 8)
        seed = mix(seed ^ word)
        key += 8
        width -= 8
    if width == 0:
        return seed
    word = 0
    for byte in range(width):
        word = word << 8 | key[byte]
    return mix(seed ^ word)


def code_keys(keys, codes, firsts):
    """Number the rows of ``keys`` by their bytes, in order of first appearance.

    Fills each row's code and each code's first row, and returns the number of codes; or -1 as
    soon as ``firsts`` has no room for one.
    """
    cdef Py_ssize_t n_rows = len(keys), width = keys.shape[1], room = len(firsts), count = 0, row
    cdef const uint8_t *rows = <uint8_t *>bytes_of(keys, n_rows * width, False)
    cdef int32_t *code_of = <int32_t *>bytes_of(codes, 4 * n_rows, True)
    cdef int32_t *first_of = <int32_t *>bytes_of(firsts, 4 * room, True)
    cdef const uint8_t *key
    cdef int bits = 4
    while (<Py_ssize_t>1 << bits) < 2 * room:
        bits += 1
    cdef uint64_t digest, at, mask = (<uint64_t>1 << bits) - 1
    cdef Slot *slots = <Slot *>calloc(mask + 1, sizeof(Slot))
    if slots == NULL:
        raise MemoryError
    with nogil:
        for row in range(n_rows):
            key = rows + row * width
            # The table's address as the seed keeps anyone from preparing keys that collide.
            digest = digest_of(key, width, <size_t>slots)
            at = digest >> (64 - bits)
            while slots[at].taken and (
                slots[at].digest != digest
                or width > 8 and memcmp(key, rows + first_of[slots[at].code] * width, width)
            ):
                at = (at + 1) & mask
            if not slots[at].taken:
                if count == room:
                    count = -1
                    break
                slots[at].digest, slots[at].taken, slots[at].code = digest, 1, <int32_t>count
                first_of[count] = <int32_t>row
                count += 1
            code_of[row] = slots[at].code
    free(slots)
    return count
