# log and exp without calls or branches, so that loops over them are vectorised.
# Both are good to a few units in the last place, and the same on every platform.

from libc.stdint cimport uint64_t

from .state cimport bits_of, from_bits


cdef inline double log_of(double x) noexcept nogil:
    """For positive, normal x."""
    cdef uint64_t root_half = 0x3FE6A09E667F3BCDULL
    cdef uint64_t bits = bits_of(x) + (0x3FF0000000000000ULL - root_half)
    cdef double exponent = from_bits(bits >> 52 | 0x4330000000000000ULL) - 4503599627371519.0
    cdef double mantissa = from_bits((bits & 0x000FFFFFFFFFFFFFULL) + root_half)
    # log m = 2 atanh s
    cdef double s = (mantissa - 1) / (mantissa + 1), z = s * s, zz = z * z
    cdef double even = 1 + zz * (1.0 / 5 + zz * (1.0 / 9 + zz * (1.0 / 13 + zz * (1.0 / 17))))
    cdef double odd = 1.0 / 3 + zz * (1.0 / 7 + zz * (1.0 / 11 + zz * (1.0 / 15 + zz * (1.0 / 19))))
    return exponent * 0.6931471805599453 + 2 * s * (even + z * odd)


cdef inline double exp_in_range(double x) noexcept nogil:
    """For x from -700 to 0. The fallback's link does the same operations in the same order."""
    cdef double rounder = 6755399441055744.0  # 1.5 * 2**52: adding it rounds to a whole number
    cdef double shifted = x * 1.4426950408889634 + rounder, whole = shifted - rounder
    cdef double r = x - whole * 0.6931471803691238 - whole * 1.9082149292705877e-10, z = r * r
    cdef double even = 1.0 / 40320 + z * (1.0 / 3628800 + z * (1.0 / 479001600))
    cdef double odd = 1.0 / 362880 + z * (1.0 / 39916800 + z * (1.0 / 6227020800.0))
    even = 1 + z * (1.0 / 2 + z * (1.0 / 24 + z * (1.0 / 720 + z * even)))
    odd = 1 + z * (1.0 / 6 + z * (1.0 / 120 + z * (1.0 / 5040 + z * odd)))
    return (even + r * odd) * from_bits((bits_of(shifted) + 1023) << 52)


cdef inline double exp_of(double x) noexcept nogil:
    """For x <= 0; anything under -300 counts as -300, which keeps products normal."""
    return exp_in_range(max(x, -300.0))
