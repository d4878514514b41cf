from libc.stdint cimport int32_t

cdef struct Stump:
    int32_t feature  # -1 if no split lowers the impurity
    int32_t missing_left, left_class, right_class
    double threshold  # left if x <= threshold
    double error  # the misclassified share of the weight

cdef enum StumpStatus:
    STUMP_OK, STUMP_BAD_LABEL, STUMP_BAD_WEIGHT, STUMP_NO_MEMORY


# Strides are in bytes, labels lie in range(n_classes), and weights may be NULL. The caller checks
# that 0 < n_rows < 2**31, 0 < n_classes <= 65535 and that criterion is 0 (Gini), 1 (entropy) or
# 2 (error). The GIL is taken only to report that memory ran out.
cdef StumpStatus best_stump(
    const void *X,
    bint is_double,
    Py_ssize_t n_rows,
    int n_features,
    Py_ssize_t row_stride,
    Py_ssize_t column_stride,
    const int32_t *labels,
    int n_classes,
    const double *weights,
    int criterion,
    Stump *out,
) noexcept nogil
