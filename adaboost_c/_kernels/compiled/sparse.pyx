"""Searching a sparse column in time proportional to its stored values."""

from libc.stdint cimport int32_t, int64_t, uint32_t
from libc.string cimport memset

from .contest cimport MISSING_LEFT, MISSING_RIGHT, MOST_TARGETS, NONE_MISSING, Worker
from .gain cimport Target, weight_of
from .scan cimport ROW, Run, has_missing, mark_run, scan_run, sum_rows
from .sorting cimport Entry, key_of, sort_entries
from .state cimport reserve, stored_value

cdef enum:
    NEGATIVE, POSITIVE, MISSING


cdef int sort_column(
    Worker *w, int feature, const int32_t *row_of, SortedColumn *column
) except -1 nogil:
    """`row_of` is each matrix row's training row, or -1."""
    cdef int64_t start = w.data.indptr[feature], stop = w.data.indptr[feature + 1], entry
    cdef Entry *entries = <Entry *>reserve(&w.entries, 2 * (stop - start) * sizeof(Entry))
    cdef int32_t count = 0, row
    cdef double x
    memset(column.ends, 0, sizeof(column.ends))
    for entry in range(start, stop):
        x, row = stored_value(w.data, entry), row_of[w.data.indices[entry]]
        if row >= 0 and x != 0:
            entries[count].key = key_of(x) if x == x else 0xFFFFFFFFFFFFFFFFULL
            entries[count].row = row
            count += 1
            column.ends[NEGATIVE] += x < 0
            column.ends[POSITIVE] += x == x
    column.ends[MISSING] = count
    sort_entries(entries, count)
    mark_run(entries, count, column.rows)
    return 0


cdef int scan_target(
    Worker *w, const Target *t, int feature, const uint32_t *rows, const int32_t *ends
) except -1 nogil:
    """The zeros' sums are what the stored rows leave of the total."""
    cdef double *missing = <double *>reserve(&w.sums, 3 * t.n_planes * sizeof(double))
    cdef double *positive = missing + t.n_planes
    cdef Run run = Run(t, feature, NONE_MISSING, 0, positive + t.n_planes, rows, 0, NULL)
    cdef bint has_zeros = ends[MISSING] < w.rows.nodes[t.node].n_rows, to_left
    cdef int plane
    memset(missing, 0, 2 * t.n_planes * sizeof(double))
    sum_rows(w, t, rows + ends[NEGATIVE], ends[POSITIVE] - ends[NEGATIVE], positive)
    if ends[MISSING] > ends[POSITIVE]:
        sum_rows(w, t, rows + ends[POSITIVE], ends[MISSING] - ends[POSITIVE], missing)
        run.missing = MISSING_RIGHT if has_missing(t, missing, 1) else NONE_MISSING
    for to_left in range(1 + (run.missing == MISSING_RIGHT)):
        if to_left:
            run.missing, run.missing_left = MISSING_LEFT, weight_of(t, missing, 1)
        if ends[NEGATIVE]:
            for plane in range(t.n_planes):
                run.left[plane] = missing[plane] if to_left else 0
            run.rows, run.count = rows, ends[NEGATIVE]
            scan_run(w, &run, False)
        for plane in range(t.n_planes):
            run.left[plane] = t.total[plane] - positive[plane] - (0 if to_left else missing[plane])
        run.rows, run.count = rows + ends[NEGATIVE], ends[POSITIVE] - ends[NEGATIVE]
        # Without a mark inside, as in a 0/1 column, only the split at zero is left to try.
        if run.missing == NONE_MISSING and is_one_value(run.rows, run.count):
            run.count = 0
        scan_run(w, &run, has_zeros)
    return 0


cdef inline bint is_one_value(const uint32_t *rows, Py_ssize_t count) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(count - 1):
        if rows[i] > <uint32_t>ROW:
            return False
    return True


cdef int scan_sparse(
    Worker *w, int feature, const SortedColumn *column, const int32_t *target_of,
    const unsigned char *allowed,
) except -1 nogil:
    """Deal the column's run out to the targets, and scan each share.

    `target_of` is one more than each row's target, or NULL if the one target has every row.
    `allowed` has a row per target, or is NULL.
    """
    cdef Py_ssize_t n_features = w.data.n_features
    cdef int32_t count = column.ends[MISSING], i, start = 0, values = 0
    cdef int32_t cursor[MOST_TARGETS + 1]
    cdef int32_t last_value[MOST_TARGETS + 1]
    cdef int32_t touched[MOST_TARGETS + 2]
    cdef int32_t ends[MOST_TARGETS + 1][3]
    cdef int n_touched = 0, target, kind, j
    cdef uint32_t row
    if count == 0:
        return 0
    if target_of == NULL:
        if allowed == NULL or allowed[feature]:
            scan_target(w, w.targets, feature, column.rows, column.ends)
        return 0
    cdef uint32_t *dealt = <uint32_t *>reserve(&w.run, (count + MOST_TARGETS + 1) * 4)
    memset(cursor, 0, sizeof(cursor))
    for i in range(count):
        target = target_of[column.rows[i] & ROW]
        touched[n_touched] = target
        n_touched += cursor[target] == 0
        cursor[target] += 1
    for j in range(n_touched):
        # A spare slot before each share takes the mark that its first row would hand back.
        target = touched[j]
        start, cursor[target], last_value[target] = start + cursor[target] + 1, start + 1, 0
    start = 0
    for kind in range(3):
        for i in range(start, column.ends[kind]):
            row = column.rows[i]
            target = target_of[row & ROW]
            dealt[cursor[target] - 1] |= <uint32_t>(last_value[target] != values) << 31
            dealt[cursor[target]], last_value[target] = row & ROW, values
            cursor[target] += 1
            values += row >> 31
        start = column.ends[kind]
        for j in range(n_touched):
            ends[touched[j]][kind] = cursor[touched[j]]
    start = 1
    for j in range(n_touched):
        target = touched[j]
        dealt[cursor[target] - 1] |= ~<uint32_t>ROW
        for kind in range(3):
            ends[target][kind] -= start
        if target and (allowed == NULL or allowed[(target - 1) * n_features + feature]):
            scan_target(w, w.targets + target - 1, feature, dealt + start, ends[target])
        start = cursor[target] + 1
    return 0
