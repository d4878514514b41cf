cdef int read_row(
    row, tuple names, tuple codes, encode_cell, Py_ssize_t n, double *values
) except -1
