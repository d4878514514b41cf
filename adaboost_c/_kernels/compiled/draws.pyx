"""Drawing rows by weight: which row each of some sorted numbers hits."""

from libc.stdint cimport uint8_t

from .arrays cimport bytes_of

cdef enum:
    ABREAST = 4  # ranges of rows, as each row waits for the draws that the last one took


def join_gaps(gaps, double start, draws):
    """Fill ``draws`` with ``start`` plus the running sums of one more gaps, over their total."""
    cdef Py_ssize_t count = len(draws), i
    cdef const double *gap = <const double *>bytes_of(gaps, 8 * (count + 1), False)
    cdef double *draw = <double *>bytes_of(draws, 8 * count, True)
    cdef double so_far = 0, unit
    with nogil:
        for i in range(count):
            draw[i] = so_far = so_far + gap[i]
        unit = 1 / (so_far + gap[count])
        for i in range(count):
            draw[i] = start + draw[i] * unit


cdef inline const double *first_above(
    const double *draw, Py_ssize_t count, double end
) noexcept nogil:
    cdef Py_ssize_t half
    while count > 1:
        half = count // 2
        draw, count = draw + half * (draw[half - 1] <= end), count - half
    return draw


cdef inline const double *take_draws(const double *draw, double *bucket) noexcept nogil:
    """Replace a bucket's end by the number of draws up to it."""
    cdef const double *first = draw
    cdef double end = bucket[0]
    cdef Py_ssize_t more = 4
    while more == 4:  # one at a time, each would be a mispredicted branch
        more = (draw[0] <= end) + (draw[1] <= end) + (draw[2] <= end) + (draw[3] <= end)
        draw += more
    bucket[0] = <double>(draw - first)
    return draw


def count_hits(weights, double start, double scale, draws, counts):
    """Count the draws in each row's bucket, which ends at (start + the weights so far) * scale.

    ``draws`` is sorted, and ends with four infinities.
    """
    cdef Py_ssize_t n_rows = len(weights), n_draws = len(draws), size = n_rows // ABREAST, row
    cdef const double *weight = <const double *>bytes_of(weights, 8 * n_rows, False)
    cdef const double *draw = <const double *>bytes_of(draws, 8 * n_draws, False)
    cdef double *count = <double *>bytes_of(counts, 8 * n_rows, True)
    cdef const double *cursors[ABREAST]
    cdef double so_far = 0
    cdef int lane
    with nogil:
        for row in range(n_rows):
            so_far += weight[row]
            count[row] = (start + so_far) * scale
        for lane in range(<int>ABREAST):
            row = lane * size
            cursors[lane] = first_above(draw, n_draws, count[row - 1] if row else start * scale)
        for row in range(size):
            for lane in range(<int>ABREAST):
                cursors[lane] = take_draws(cursors[lane], count + lane * size + row)
        for row in range(ABREAST * size, n_rows):
            cursors[ABREAST - 1] = take_draws(cursors[ABREAST - 1], count + row)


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
