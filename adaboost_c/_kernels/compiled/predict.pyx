# cython: binding=False, always_allow_keywords=False
"""What Python calls for the answers to a matrix or a row, and for the leaves that rows reach."""

import numpy as np

from cpython.buffer cimport PyBUF_STRIDES, PyBUF_WRITABLE, PyBuffer_Release, PyObject_GetBuffer
from libc.stdint cimport int32_t, int64_t

from .arrays cimport bytes_of
from .items cimport read_row
from .layout cimport lay_out
from .link cimport LABELS, MEDIAN, MULTILABEL, PROBABILITIES, TOTALS, Link, answers_per_row
from .plan cimport Plan
from .totals cimport STACK, find_leaves, predict_rows

cdef object empty = np.empty, ndarray = np.ndarray
cdef object FLOAT32 = np.dtype("f4"), FLOAT64 = np.dtype("f8"), INT64 = np.dtype("i8")


cdef class Source:
    """Holds a matrix's values while kernels read them. The caller keeps the matrix alive."""

    cdef Rows rows
    cdef Py_buffer view

    def __dealloc__(self):
        PyBuffer_Release(&self.view)


cdef Source open_matrix(matrix, const Plan *plan, Py_ssize_t start, Py_ssize_t n_rows):
    cdef Source source = Source.__new__(Source)
    cdef Py_buffer *view = &source.view
    cdef bint dense = isinstance(matrix, ndarray)
    cdef Py_ssize_t height, width
    PyObject_GetBuffer(matrix if dense else matrix.data, view, PyBUF_STRIDES)
    if view.ndim != 1 + dense or view.itemsize not in (4, 8):
        raise TypeError("A matrix must hold float32 or float64.")
    source.rows.data, source.rows.single = <const char *> view.buf, view.itemsize == 4
    if dense:
        height, width = view.shape[0], view.shape[1]
        source.rows.row_stride, source.rows.column_stride = view.strides[0], view.strides[1]
    else:
        height, width = matrix.shape
        source.rows.indices = <int32_t *> bytes_of(matrix.indices, 4 * view.shape[0], False)
        source.rows.indptr = <int64_t *> bytes_of(matrix.indptr, 8 * (height + 1), False)
    if width != plan.n_features or not 0 <= start <= height - n_rows:
        raise ValueError("The matrix has the wrong shape.")
    return source


cdef class Trees:
    """A checked ``Forest``. A matrix is a float array, or a ``SparseMatrix`` by row."""

    def __init__(self, forest, n_categories, bint median):
        self.memory = lay_out(&self.plan, forest, n_categories, median)

    def leaves(self, matrix, Py_ssize_t start, Py_ssize_t first_tree, out):
        """Set ``out[r, t]`` to the row of ``values`` for row ``start + r``, tree ``first + t``."""
        cdef Py_ssize_t n_rows, n_trees
        n_rows, n_trees = out.shape
        cdef Source source = open_matrix(matrix, &self.plan, start, n_rows)
        cdef Py_buffer view
        cdef int status
        if not 0 <= first_tree <= self.plan.n_trees - n_trees:
            raise ValueError("There are not so many trees.")
        if out.dtype != np.int32:
            raise TypeError("Leaves are int32.")
        PyObject_GetBuffer(out, &view, PyBUF_STRIDES | PyBUF_WRITABLE)
        with nogil:
            status = find_leaves(
                &self.plan, &source.rows, start, n_rows, first_tree, n_trees, <int32_t *> view.buf,
                view.strides[0] // 4, view.strides[1] // 4,
            )
        PyBuffer_Release(&view)
        if status:
            raise MemoryError


