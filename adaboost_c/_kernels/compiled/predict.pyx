# cython: binding=False, always_allow_keywords=False
"""From rows to the leaves that they reach, their totals and their answers. See layout.pyx."""

import numpy as np

cimport cython
from cpython.buffer cimport (
    PyBUF_C_CONTIGUOUS, PyBUF_STRIDES, PyBUF_WRITABLE, PyBuffer_Release, PyObject_GetBuffer,
)
from cpython.float cimport PyFloat_AsDouble
from cpython.long cimport PyLong_AsLongLongAndOverflow
from libc.math cimport NAN
from libc.stdint cimport int32_t, int64_t, uint8_t
from libc.stdlib cimport free, malloc
from libc.string cimport memcpy, memset

from .cpu cimport prefetch, use_avx2, use_neon
from .layout cimport (
    ADDITIVE, BLOCK, WALKED, Column, Layout, Part, Plan, Quad, Split, Test, code_of,
)
from .link cimport (
    LABELS, MEDIAN, MULTILABEL, PROBABILITIES, TOTALS, Link, Rule, answers_per_row, apply_link,
)

cdef extern from "lanes.h" nogil:
    ctypedef struct Loops "ada_loops":
        void (*transpose)(const char *, Py_ssize_t, int, float *) noexcept nogil
        void (*rank)(const float *, const float *, int, int, uint8_t *) noexcept nogil
        void (*sweep)(const uint8_t *, const Test *, int, uint8_t *) noexcept nogil
        double (*quads)(
            const Quad *, const int32_t *, int, int, const char *, Py_ssize_t, int
        ) noexcept nogil
        void (*add)(const double **, const uint8_t *, Py_ssize_t, int, double *) noexcept nogil
        double (*median)(const double *, const double *, Py_ssize_t, double, double) noexcept nogil
        void (*medians)(
            const double *, const double *, Py_ssize_t, double, double, double *
        ) noexcept nogil

    enum:
        MEDIAN_ROWS "ADA_MEDIAN_ROWS"

    const Loops WIDE_LOOPS "ada_loops_wide"
    const Loops BASELINE_LOOPS "ada_loops_baseline"

cdef enum:
    FEW_ROWS = 24  # fewer go faster one by one than as a whole block
    LANES = 128  # pairs of a row and a tree that are walked together
    ABREAST = 8
    STACK = 1024  # doubles of scratch that need no malloc

# How a walk reads values. The first two serve forests without categories.
cdef enum:
    FLOATS, DOUBLES, ANY_DENSE, SPARSE

cdef struct Scratch:
    double *totals
    double *votes
    float *floats
    uint8_t *codes
    uint8_t *leaves

cdef object empty = np.empty, ndarray = np.ndarray
cdef object FLOAT32 = np.dtype("f4"), FLOAT64 = np.dtype("f8"), INT64 = np.dtype("i8")


cdef inline const Loops *loops() noexcept nogil:
    return &WIDE_LOOPS if use_avx2() or use_neon() else &BASELINE_LOOPS


cdef inline double read(const char *cell, bint single) noexcept nogil:
    return <double> (<const float *> cell)[0] if single else (<const double *> cell)[0]


cdef inline double stored(const Rows *rows, int64_t position) noexcept nogil:
    return read(rows.data + position * (4 if rows.single else 8), rows.single)


# ---- Walking: any forest, and few rows ----

cdef inline double value_in(
    const Rows *rows, int reading, const char *row, Py_ssize_t feature
) noexcept nogil:
    """``row`` points to a dense row's values, or to a sparse row's entry in indptr."""
    cdef bint single = rows.single if reading == ANY_DENSE else reading == FLOATS
    if reading != SPARSE:
        return read(row + feature * rows.column_stride, single)
    cdef int64_t half, at = (<const int64_t *> row)[0], count = (<const int64_t *> row)[1] - at
    if count == 0:
        return 0
    while count > 1:
        half = count >> 1
        at += half * (rows.indices[at + half] <= feature)
        count -= half
    return stored(rows, at) if rows.indices[at] == feature else 0


