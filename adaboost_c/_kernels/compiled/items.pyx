# cython: boundscheck=True
"""Rows of Python objects as the values that trees test. Another thread may shorten a list."""

import numpy as np

from cpython.float cimport PyFloat_AsDouble
from cpython.long cimport PyLong_AsLongLongAndOverflow
from libc.math cimport NAN

from .arrays cimport bytes_of

cdef object NUMPY_TEXT = np.str_
cdef frozenset REALS = frozenset([bool, *[np.dtype(code).type for code in "?bBhHiIlLqQefd"]])


cdef inline int read_number(item, double *value) except -1:
    cdef int overflow = 0
    if type(item) is float:
        value[0] = PyFloat_AsDouble(item)
    elif type(item) is int:
        value[0] = <double> PyLong_AsLongLongAndOverflow(item, &overflow)
    elif item is None:
        value[0] = NAN
    elif type(item) in REALS:
        value[0] = PyFloat_AsDouble(item)
    else:
        return False
    return not overflow


cdef inline int read_category(item, dict codes, double *value) except -1:
    if type(item) is str or type(item) is NUMPY_TEXT:
        code = codes.get(item)
        if code is None:  # text that training didn't see is as the empty text
            code = codes.get("")
    elif not read_number(item, value):
        return False
    elif value[0] != value[0]:
        return True
    else:
        code = codes.get(item)
    return code is not None and read_number(code, value)


cdef int read_row(
    row, tuple names, tuple codes, encode_cell, Py_ssize_t n, double *values
) except -1:
    """Say whether the row is a list, tuple or dict of the ``n`` features, and has been read.

    ``codes`` are a schema's ``plain_codes``. Items that aren't plain go to ``encode_cell``, if any.
    """
    cdef Py_ssize_t i
    cdef bint is_read
    if type(row) is dict:
        if names is None:
            return False
    elif (type(row) is not list and type(row) is not tuple) or len(row) != n:
        return False
    for i in range(n):
        if type(row) is dict:
            item = (<dict> row).get(names[i], NotImplemented)
            if item is NotImplemented:
                return False
        else:
            item = (<list> row)[i] if type(row) is list else (<tuple> row)[i]
        if codes is None or codes[i] is None:
            is_read = read_number(item, values + i)
        else:
            is_read = read_category(item, codes[i], values + i)
        if not is_read:
            if encode_cell is None:
                return False
            values[i] = encode_cell(i, item)
    return True


def read_rows(rows, schema, out):
    """Fill ``out`` and return True, if the rows are of one type and all their items are plain."""
    cdef Py_ssize_t i, n_rows = len(rows), n = schema.n_features
    cdef double *values = <double *> bytes_of(out, 8 * n_rows * n, True)
    cdef tuple names = schema.names, codes = schema.plain_codes
    cdef bint is_array = type(rows) is np.ndarray
    for i in range(n_rows):
        row = rows[i].tolist() if is_array else rows[i]
        if not is_array and type(row) is not type(rows[0]):
            return False
        if not read_row(row, names, codes, None, n, values + i * n):
            return False
    return True
