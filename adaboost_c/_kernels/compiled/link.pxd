from libc.stdint cimport uint8_t

cdef enum Method:
    TOTALS
    DECISION
    PROBABILITIES
    LABELS

cdef enum Kind:
    BINARY
    SOFTMAX
    MULTILABEL
    MEDIAN

cdef struct Link:
    Kind kind
    double divisor, scale, cut
    Py_ssize_t n_outputs, n_classes
    const uint8_t *present  # by class
    Py_ssize_t only_class  # of a binary link that has one left; else -1


cdef class Rule:
    cdef Link link
    cdef bytes present


cdef inline Py_ssize_t answers_per_row(const Link *link, int method) noexcept nogil:
    """Each answer is eight bytes: an int64 for LABELS, else a double."""
    if method == PROBABILITIES:
        return link.n_classes
    return 1 if method == LABELS and link.kind != MULTILABEL else link.n_outputs


cdef void apply_link(
    const Link *link, const double *totals, Py_ssize_t stride, Py_ssize_t n_rows, int method,
    void *out,
) noexcept nogil