cdef class Predictor:
    """Trees with their rule. ``labels`` are the objects that ``predict_one`` returns."""

    def __init__(self, Trees trees not None, Rule rule not None, tuple labels, schema):
        self.trees, self.rule, self.labels = trees, rule, labels
        self.order_row, self.encode_cell = schema.order_row, schema.encode_cell
        self.names, self.codes = schema.names, schema.plain_codes

    def fill(self, matrix, Py_ssize_t start, int method, out):
        """Write the answers for ``len(out)`` rows from ``start`` on."""
        cdef const Plan *plan = &self.trees.plan
        cdef const Link *link = &self.rule.link
        cdef Py_ssize_t n_rows = len(out)
        cdef Source source = open_matrix(matrix, plan, start, n_rows)
        cdef void *answers = bytes_of(out, 8 * n_rows * answers_per_row(link, method), True)
        cdef int status
        # Getting the GIL back can take milliseconds, so a short job keeps it.
        if n_rows * plan.n_trees < 2000:
            status = predict_rows(plan, link, &source.rows, start, n_rows, method, answers)
        else:
            with nogil:
                status = predict_rows(plan, link, &source.rows, start, n_rows, method, answers)
        if status:
            raise MemoryError

    def predict_one(self, row):
        cdef double value
        cdef int64_t label
        if self.rule.link.kind == MEDIAN:
            self.answer_row(row, TOTALS, &value)
            return value
        if self.rule.link.kind == MULTILABEL:
            return self.answer_row_array(row, LABELS, INT64)
        self.answer_row(row, LABELS, &label)
        return self.labels[label]

    def predict_proba_one(self, row):
        return self.answer_row_array(row, PROBABILITIES, FLOAT64)

    cdef object answer_row_array(self, row, int method, dtype):
        cdef Py_ssize_t n = answers_per_row(&self.rule.link, method)
        out = empty(n, dtype)
        self.answer_row(row, method, bytes_of(out, 8 * n, True))
        return out

    cdef int answer_row(self, row, int method, void *out) except -1:
        cdef bint answered
        if type(row) is ndarray:
            answered = self.codes is None and self.answer_array(row, method, out)
        else:
            answered = self.answer_items(row, method, out)
        if not (answered or self.answer_items(self.order_row(row), method, out)):
            raise ValueError("The row doesn't fit the trees.")
        return 0

    cdef bint answer_array(self, row, int method, void *out) except -1:
        """Answer if the array holds real numbers, and can be read as it lies or as float64."""
        cdef Py_buffer view
        cdef Rows rows
        dtype = row.dtype
        # An unpickled array's dtype is only equal.
        if dtype is not FLOAT64 and dtype is not FLOAT32 and dtype not in (FLOAT64, FLOAT32):
            if dtype.kind not in "biuf":
                return False
            row = row.astype(FLOAT64)
        PyObject_GetBuffer(row, &view, PyBUF_STRIDES)
        try:
            if view.ndim != 1 or view.shape[0] != self.trees.plan.n_features:
                return False
            if (<size_t> view.buf | <size_t> view.strides[0]) & (view.itemsize - 1):
                return False
            rows = Rows(<const char *> view.buf, view.itemsize == 4, 0, view.strides[0], NULL, NULL)
            return self.answer(&rows, method, out)
        finally:
            PyBuffer_Release(&view)

    cdef bint answer_items(self, row, int method, void *out) except -1:
        """Answer if the row is a list, tuple or dict with an item for each feature."""
        cdef Py_ssize_t n = self.trees.plan.n_features
        cdef double[STACK] stack
        cdef double *values = stack
        cdef Rows rows
        if n > STACK:
            memory = bytearray(n * sizeof(double))
            values = <double *> <char *> memory
        if not read_row(row, self.names, self.codes, self.encode_cell, n, values):
            return False
        rows = Rows(<const char *> values, False, 0, sizeof(double), NULL, NULL)
        return self.answer(&rows, method, out)

    cdef bint answer(self, const Rows *rows, int method, void *out) except -1:
        if predict_rows(&self.trees.plan, &self.rule.link, rows, 0, 1, method, out):
            raise MemoryError
        return True
