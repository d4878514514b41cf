from libc.stdint cimport uint8_t

from .gain cimport Target
from .state cimport BYTE_CODES, LANES, Buffer, Data, Rows

cdef enum:
    MOST_IN_WINDOW = 512  # rows

cdef struct Window:
    # One node's histogram of one numeric block, over bins of its own. It has the target's planes.
    int n_bins
    bint ranked  # a bin of m rows is followed by m - 1 that aren't used
    uint8_t codes[BYTE_CODES][LANES]  # of each bin; 0 if it isn't used
    double *planes


cdef inline bint fits_window(Py_ssize_t n_rows, Py_ssize_t width) noexcept nogil:
    """Rows of many values are added sooner as vectors, unless they are very few."""
    return n_rows * min(width, 8) <= MOST_IN_WINDOW


cdef int fill_window(
    Window *window, const Data *data, const Rows *rows, const Target *t, int block, Buffer *room
) except -1 nogil
