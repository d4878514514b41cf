"""Searching a sparse column in time proportional to its stored values."""

from libc.stdint cimport int32_t, int64_t, uint32_t, uint64_t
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
    Worker *w, const Target *t, int feature, uint32_t *rows, const int32_t *ends
) except -1 nogil:
    """The zeros' sums are what the stored rows leave of the total."""
    cdef double *missing = <double *>reserve(&w.sums, 2 * t.n_planes * sizeof(double))
    cdef Run run = Run(
        t, feature, NONE_MISSING, 0, missing + t.n_planes, False, rows, 0, NULL, False
    )
    cdef bint has_zeros = ends[MISSING] < w.rows.nodes[t.node].n_rows, to_left
    cdef int plane
    memset(missing, 0, t.n_planes * sizeof(double))
    if ends[MISSING] > ends[POSITIVE]:
        sum_rows(w, t, rows + ends[POSITIVE], ends[MISSING] - ends[POSITIVE], missing)
        run.missing = MISSING_RIGHT if has_missing(t, missing, 1) else NONE_MISSING
    for to_left in range(1 + (run.missing == MISSING_RIGHT)):
        if to_left:
            run.missing, run.missing_left = MISSING_LEFT, weight_of(t, missing, 1)
        if ends[NEGATIVE]:
            for plane in range(t.n_planes):
                run.left[plane] = missing[plane] if to_left else 0
            run.rows, run.count, run.from_end = rows, ends[NEGATIVE], False
            scan_run(w, &run, False)
        for plane in range(t.n_planes):
            run.left[plane] = t.total[plane] - (0 if to_left else missing[plane])
        run.rows, run.count = rows + ends[NEGATIVE], ends[POSITIVE] - ends[NEGATIVE]
        run.from_end = True
        scan_run(w, &run, has_zeros)
    return 0


cdef int scan_sparse(
    Worker *w, int feature, const SortedColumn *column, const int32_t *target_of,
    const unsigned char *allowed,
) except -1 nogil:
    """Deal the column's run out to the targets, and scan each share.

    `target_of` is one more than each row's target, or NULL if the one target has every row.
    `allowed` has a row per target, or is NULL.
    """
    cdef Py_ssize_t n_features = w.data.n_features
    cdef int32_t count = column.ends[MISSING], i, start = 0
    cdef int32_t cursor[MOST_TARGETS + 1]
    cdef int32_t touched[MOST_TARGETS + 2]
    cdef int32_t ends[MOST_TARGETS + 1][3]
    cdef int n_touched = 0, target, kind, j
    cdef uint64_t value = 0
    if count == 0:
        return 0
    if target_of == NULL:
        if allowed == NULL or allowed[feature]:
            scan_target(w, w.targets, feature, column.rows, column.ends)
        return 0
    # Each dealt row carries the number of its value, from which the marks are made again.
    cdef uint64_t *dealt = <uint64_t *>reserve(&w.entries, (count + 1) * sizeof(uint64_t))
    cdef uint32_t *rows = <uint32_t *>reserve(&w.run, (count + 1) * sizeof(uint32_t))
    for i in range(count):
        rows[i] = target_of[column.rows[i] & ROW]
    rows[count] = 0
    memset(cursor, 0, sizeof(cursor))
    cdef uint32_t next_target = rows[0]  # a turn early, as in accumulate.pyx
    for i in range(count):
        target, next_target = next_target, rows[i + 1]
        if cursor[target] == 0:
            touched[n_touched] = target
            n_touched += 1
        cursor[target] += 1
    for j in range(n_touched):
        start, cursor[touched[j]] = start + cursor[touched[j]], start
    start, next_target = 0, rows[0]
    for kind in range(3):
        for i in range(start, column.ends[kind]):
            target, next_target = next_target, rows[i + 1]
            cursor[target] += 1
            rows[i] = cursor[target] - 1
        start = column.ends[kind]
        for j in range(n_touched):
            ends[touched[j]][kind] = cursor[touched[j]]
    next_target = rows[0]
    for i in range(count):
        start, next_target = next_target, rows[i + 1]
        dealt[start] = value << 32 | column.rows[i] & ROW
        value += column.rows[i] >> 31
    for i in range(count):
        rows[i] = <uint32_t>dealt[i] | <uint32_t>((dealt[i] ^ dealt[i + 1]) >> 32 != 0) << 31
    start = 0
    for j in range(n_touched):
        target = touched[j]
        rows[cursor[target] - 1] |= ~<uint32_t>ROW
        for kind in range(3):
            ends[target][kind] -= start
        if target and (allowed == NULL or allowed[(target - 1) * n_features + feature]):
            scan_target(w, w.targets + target - 1, feature, rows + start, ends[target])
        start = cursor[target]
    return 0
