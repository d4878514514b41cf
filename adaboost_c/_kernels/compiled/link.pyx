"""From a row's totals to its decision values, probabilities and label."""

from libc.math cimport INFINITY, fabs, nextafter
from libc.stdint cimport int64_t, uint8_t

from .arrays cimport bytes_of
from .cpu cimport vector_level
from .elementary cimport exp_in_range

cdef extern from "cpu.h" nogil:
    """
    ADA_WIDEN(link_probabilities)
    """
    void probabilities_at "link_probabilities_at"(int level, void *job)

cdef struct Job:
    const Link *link
    const double *totals
    Py_ssize_t stride, n_rows
    double *out


cdef inline double exp_below_zero(double z) noexcept nogil:
    """The fallback's twin says why z is rounded."""
    return exp_in_range(((z if z > -700.0 else -700.0) - 32.0) + 32.0)


cdef inline void sigmoids(double total, double scale, double *no, double *yes) noexcept nogil:
    """Yes is the greater exactly where the total is over 0."""
    cdef double odds = exp_below_zero(-fabs(total) * scale)
    cdef double greater = 1.0 / (1.0 + odds)
    cdef double lesser = odds * greater
    cdef double under = 0.4999999999999999, over = 0.5000000000000001
    under = lesser if lesser < under else under
    over = greater if greater > over else over
    no[0] = under if total > 0 else greater
    yes[0] = over if total > 0 else lesser


cdef inline Py_ssize_t first_greatest(const Link *link, const double *totals) noexcept nogil:
    cdef Py_ssize_t k, label = 0
    cdef double total, best = -INFINITY
    for k in range(link.n_outputs):
        total = totals[k] if link.present[k] else -INFINITY
        label += (k - label) * (total > best)
        best = total if total > best else best
    return label


cdef inline void break_ties(double *scores, Py_ssize_t n, Py_ssize_t label) noexcept nogil:
    """Put the first greatest score at the label, where rounding or an absent class moved it."""
    cdef Py_ssize_t k, rivals = -1
    cdef double best = scores[label]
    for k in range(n):
        rivals += scores[k] >= best
    if rivals:
        for k in range(n):
            if scores[k] >= best:
                scores[k] = nextafter(best, -INFINITY) if k < label else best


cdef inline void softmax(
    const Link *link, const double *totals, Py_ssize_t stride, Py_ssize_t n_rows, double *out
) noexcept nogil:
    """For up to 64 rows. The exponentials get a loop of their own, which vectorises."""
    cdef Py_ssize_t[64] labels
    cdef Py_ssize_t row, k, n = link.n_outputs
    cdef double best, gap, total, scale = link.scale
    for row in range(n_rows):
        labels[row] = first_greatest(link, totals)
        best = totals[labels[row]]
        for k in range(n):
            gap = totals[k] - best
            out[row * n + k] = (gap if gap < 0 else 0.0) * scale
        totals += stride
    for k in range(n_rows * n):
        out[k] = exp_below_zero(out[k])
    for row in range(n_rows):
        total = 0
        for k in range(n):
            if not link.present[k]:
                out[k] = 0
            total += out[k]
        total = 1.0 / total
        for k in range(n):
            out[k] *= total
        break_ties(out, n, labels[row])
        out += n


cdef void probabilities "link_probabilities"(void *pointer) noexcept nogil:
    cdef Job job = (<Job *> pointer)[0]
    cdef const Link *link = job.link
    cdef Py_ssize_t row = 0, k, n = link.n_classes
    cdef double no, scale = link.scale
    if link.kind == SOFTMAX:
        while row < job.n_rows:
            softmax(
                link, job.totals + row * job.stride, job.stride, min(64, job.n_rows - row),
                job.out + row * n,
            )
            row += 64
    elif link.kind == MULTILABEL:
        for row in range(job.n_rows):
            for k in range(n):
                sigmoids(job.totals[row * job.stride + k], scale, &no, job.out + row * n + k)
                job.out[row * n + k] *= link.present[k]
    elif link.only_class >= 0:
        for row in range(job.n_rows):
            for k in range(n):
                job.out[row * n + k] = link.present[k]
    else:
        for row in range(job.n_rows):
            sigmoids(job.totals[row], scale, job.out + 2 * row, job.out + 2 * row + 1)


cdef inline void labels(const Job *job) noexcept nogil:
    cdef const Link *link = job.link
    cdef const double *totals = job.totals
    cdef int64_t *out = <int64_t *> job.out
    cdef Py_ssize_t row, k, n = link.n_outputs
    cdef double cut = link.cut
    if link.kind == SOFTMAX:
        for row in range(job.n_rows):
            out[row] = first_greatest(link, totals + row * job.stride)
    elif link.kind == MULTILABEL:
        for row in range(job.n_rows):
            for k in range(n):
                out[row * n + k] = (totals[row * job.stride + k] > cut) & link.present[k]
    elif link.only_class >= 0:
        for row in range(job.n_rows):
            out[row] = link.only_class
    else:
        for row in range(job.n_rows):
            out[row] = totals[row] > cut


cdef inline void scores(const Job *job, bint divide) noexcept nogil:
    cdef const Link *link = job.link
    cdef const double *totals
    cdef Py_ssize_t row, k, n = link.n_outputs
    cdef double divisor = link.divisor if divide else 1.0
    if n == 1:
        for row in range(job.n_rows):
            job.out[row] = job.totals[row] / divisor
        return
    for row in range(job.n_rows):
        totals = job.totals + row * job.stride
        for k in range(n):
            job.out[row * n + k] = totals[k] / divisor
        if divide and link.kind == SOFTMAX:
            break_ties(job.out + row * n, n, first_greatest(link, totals))


cdef void apply_link(
    const Link *link, const double *totals, Py_ssize_t stride, Py_ssize_t n_rows, int method,
    void *out,
) noexcept nogil:
    """Rows of ``totals`` are ``stride`` apart; that must be 1 where there is one output."""
    cdef Job job = Job(link, totals, stride, n_rows, <double *> out)
    if method == LABELS:
        labels(&job)
    elif method != PROBABILITIES:
        scores(&job, method == DECISION)
    elif n_rows == 1 and link.kind == BINARY and link.only_class < 0:  # no loop to set up
        sigmoids(totals[0], link.scale, job.out, job.out + 1)
    else:
        probabilities_at(vector_level(), &job)


cdef class Rule:
    """A checked ``Link`` for a model of ``n_outputs`` totals and ``n_classes`` classes."""

    def __init__(self, link, Py_ssize_t n_outputs, Py_ssize_t n_classes):
        flags = bytearray(b"\1") * n_classes + b"\0"  # a lone class has an absent second one
        for position in link.absent:
            flags[position] = 0
        self.present = bytes(flags)
        cdef const uint8_t *present = self.present
        self.link = Link(
            <Kind> <int> ("binary", "softmax", "multilabel", "median").index(link.kind),
            link.divisor, link.scale, link.cut, n_outputs, n_classes, present, -1,
        )
        if self.link.kind == BINARY and present[0] != present[1]:
            self.link.only_class = present[1]

    def apply(self, totals, int method, out):
        """Fill the contiguous ``out`` from contiguous ``totals`` of shape (rows, outputs)."""
        cdef const Link *link = &self.link
        cdef Py_ssize_t n_rows = len(totals)
        cdef const double *sums = <double *> bytes_of(totals, 8 * n_rows * link.n_outputs, False)
        cdef void *answers = bytes_of(out, 8 * n_rows * answers_per_row(link, method), True)
        with nogil:
            apply_link(link, sums, link.n_outputs, n_rows, method, answers)
