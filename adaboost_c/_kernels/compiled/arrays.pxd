"""Arrays through the bare buffer protocol. Memoryviews would cost a single row far more."""

from cpython.buffer cimport (
    PyBUF_C_CONTIGUOUS,
    PyBUF_STRIDES,
    PyBUF_WRITABLE,
    PyBuffer_Release,
    PyObject_GetBuffer,
)
from libc.stdint cimport int32_t, int64_t


cdef struct Rows:
    const char *data
    bint single  # float32, not float64
    Py_ssize_t row_stride, column_stride  # in bytes
    const int32_t *indices
    const int64_t *indptr  # NULL unless sparse, by row


cdef inline double read(const char *cell, bint single) noexcept nogil:
    return <double> (<const float *> cell)[0] if single else (<const double *> cell)[0]


cdef inline double stored(const Rows *rows, int64_t position) noexcept nogil:
    return read(rows.data + position * (4 if rows.single else 8), rows.single)


cdef inline void *address_of(array) except? NULL:
    """Where an array of any strides starts. The caller keeps the array alive."""
    cdef Py_buffer view
    PyObject_GetBuffer(array, &view, PyBUF_STRIDES)
    cdef inline void *address = view.buf
    PyBuffer_Release(&view)
    return address


cdef inline void *bytes_of(array, Py_ssize_t size, bint writable) except? NULL:
    """Where a contiguous array of ``size`` bytes lies. The caller keeps the array alive."""
    cdef Py_buffer view
    PyObject_GetBuffer(array, &view, PyBUF_C_CONTIGUOUS | (PyBUF_WRITABLE if writable else 0))
    cdef void *start = view.buf
    cdef bint fits = view.len == size
    PyBuffer_Release(&view)
    if not fits:
        raise ValueError("An array has the wrong size.")
    return start


cdef inline void *hold(list kept, array) except? NULL:
    """Where a contiguous array lies, for as long as ``kept`` lives."""
    kept.append(array)
    return bytes_of(array, array.nbytes, False)
