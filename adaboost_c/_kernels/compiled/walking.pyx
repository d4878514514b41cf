"""From split to split down to a leaf: the way that serves any forest, and few rows."""

from libc.stdint cimport int32_t, int64_t

from .arrays cimport read, stored
from .plan cimport Split

cdef enum:
    ABREAST = 8

# How a walk reads values. The first two serve forests without categories.
cdef enum:
    FLOATS, DOUBLES, ANY_DENSE, SPARSE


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
