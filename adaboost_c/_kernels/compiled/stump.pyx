"""One weighted stump from plain arrays, for the C API: sort each column and scan it."""

from cpython.exc cimport PyErr_Clear
from libc.math cimport INFINITY, NAN
from libc.stdint cimport int32_t, uint16_t, uint32_t
from libc.stdlib cimport free
from libc.string cimport memset

from .contest cimport (
    MISSING_LEFT,
    MISSING_RIGHT,
    NONE_MISSING,
    Contender,
    Worker,
    free_worker,
    precedes,
)
from .gain cimport Target, aim, weight_of
from .scan cimport Run, has_missing, mark_run, scan_run, sum_rows
from .sorting cimport Entry, key_of, sort_entries
from .state cimport Buffer, Data, Rows, dense_value, reserve


cdef int scan_column(
    Worker *w, const Target *t, int feature, const int32_t *members, Py_ssize_t count
) except -1 nogil:
    cdef Entry *entries = <Entry *>reserve(&w.entries, 2 * count * sizeof(Entry))
    cdef uint32_t *rows = <uint32_t *>reserve(&w.run, count * sizeof(uint32_t))
    cdef double *missing = <double *>reserve(&w.sums, 2 * t.n_planes * sizeof(double))
    cdef Run run = Run(
        t, feature, NONE_MISSING, 0, missing + t.n_planes, False, rows, 0, NULL, False
    )
    cdef Py_ssize_t i
    cdef double x
    for i in range(count):
        x = dense_value(w.data, feature, members[i])
        if x == x:
            entries[run.count].key, entries[run.count].row = key_of(x), members[i]
            run.count += 1
        else:
            rows[i - run.count] = members[i]
    memset(missing, 0, 2 * t.n_planes * sizeof(double))
    if run.count < count:
        sum_rows(w, t, rows, count - run.count, missing)
        run.missing = MISSING_RIGHT if has_missing(t, missing, 1) else NONE_MISSING
    sort_entries(entries, run.count)
    mark_run(entries, run.count, rows)
    scan_run(w, &run, False)
    if run.missing == MISSING_RIGHT:
        run.missing, run.missing_left, run.left = MISSING_LEFT, weight_of(t, missing, 1), missing
        scan_run(w, &run, False)
    return 0


cdef int find_split(Worker *w, Target *t, const int32_t *members, Py_ssize_t count) except -1 nogil:
    cdef int feature
    w.best[0] = t.least_gain
    for feature in range(w.data.n_features):
        scan_column(w, t, feature, members, count)
    return 0


cdef const Contender *winner(const Worker *w, const Target *t) noexcept nogil:
    """Ties go to the first feature: contenders are in that order."""
    cdef const Contender *first = NULL
    cdef const Contender *c
    cdef size_t i
    for i in range(w.contenders.size // sizeof(Contender) if w.best[0] > t.least_gain else 0):
        c = <Contender *>w.contenders.data + i
        if c.gain >= w.best[0] - t.tolerance:
            if first == NULL or c.feature == first.feature and precedes(c, first, 0):
                first = c
    return first


cdef void describe(
    const Worker *w, const Contender *c, const int32_t *members, Py_ssize_t count, double *sums,
    Stump *out,
) noexcept nogil:
    cdef int n_classes = w.rows.n_channels, k
    cdef double *right = sums + n_classes
    cdef double upper = NAN, x = 0, middle
    cdef Py_ssize_t i
    out[0] = Stump(-1, 0, 0, 0, INFINITY, 0)
    memset(sums, 0, 2 * n_classes * sizeof(double))
    if c != NULL:
        out.feature, out.missing_left, out.threshold = c.feature, c.missing_left, c.position
    for i in range(count):
        if c != NULL:
            x = dense_value(w.data, c.feature, members[i])
        if x > out.threshold and not upper < x:
            upper = x
        k = n_classes if x > out.threshold or x != x and not out.missing_left else 0
        sums[k + w.rows.group[members[i]]] += w.rows.values[members[i]]
    middle = out.threshold / 2 + upper / 2
    if upper != upper or out.threshold <= middle < upper:
        out.threshold = INFINITY if upper != upper else middle
    for k in range(n_classes):
        out.left_class = k if sums[k] > sums[out.left_class] else out.left_class
        out.right_class = k if right[k] > right[out.right_class] else out.right_class
    if c == NULL:
        out.right_class = out.left_class
    for k in range(n_classes):
        out.error += sums[k] * (k != out.left_class) + right[k] * (k != out.right_class)


cdef int fit(
    Worker *w, Buffer *room, Data *data, const int32_t *labels, int n_classes,
    const double *weights, double total, int criterion, Stump *out,
) except -1 nogil:
    cdef Py_ssize_t n = data.n_rows, size = n_classes + 1, count = 0, i
    cdef double *values = <double *>reserve(room, 18 * n + 32 * size)
    cdef double *sums = values + n
    cdef Target t
    cdef Rows rows
    t.criterion, t.min_rows, t.min_weight, t.limit = criterion, 1, 0, 1
    t.total = sums + 2 * size
    t.channel = <int32_t *>(t.total + size)
    t.plane = t.channel + size
    cdef int32_t *source = t.plane + size
    cdef int32_t *members = source + n
    cdef uint16_t *group = <uint16_t *>(members + n)
    for i in range(n):
        values[i] = (1 if weights == NULL else weights[i]) / total
        source[i], members[count], group[i] = <int32_t>i, <int32_t>i, <uint16_t>labels[i]
        sums[labels[i]] += values[i]
        count += values[i] > 0
    data.source = source
    memset(&rows, 0, sizeof(Rows))
    rows.values, rows.group, rows.n_channels = values, group, n_classes
    rows.width, rows.second_group = 1, -1
    w.data, w.rows, w.targets = data, &rows, &t
    if aim(&t, sums, n_classes, <double>count, False):
        find_split(w, &t, members, count)
    describe(w, winner(w, &t) if w.contenders.size else NULL, members, count, sums, out)
    return 0


# Calling through this type leaves an exception for the caller to clear.
ctypedef int (*QuietFit)(
    Worker *, Buffer *, Data *, const int32_t *, int, const double *, double, int, Stump *
) noexcept nogil


cdef void forget_error() noexcept with gil:
    PyErr_Clear()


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
) noexcept nogil:
    cdef Buffer room = Buffer(NULL, 0, 0)
    cdef StumpStatus status = STUMP_OK
    cdef double total = 0
    cdef Py_ssize_t i
    cdef Worker w
    cdef Data data
    for i in range(n_rows):
        if not 0 <= labels[i] < n_classes:
            return STUMP_BAD_LABEL
        if weights != NULL and not weights[i] >= 0:
            return STUMP_BAD_WEIGHT
        total += 1 if weights == NULL else weights[i]
    if not 0 < total < INFINITY:
        return STUMP_BAD_WEIGHT
    memset(&w, 0, sizeof(Worker))
    memset(&data, 0, sizeof(Data))
    data.cells, data.is_double, data.exact = <const char *>X, is_double, True
    data.n_rows, data.n_features = n_rows, n_features
    data.row_stride, data.column_stride = row_stride, column_stride
    if (<QuietFit>fit)(&w, &room, &data, labels, n_classes, weights, total, criterion, out):
        forget_error()
        status = STUMP_NO_MEMORY
    free_worker(&w)
    free(room.data)
    return status
