"""Drawing rows by weight: which row each of some sorted numbers hits."""

from .arrays cimport bytes_of


def count_hits(weights, double start, double scale, draws, counts):
    """Count the draws in each row's bucket, which ends at (start + the weights so far) * scale.

    ``draws`` is sorted, and ends with four infinities.
    """
    cdef Py_ssize_t n_rows = len(weights), row, hits, more
    cdef const double *weight = <const double *>bytes_of(weights, 8 * n_rows, False)
    cdef const double *draw = <const double *>bytes_of(draws, 8 * len(draws), False)
    cdef double *count = <double *>bytes_of(counts, 8 * n_rows, True)
    cdef double so_far = 0, end
    with nogil:
        while draw[0] <= start * scale:
            draw += 1
        for row in range(n_rows):
            so_far += weight[row]
            end, hits, more = (start + so_far) * scale, 0, 4
            while more == 4:  # one at a time, each would be a mispredicted branch
                more = (draw[0] <= end) + (draw[1] <= end) + (draw[2] <= end) + (draw[3] <= end)
                draw, hits = draw + more, hits + more
            count[row] = <double>hits
