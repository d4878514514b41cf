"""Drawing rows by weight: which row each of some sorted numbers hits."""

from libc.stdint cimport uint8_t

from .arrays cimport bytes_of
from .vectors cimport first_reaching

cdef enum:
    ABREAST = 8  # ranges of rows, as each row waits for the draws that the last one took


cdef double sum_up(
    const double *terms, Py_ssize_t count, double start, double scale, double *out
) noexcept nogil:
    """Write (start + the terms so far) * scale. Return the terms' total."""
    cdef double so_far = 0
    cdef Py_ssize_t i
    for i in range(count):
        so_far += terms[i]
        out[i] = (start + so_far) * scale
    return so_far


def join_gaps(gaps, double start, draws):
    """Fill ``draws`` with ``start`` plus the running sums of one more gaps, over their total."""
    cdef Py_ssize_t count = len(draws), i
    cdef const double *gap = <const double *>bytes_of(gaps, 8 * (count + 1), False)
    cdef double *draw = <double *>bytes_of(draws, 8 * count, True)
    cdef double unit
    with nogil:
        unit = 1 / (sum_up(gap, count, 0, 1, draw) + gap[count])
        for i in range(count):
            draw[i] = start + draw[i] * unit


cdef inline Py_ssize_t count_under(const double *draw, Py_ssize_t count, double end) noexcept nogil:
    cdef Py_ssize_t under = 0, half
    while count:
        half = count // 2
        under += (count - half) * (draw[under + half] < end)
        count = half
    return under


cdef inline Py_ssize_t take_draws(
    const double *draw, Py_ssize_t first, Py_ssize_t n_draws, double *bucket
) noexcept nogil:
    """Replace a bucket's end by the number of draws from `first` up to it."""
    cdef Py_ssize_t last = first_reaching(draw, first, n_draws, bucket[0])
    bucket[0] = <double>(last - first)
    return last


def count_hits(weights, double start, double scale, draws, double unit, counts, factors):
    """Count the sorted draws in each row's bucket, which ends at (start + weights so far) * scale.

    A row's factor takes its weight to ``unit`` times its count.
    """
    cdef Py_ssize_t n_rows = len(weights), n_draws = len(draws), size = n_rows // ABREAST, row
    cdef const double *weight = <const double *>bytes_of(weights, 8 * n_rows, False)
    cdef const double *draw = <const double *>bytes_of(draws, 8 * n_draws, False)
    cdef double *count = <double *>bytes_of(counts, 8 * n_rows, True)
    cdef double *factor = <double *>bytes_of(factors, 8 * n_rows, True)
    cdef Py_ssize_t taken[ABREAST]
    cdef int lane
    with nogil:
        sum_up(weight, n_rows, start, scale, count)
        for lane in range(<int>ABREAST):
            row = lane * size
            taken[lane] = count_under(draw, n_draws, count[row - 1] if row else start * scale)
        for row in range(size):
            for lane in range(<int>ABREAST):
                taken[lane] = take_draws(draw, taken[lane], n_draws, count + lane * size + row)
        for row in range(ABREAST * size, n_rows):
            taken[ABREAST - 1] = take_draws(draw, taken[ABREAST - 1], n_draws, count + row)
        for row in range(n_rows):
            factor[row] = count[row] * unit / max(weight[row], 1e-300)


def scale_rows(values, factors, out, chosen):
    """Multiply each row of ``values`` by its factor, and say whether that is above 0."""
    cdef Py_ssize_t n_rows = len(factors), width = values.shape[1], row, j
    cdef const double *value = <const double *>bytes_of(values, 8 * n_rows * width, False)
    cdef const double *factor = <const double *>bytes_of(factors, 8 * n_rows, False)
    cdef double *scaled = <double *>bytes_of(out, 8 * n_rows * width, True)
    cdef uint8_t *is_chosen = <uint8_t *>bytes_of(chosen, n_rows, True)
    with nogil:
        for row in range(n_rows):
            is_chosen[row] = factor[row] > 0
        for row in range(n_rows if width == 2 else 0):  # the regressor's, in a loop of its own
            scaled[2 * row] = value[2 * row] * factor[row]
            scaled[2 * row + 1] = value[2 * row + 1] * factor[row]
        for row in range(0 if width == 2 else n_rows):
            for j in range(width):
                scaled[row * width + j] = value[row * width + j] * factor[row]