cdef inline int subset_side(const Plan *plan, const Split *split, double x) noexcept nogil:
    if not 0 <= x < plan.n_categories[~split.feature]:
        return 2
    cdef Py_ssize_t code = <Py_ssize_t> x, word = <Py_ssize_t> split.threshold + (code >> 5)
    return ~(plan.category_bits[word] >> (code & 31)) & 1


cdef inline int32_t step_down(
    const Plan *plan, const Rows *rows, int reading, const char *row, Py_ssize_t at
) noexcept nogil:
    cdef const Split *split = plan.splits + at
    cdef Py_ssize_t feature = split.feature
    cdef double x
    if reading == SPARSE and at < 0:
        return <int32_t> at
    if reading >= ANY_DENSE and feature < 0:
        return split.next[subset_side(plan, split, value_in(rows, reading, row, ~feature))]
    x = value_in(rows, reading, row, feature)
    return split.next[(x > split.threshold) + 2 * (x != x)]


cdef inline void descend(
    const Plan *plan, const Rows *rows, int reading, const char **row_of, Py_ssize_t n_lanes,
    int32_t *reached,
) noexcept nogil:
    """Walk a few lanes abreast, so that their loads overlap, with no branch on a value."""
    cdef Py_ssize_t[ABREAST] at
    cdef Py_ssize_t all_leaves
    cdef Py_ssize_t group, first, lane
    for group in range(n_lanes // ABREAST):
        first = group * ABREAST
        for lane in range(ABREAST):
            at[lane] = reached[first + lane]
        all_leaves = 0
        while all_leaves >= 0:
            all_leaves = -1
            for lane in range(ABREAST):
                at[lane] = step_down(plan, rows, reading, row_of[first + lane], at[lane])
                all_leaves &= at[lane]
        for lane in range(ABREAST):
            reached[first + lane] = <int32_t> at[lane]


cdef void walk(
    const Plan *plan, const Rows *rows, Py_ssize_t start, Py_ssize_t n_rows,
    Py_ssize_t first_tree, Py_ssize_t n_trees, int32_t *reached,
) noexcept nogil:
    """Fill ``reached[row, tree]``, which has room for LANES, with complements of rows of values."""
    cdef const char *row_of[LANES]
    cdef const char *data = <const char *> rows.indptr if rows.indptr else rows.data
    cdef Py_ssize_t stride = 8 if rows.indptr else rows.row_stride
    cdef Py_ssize_t tree, row, n_lanes = n_rows * n_trees
    if n_trees == 1:  # the same, but for the compiler to vectorise over the rows
        for row in range(n_rows):
            reached[row], row_of[row] = plan.roots[first_tree], data + (start + row) * stride
    else:
        for row in range(n_rows):
            for tree in range(n_trees):
                reached[row * n_trees + tree] = plan.roots[first_tree + tree]
                row_of[row * n_trees + tree] = data + (start + row) * stride
    while n_lanes % ABREAST:
        reached[n_lanes], row_of[n_lanes] = -1, row_of[0]
        n_lanes += 1
    if rows.indptr:
        descend(plan, rows, SPARSE, row_of, n_lanes, reached)
    elif plan.has_subsets:
        descend(plan, rows, ANY_DENSE, row_of, n_lanes, reached)
    elif rows.single:
        descend(plan, rows, FLOATS, row_of, n_lanes, reached)
    else:
        descend(plan, rows, DOUBLES, row_of, n_lanes, reached)


cdef inline double median(const Plan *plan, const double *votes) noexcept nogil:
    cdef double rank = loops().median(
        votes, plan.weights, plan.n_votes, plan.half_weight, plan.top_bit
    )
    return plan.by_rank[<Py_ssize_t> rank]


cdef void walked_totals(
    const Plan *plan, const Rows *rows, Py_ssize_t start, Py_ssize_t n_rows, Scratch *scratch
) noexcept nogil:
    cdef int32_t[LANES] reached
    cdef Py_ssize_t row, tree, k, n_trees, first = 0, n = plan.n_outputs
    cdef const double *values = plan.values
    cdef const double *leaf
    cdef double *totals
    cdef double total
    memset(scratch.totals, 0, n_rows * plan.width * sizeof(double))
    while first < plan.n_trees:
        n_trees = min(LANES // n_rows, plan.n_trees - first)
        walk(plan, rows, start, n_rows, first, n_trees, reached)
        for row in range(n_rows):
            totals = scratch.totals + row * plan.width
            if plan.median:
                totals = scratch.votes + row * plan.n_votes + first
                for tree in range(n_trees):
                    totals[tree] = values[~reached[row * n_trees + tree]]
            elif n == 1:
                total = totals[0]
                for tree in range(n_trees):
                    total += values[~reached[row * n_trees + tree]]
                totals[0] = total
            else:
                for tree in range(n_trees):
                    leaf = values + ~reached[row * n_trees + tree] * n
                    for k in range(n):
                        totals[k] += leaf[k]
        first += n_trees
    if plan.median:
        for row in range(n_rows):
            scratch.totals[row] = median(plan, scratch.votes + row * plan.n_votes)


# ---- Step functions: stumps, a row at a time ----

cdef inline double stepped_total(
    const Plan *plan, const char *row, Py_ssize_t stride, bint single
) noexcept nogil:
    cdef const Column *column = plan.columns
    cdef const Column *end = column + plan.n_columns
    cdef double total = 0
    while column < end:
        total += column.steps[code_of(column, read(row + column.feature * stride, single))]
        column += 1
    return total


cdef inline double single_total(const Plan *plan, const Rows *rows, Py_ssize_t row) noexcept nogil:
    """For one output."""
    cdef const char *data = rows.data + row * rows.row_stride
    cdef Py_ssize_t stride = rows.column_stride
    if plan.quads and (use_avx2() or use_neon()):
        return plan.quad_base + WIDE_LOOPS.quads(
            plan.quads, plan.quad_features, plan.n_rising, plan.n_quads, data, stride, rows.single
        )
    if rows.single:
        return stepped_total(plan, data, stride, True)
    return stepped_total(plan, data, stride, False)


cdef void stepped_totals(
    const Plan *plan, const Rows *rows, Py_ssize_t row, double *totals
) noexcept nogil:
    cdef const char *data = rows.data + row * rows.row_stride
    cdef const Column *column
    cdef const double *step
    cdef Py_ssize_t c, k, width = plan.width, stride = rows.column_stride
    if width == 1:
        totals[0] = single_total(plan, rows, row)
        return
    memset(totals, 0, width * sizeof(double))
    for c in range(plan.n_columns):
        column = plan.columns + c
        step = column.steps + width * code_of(
            column, read(data + column.feature * stride, rows.single)
        )
        for k in range(width):
            totals[k] += step[k]


cdef void sparse_totals(
    const Plan *plan, const Rows *rows, Py_ssize_t row, double *totals
) noexcept nogil:
    """Correct an empty row's totals for each stored value."""
    cdef const int32_t *first
    cdef const Column *column
    cdef const double *step
    cdef const double *empty_step
    cdef Py_ssize_t c, k, width = plan.width
    cdef int64_t position
    memcpy(totals, plan.at_zero, width * sizeof(double))
    for position in range(rows.indptr[row], rows.indptr[row + 1]):
        first = plan.first_column + rows.indices[position]
        for c in range(first[0], first[1]):
            column = plan.columns + c
            step = column.steps + width * code_of(column, stored(rows, position))
            empty_step = column.steps + width * column.at_zero
            for k in range(width):
                totals[k] += step[k] - empty_step[k]


# ---- Tables: a block of rows at a time ----

cdef inline void gather(
    const char *cell, Py_ssize_t stride, bint single, Py_ssize_t n_rows, float *out
) noexcept nogil:
    cdef Py_ssize_t row
    memset(out + n_rows, 0, (BLOCK - n_rows) * sizeof(float))
    if single:
        for row in range(n_rows):
            out[row] = (<const float *> (cell + row * stride))[0]
    elif stride == sizeof(double):
        for row in range(n_rows):
            out[row] = <float> (<const double *> cell)[row]
    else:
        for row in range(n_rows):
            out[row] = <float> (<const double *> (cell + row * stride))[0]


cdef void dense_codes(
    const Plan *plan, const Rows *rows, Py_ssize_t start, Py_ssize_t n_rows, Py_ssize_t n_ahead,
    Scratch *scratch,
) noexcept nogil:
    """Fill ``codes[column, row]``, and meanwhile fetch the ``n_ahead`` rows that come next."""
    cdef const Loops *vector = loops()
    cdef uint8_t *codes = scratch.codes
    cdef float *held = scratch.floats  # the features from ``first`` to before ``stop``
    cdef Py_ssize_t c, row, first = 0, stop = 0, stride = rows.row_stride
    cdef Py_ssize_t itemsize = 4 if rows.single else 8
    cdef bint by_row = rows.column_stride == itemsize and plan.n_features >= 4
    cdef const char *block = rows.data + start * stride
    cdef const char *cell
    cdef const float *x
    cdef Column column
    # Reading by column hides the order of the rows from the processor's own prefetcher.
    cdef Py_ssize_t fetched = 0, share = 0
    if by_row and 0 < stride <= min(64 * plan.n_columns, 2048):
        share = n_ahead * stride // plan.n_columns
    for c in range(plan.n_columns):
        column = plan.columns[c]
        cell = block + column.feature * rows.column_stride
        while fetched < (c + 1) * share:
            prefetch(block + BLOCK * stride + fetched)
            fetched += 64
        if column.levels == 0 or (column.needs_double and not rows.single):
            for row in range(n_rows):
                codes[row] = <uint8_t> code_of(&column, read(cell + row * stride, rows.single))
        else:
            if column.feature >= stop:
                first, stop = column.feature, column.feature + 1
                if n_rows == BLOCK and rows.single and stride == sizeof(float):
                    held = <float *> cell
                elif n_rows == BLOCK and by_row:
                    first = min(first, plan.n_features - 4)
                    stop = first + 4
                    vector.transpose(block + first * itemsize, stride, rows.single, held)
                else:
                    gather(cell, stride, rows.single, n_rows, held)
            x = held + (column.feature - first) * BLOCK
            vector.rank(x, column.cuts, column.n_cuts, column.missing, codes)
        codes += BLOCK


cdef void sparse_codes(
    const Plan *plan, const Rows *rows, Py_ssize_t start, Py_ssize_t n_rows, uint8_t *codes
) noexcept nogil:
    cdef const int32_t *first
    cdef Py_ssize_t c, row
    cdef int64_t position
    for c in range(plan.n_columns):
        memset(codes + c * BLOCK, plan.columns[c].at_zero, BLOCK)
    for row in range(n_rows):
        for position in range(rows.indptr[start + row], rows.indptr[start + row + 1]):
            first = plan.first_column + rows.indices[position]
            for c in range(first[0], first[1]):
                codes[c * BLOCK + row] = <uint8_t> code_of(plan.columns + c, stored(rows, position))


cdef void tabled_sums(const Plan *plan, int n_rows, Scratch *scratch) noexcept nogil:
    cdef uint8_t[4][BLOCK] picks
    cdef uint8_t[BLOCK] leaves
    cdef const double *tables[4]
    cdef const uint8_t *digits = leaves
    cdef const Loops *vector = loops()
    cdef Part part
    cdef Py_ssize_t p, row, group = 0
    cdef bint fresh = True
    memset(scratch.totals, 0, n_rows * plan.width * sizeof(double))
    for p in range(plan.n_parts):
        part = plan.parts[p]
        if plan.form == ADDITIVE:
            digits = scratch.codes + p * BLOCK
        else:
            vector.sweep(scratch.codes, plan.tests + part.first_test, part.radix - 1, leaves)
        if fresh:
            memcpy(picks[group], digits, BLOCK)
        else:
            for row in range(BLOCK):
                picks[group][row] = <uint8_t> (picks[group][row] * part.radix + digits[row])
        fresh = part.table != NULL
        if fresh:
            tables[group] = part.table
            group = (group + 1) % 4
            if group == 0:
                vector.add(tables, picks[0], plan.width, n_rows, scratch.totals)
    if group:
        for p in range(group, 4):
            tables[p] = plan.zeros
            memset(picks[p], 0, BLOCK)
        vector.add(tables, picks[0], plan.width, n_rows, scratch.totals)


cdef void tabled_medians(const Plan *plan, Py_ssize_t n_rows, Scratch *scratch) noexcept nogil:
    cdef double[MEDIAN_ROWS] ranks
    cdef double *votes = scratch.votes
    cdef const double *table
    cdef const uint8_t *leaves
    cdef const Part *part
    cdef Py_ssize_t tree, group, first, row
    for tree in range(plan.n_trees):
        part = plan.parts + tree
        loops().sweep(
            scratch.codes, plan.tests + part.first_test, part.radix - 1,
            scratch.leaves + tree * BLOCK,
        )
    for group in range((n_rows + MEDIAN_ROWS - 1) // MEDIAN_ROWS):
        first = group * MEDIAN_ROWS
        for tree in range(plan.n_trees):
            table, leaves = plan.parts[tree].table, scratch.leaves + tree * BLOCK + first
            for row in range(MEDIAN_ROWS):
                votes[tree * MEDIAN_ROWS + row] = table[leaves[row]]
        loops().medians(votes, plan.weights, plan.n_trees, plan.half_weight, plan.top_bit, ranks)
        for row in range(min(<Py_ssize_t> MEDIAN_ROWS, n_rows - first)):
            scratch.totals[first + row] = plan.by_rank[<Py_ssize_t> ranks[row]]


cdef int predict_blocks(
    const Plan *plan, const Link *link, const Rows *rows, Py_ssize_t start, Py_ssize_t n_rows,
    int method, void *out,
) noexcept nogil:
    cdef double[STACK] stack
    cdef bint sparse = rows.indptr != NULL
    cdef bint stepped = plan.form == ADDITIVE and (sparse or n_rows < FEW_ROWS)
    cdef bint tabled = plan.form != WALKED and n_rows >= FEW_ROWS and not stepped
    cdef Py_ssize_t row, n, stop = start + n_rows
    cdef Py_ssize_t block = min(n_rows, MEDIAN_ROWS if plan.median and not tabled else BLOCK)
    cdef Py_ssize_t n_totals = block * plan.width
    cdef Py_ssize_t n_votes = plan.n_votes * min(block, <Py_ssize_t> MEDIAN_ROWS)
    cdef Py_ssize_t n_floats = tabled * 4 * BLOCK, n_codes = tabled * plan.n_columns * BLOCK
    cdef Py_ssize_t n_leaves = tabled * plan.n_votes * BLOCK
    cdef Py_ssize_t size = 8 * (n_totals + n_votes) + 4 * n_floats + n_codes + n_leaves + 64
    cdef char *memory = <char *> stack if size <= 8 * STACK else <char *> malloc(size)
    cdef Scratch scratch
    if memory == NULL:
        return -1
    scratch.codes = <uint8_t *> memory + (-<size_t> memory & 63)
    scratch.floats = <float *> (scratch.codes + n_codes)
    scratch.votes = <double *> (scratch.floats + n_floats)
    scratch.totals = scratch.votes + n_votes
    scratch.leaves = <uint8_t *> (scratch.totals + n_totals)
    if n_votes:
        memset(scratch.votes, 0, 8 * n_votes)
    if tabled:
        memset(scratch.codes, 0, n_codes)

    while start < stop:
        n = min(block, stop - start)
        if tabled:
            if sparse:
                sparse_codes(plan, rows, start, n, scratch.codes)
            else:
                dense_codes(plan, rows, start, n, min(block, stop - start - n), &scratch)
            if plan.median:
                tabled_medians(plan, n, &scratch)
            else:
                tabled_sums(plan, <int> n, &scratch)
        elif stepped:
            for row in range(n):
                if sparse:
                    sparse_totals(plan, rows, start + row, scratch.totals + row * plan.width)
                else:
                    stepped_totals(plan, rows, start + row, scratch.totals + row * plan.width)
        else:
            walked_totals(plan, rows, start, n, &scratch)
        apply_link(link, scratch.totals, plan.width, n, method, out)
        out = <double *> out + n * answers_per_row(link, method)
        start += n
    if memory != <char *> stack:
        free(memory)
    return 0


cdef int predict_rows(
    const Plan *plan, const Link *link, const Rows *rows, Py_ssize_t start, Py_ssize_t n_rows,
    int method, void *out,
) noexcept nogil:
    """Write the answers for ``n_rows`` rows from ``start`` on. Return -1 if memory runs out."""
    cdef double total
    if n_rows == 1 and plan.form == ADDITIVE and plan.width == 1 and not rows.indptr:
        total = single_total(plan, rows, start)
        apply_link(link, &total, 1, 1, method, out)
        return 0
    return predict_blocks(plan, link, rows, start, n_rows, method, out)


# ---- From Python. Arrays come through the bare buffer protocol, which costs a row far less ----

cdef class Source:
    """Holds a matrix's buffers while kernels read them."""

    cdef Rows rows
    cdef Py_buffer view
    cdef const int32_t[::1] indices
    cdef const int64_t[::1] indptr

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
        source.indices, source.indptr = matrix.indices, matrix.indptr
        source.rows.indices = &source.indices[0] if source.indices.shape[0] else NULL
        source.rows.indptr = &source.indptr[0]
    if width != plan.n_features or not 0 <= start <= height - n_rows:
        raise ValueError("The matrix has the wrong shape.")
    return source


cdef class Trees(Layout):
    """A checked ``Forest``. A matrix is a float array, or a ``SparseMatrix`` by row."""

    def leaves(self, matrix, Py_ssize_t start, Py_ssize_t first_tree, int32_t[:, :] out):
        """Set ``out[r, t]`` to the row of ``values`` for row ``start + r``, tree ``first + t``."""
        cdef Source source = open_matrix(matrix, &self.plan, start, out.shape[0])
        cdef int32_t[LANES] reached
        cdef Py_ssize_t block, tree, row, n
        if not 0 <= first_tree <= self.plan.n_trees - out.shape[1]:
            raise ValueError("There are not so many trees.")
        with nogil:
            for block in range((out.shape[0] + LANES - 1) // LANES):
                n = min(<Py_ssize_t> LANES, out.shape[0] - block * LANES)
                for tree in range(out.shape[1]):
                    walk(
                        &self.plan, &source.rows, start + block * LANES, n, first_tree + tree, 1,
                        reached,
                    )
                    for row in range(n):
                        out[block * LANES + row, tree] = ~reached[row]


cdef class Predictor:
    """Trees with their rule. ``labels`` are the objects that ``predict_one`` returns.

    Rows of floats, integers, known text and None are read here; others by ``schema.encode_row``.
    """

    def __init__(self, Trees trees not None, Rule rule not None, tuple labels, schema):
        self.trees, self.rule, self.labels = trees, rule, labels
        self.encode_row, self.names = schema.encode_row, schema.names
        if schema.special:
            self.text_codes = [None] * schema.n_features
            for feature in schema.special:
                categories = enumerate(schema.categories[feature] or ())
                self.text_codes[feature] = {c: float(i) for i, c in categories if type(c) is str}

    def fill(self, matrix, Py_ssize_t start, int method, out):
        """Write the answers for ``len(out)`` rows from ``start`` on."""
        cdef const Plan *plan = &self.trees.plan
        cdef const Link *link = &self.rule.link
        cdef Py_ssize_t n_rows = len(out)
        cdef Source source = open_matrix(matrix, plan, start, n_rows)
        cdef Py_buffer view
        cdef int status
        PyObject_GetBuffer(out, &view, PyBUF_C_CONTIGUOUS | PyBUF_WRITABLE)
        try:
            if view.len != 8 * n_rows * answers_per_row(link, method):
                raise ValueError("The output has the wrong size.")
            # Getting the GIL back can take milliseconds, so a short job keeps it.
            if n_rows * plan.n_trees < 2000:
                status = predict_rows(plan, link, &source.rows, start, n_rows, method, view.buf)
            else:
                with nogil:
                    status = predict_rows(plan, link, &source.rows, start, n_rows, method, view.buf)
        finally:
            PyBuffer_Release(&view)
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
        cdef Py_buffer view
        out = empty(answers_per_row(&self.rule.link, method), dtype)
        PyObject_GetBuffer(out, &view, PyBUF_WRITABLE)
        try:
            self.answer_row(row, method, view.buf)
        finally:
            PyBuffer_Release(&view)
        return out

    cdef int answer_row(self, row, int method, void *out) except -1:
        cdef bint answered = False
        if type(row) is ndarray:
            answered = self.text_codes is None and self.answer_array(row, method, out)
        elif type(row) is dict or type(row) is list or type(row) is tuple:
            answered = self.answer_items(row, self.text_codes, method, out)
        if not (answered or self.answer_items(self.encode_row(row), None, method, out)):
            raise ValueError("The encoded row doesn't fit the trees.")
        return 0

    cdef bint answer_array(self, row, int method, void *out) except -1:
        """Answer if the array can be read as it lies."""
        cdef Py_buffer view
        cdef Rows rows
        dtype = row.dtype
        # An unpickled array's dtype is only equal.
        if dtype is not FLOAT64 and dtype is not FLOAT32 and dtype not in (FLOAT64, FLOAT32):
            return False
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

    @cython.boundscheck(True)  # another thread may shorten the list
    cdef bint answer_items(self, row, list text_codes, int method, void *out) except -1:
        """Answer if each item of the dict, list or tuple is plainly what its feature takes."""
        cdef Py_ssize_t i, n = self.trees.plan.n_features
        cdef double[STACK] stack
        cdef double *values = stack
        cdef int overflow
        cdef Rows rows
        if self.names is None if type(row) is dict else len(row) != n:
            return False
        if n > STACK:
            memory = bytearray(n * sizeof(double))
            values = <double *> <char *> memory
        for i in range(n):
            if type(row) is dict:
                value = (<dict> row).get(self.names[i], NotImplemented)
            else:
                value = (<list> row)[i] if type(row) is list else (<tuple> row)[i]
            if text_codes is not None and text_codes[i] is not None and value is not None:
                if type(value) is not str:
                    return False
                value = (<dict> text_codes[i]).get(value, NotImplemented)
            if type(value) is float:
                values[i] = PyFloat_AsDouble(value)
            elif type(value) is int:
                values[i] = <double> PyLong_AsLongLongAndOverflow(value, &overflow)
                if overflow:
                    return False
            elif value is None:
                values[i] = NAN
            else:
                return False
        rows = Rows(<const char *> values, False, 0, sizeof(double), NULL, NULL)
        return self.answer(&rows, method, out)

    cdef bint answer(self, const Rows *rows, int method, void *out) except -1:
        if predict_rows(&self.trees.plan, &self.rule.link, rows, 0, 1, method, out):
            raise MemoryError
        return True
