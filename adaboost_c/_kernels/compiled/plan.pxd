"""A forest as the prediction kernels read it. layout.pyx makes one."""

from libc.stdint cimport int32_t, uint8_t, uint32_t

cdef extern from "lanes.h" nogil:
    enum:
        BLOCK "ADA_BLOCK"
        FEW_CUTS "ADA_FEW_CUTS"

    ctypedef struct Test "ada_test":
        uint32_t column, mask, cut, first, skip

    ctypedef struct Quad "ada_quad":
        double[4] thresholds, gains

cdef enum Form:
    WALKED  # trees too large for tables
    SWEPT  # a part is a tree, and its code the number of the leaf
    ADDITIVE  # stumps alone: a part is a column, and its table a step function

cdef struct Split:
    double threshold  # of a subset: the index of its first word
    int32_t feature  # of a subset: its complement
    int32_t[3] next  # left, right, missing: a split, or the complement of a row of values

# A byte a row, which settles up to 127 numeric or 7 categorical splits on one feature.
cdef struct Column:
    int32_t feature
    int32_t n_categories
    int32_t n_cuts
    int32_t levels  # of the heap of thresholds; 0 for categories
    uint8_t missing  # NaN's code
    uint8_t at_zero  # the code of what a sparse row doesn't store
    uint8_t needs_double  # whether rounding a value to float32 can change its code
    const double *thresholds  # a heap from index 1: the code is the number below the value
    const float *cuts  # the same rounded down, as ada_loops' rank takes them
    const uint8_t *by_category  # the codes, then a missing value's
    const double *steps  # ADDITIVE: the column's share of the totals, by code

# Parts are merged into groups. A group's code has a digit for each part, and picks a row of sums.
cdef struct Part:
    int32_t radix
    int32_t first_test  # SWEPT: its tests are the next radix - 1
    const double *table  # the group's, at its last part; else NULL

cdef struct Plan:
    Form form
    bint median, has_subsets
    Py_ssize_t n_features, n_trees, n_outputs
    Py_ssize_t width  # n_outputs, padded for vector instructions

    const Split *splits  # before them, a leaf for each row of values that leads to itself
    const int32_t *roots
    const int32_t *n_categories
    const uint32_t *category_bits
    const double *values  # for the median, their ranks

    Py_ssize_t n_columns, n_parts
    const Column *columns  # by feature
    const int32_t *first_column  # of each feature, then n_columns
    const Part *parts
    const Test *tests
    const int32_t *swept_leaves  # SWEPT: each tree's rows of values, from left to right
    const double *zeros  # a table's row that adds nothing
    const double *at_zero  # ADDITIVE: the totals of an empty sparse row

    const Quad *quads  # ADDITIVE with one output, where they beat the columns on a single row
    const int32_t *quad_features
    int n_rising, n_quads
    double quad_base

    Py_ssize_t n_votes  # n_trees, padded with weightless votes
    const double *weights
    const double *by_rank
    double half_weight, top_bit


cdef inline Py_ssize_t code_of(const Column *column, double x) noexcept nogil:
    cdef Py_ssize_t _, at = 1
    cdef double n = column.n_categories
    if column.levels == 0:
        x = x if x < n else n
        return column.by_category[<Py_ssize_t> (x if x >= 0 else n)]
    for _ in range(column.levels):
        at += at + (x > column.thresholds[at])
    return at - (<Py_ssize_t> 1 << column.levels) + (x != x) * column.missing
