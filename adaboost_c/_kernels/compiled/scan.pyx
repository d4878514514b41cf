"""Trying every threshold along a run of sorted rows."""

from libc.stdint cimport int32_t, uint8_t, uint16_t, uint32_t, uintptr_t
from libc.string cimport memset

from .contest cimport Worker, floor_of, is_valid, lay_out, offer, score
from .cpu cimport prefetch
from .gain cimport Sweep, Target, box_reaches, has_two_classes, weight_of
from .rounded cimport Rounding, fetch_rounded, sum_rounded
from .runs cimport count_marks, end_of_value, is_marked, start_of_value
from .sorting cimport Entry, key_of, sort_entries
from .state cimport (
    ROW,
    WIDE_AHEAD,
    Data,
    Rows,
    bits_of,
    channels_of,
    dense_cell,
    dense_value,
    fetch_values,
    from_bits,
    read_cell,
    reserve,
    sparse_value,
    sum_wide,
    values_of,
)
from .vectors cimport first_reaching, sum_two_groups

cdef enum:
    CHUNK = 16  # rows that are bounded together before any is tried alone
    ROUNDED_CHUNK = 32
    MOST_CHUNKS = 2048
    AHEAD = 24  # rows between a prefetch and its use


cdef inline double position_of(const Data *data, int feature, Py_ssize_t row) noexcept nogil:
    if data.indptr == NULL:
        return dense_value(data, feature, row)
    return sparse_value(data, feature, row)


cdef void mark_run(const Entry *entries, Py_ssize_t count, uint32_t *rows) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(count):
        rows[i] = entries[i].row | (
            <uint32_t>(i + 1 == count or entries[i].key != entries[i + 1].key) << 31
        )


cdef int sort_rows(Worker *w, int feature, uint32_t *rows, Py_ssize_t count) except -1 nogil:
    cdef const Data *data = w.data
    cdef Entry *entries = <Entry *>reserve(&w.entries, 2 * count * sizeof(Entry))
    cdef Py_ssize_t i
    # A pass for each step of the look-up keeps many cache misses in flight.
    for i in range(count):
        entries[i].row = rows[i] & ROW
        entries[i].key = <uintptr_t>dense_cell(data, feature, rows[i] & ROW)
    for i in range(count):
        prefetch(<const char *><uintptr_t>entries[min(i + AHEAD, count - 1)].key)
        entries[i].key = bits_of(read_cell(<const char *><uintptr_t>entries[i].key, data.is_double))
    for i in range(count):
        entries[i].key = key_of(from_bits(entries[i].key))
    sort_entries(entries, count)
    mark_run(entries, count, rows)
    return 0


cdef void add_wide_rows(
    const Worker *w, const uint32_t *rows, Py_ssize_t count, Py_ssize_t n_listed, double *sums
) noexcept nogil:
    """Add rows as vectors, to the usual channels, and then move their odd values."""
    cdef const Rows *all_rows = w.rows
    cdef const int32_t *usual = all_rows.usual_channel
    cdef double *total = <double *>w.by_value.data
    cdef double odd
    cdef Py_ssize_t i, j
    sum_wide(all_rows, rows, count, n_listed, total)
    for j in range(all_rows.width):
        sums[usual[j]] += total[j]
    for i in range(count):
        j = all_rows.odd_value[all_rows.group[rows[i] & ROW]]
        odd = values_of(all_rows, rows[i])[j]
        sums[usual[j]] -= odd
        sums[channels_of(all_rows, rows[i] & ROW)[j]] += odd


cdef inline void add_rows(
    const Worker *w, const Target *t, const uint32_t *rows, Py_ssize_t count, Py_ssize_t n_listed,
    double *sums,
) noexcept nogil:
    """Add the first `count` rows of a list."""
    cdef const Rows *all_rows = w.rows
    cdef const double *values = all_rows.values
    cdef const int32_t *channels
    cdef const uint16_t *group = all_rows.group
    cdef Py_ssize_t second = all_rows.second_group, width = all_rows.width, i, j, row
    cdef Py_ssize_t planes[4]
    cdef double a = 0, b = 0
    cdef int k
    if second >= 0 and width == 1 and t.n_channels == 2:
        sum_two_groups(values, 1, rows, count, <int32_t>second, &a, &b)
        sums[0] += a * all_rows.owed[0]
        sums[1] += b * all_rows.owed[1]
    elif second >= 0 and width == 2:
        for j in range(2):
            sum_two_groups(
                values + j, 2, rows, count, <int32_t>second, sums + all_rows.channel_of[j],
                sums + all_rows.channel_of[2 + j],
            )
    elif width == 1:
        # Planes are looked up four at a time, or each store would stall the next load.
        for i in range(count // 4):
            for k in range(4):
                planes[k] = t.plane[group[rows[4 * i + k] & ROW]]
            for k in range(4):
                sums[planes[k]] += values[rows[4 * i + k] & ROW]
        for i in range(count // 4 * 4, count):
            sums[t.plane[group[rows[i] & ROW]]] += values[rows[i] & ROW]
    elif all_rows.odd_value != NULL and width * count > 64:
        add_wide_rows(w, rows, count, n_listed, sums)
    else:
        for i in range(count):
            row = rows[i] & ROW
            channels, values = channels_of(all_rows, row), all_rows.values + row * width
            for j in range(width // 4):
                for k in range(4):
                    planes[k] = channels[4 * j + k]
                for k in range(4):
                    sums[planes[k]] += values[4 * j + k]
            for j in range(width // 4 * 4, width):
                sums[channels[j]] += values[j]
    if t.n_planes > t.n_channels:
        sums[t.n_channels] += count


cdef inline void fetch_rows(
    const Rows *all_rows, const uint32_t *rows, Py_ssize_t start, Py_ssize_t stop
) noexcept nogil:
    cdef Py_ssize_t width = all_rows.width, i
    for i in range(start, stop if width <= 2 else 0):
        prefetch(values_of(all_rows, rows[i]))
    for i in range(start, stop if width > 2 else 0):
        fetch_values(values_of(all_rows, rows[i]), width)


cdef void sum_rows(
    const Worker *w, const Target *t, const uint32_t *rows, Py_ssize_t count, double *sums
) noexcept nogil:
    add_rows(w, t, rows, count, count, sums)


cdef bint has_missing(const Target *t, const double *sums, Py_ssize_t pitch) noexcept nogil:
    if t.n_planes > t.n_channels:
        return sums[t.n_channels * pitch] > 0
    return weight_of(t, sums, pitch) > t.least_side


cdef inline void note_sums(Sweep *s, Py_ssize_t i, const double *sums) noexcept nogil:
    cdef int plane
    for plane in range(s.target.n_planes):
        s.left[plane * s.pitch + i] = sums[plane]


cdef inline void lay_rows(
    const Worker *w, Sweep *s, const uint32_t *rows, Py_ssize_t count, double *sums
) noexcept nogil:
    """Make a candidate of the start, and of the end of every row."""
    cdef const Target *t = s.target
    cdef double a, b, value, in_second, owed_a, owed_b
    cdef const int32_t *channels
    cdef const double *values
    cdef double *left
    cdef Py_ssize_t width = w.rows.width, i, j, row
    if w.rows.second_group >= 0 and w.rows.width == 1 and t.n_planes == t.n_channels == 2:
        a, b, owed_a, owed_b = sums[0], sums[1], w.rows.owed[0], w.rows.owed[1]
        for i in range(count):
            s.left[i], s.left[s.pitch + i] = a, b
            value = w.rows.values[rows[i] & ROW]
            in_second = value * <int>((rows[i] & ROW) >= w.rows.second_group)
            a, b = a + (value - in_second) * owed_a, b + in_second * owed_b
        sums[0], sums[1] = s.left[count], s.left[s.pitch + count] = a, b
        return
    memset(s.left, 0, t.n_planes * s.pitch * sizeof(double))
    for i in range(count if width == 1 else 0):
        row, value = rows[i] & ROW, w.rows.values[rows[i] & ROW]
        value *= 1 if w.rows.second_group < 0 else w.rows.owed[w.rows.group[row]]
        s.left[t.plane[w.rows.group[row]] * s.pitch + i + 1] = value
    for i in range(count if width > 1 else 0):
        channels, values = channels_of(w.rows, rows[i] & ROW), values_of(w.rows, rows[i])
        for j in range(width):
            s.left[channels[j] * s.pitch + i + 1] = values[j]
    for i in range(count if t.n_planes > t.n_channels else 0):
        s.left[t.n_channels * s.pitch + i + 1] = 1
    for j in range(t.n_planes):
        left = s.left + j * s.pitch
        left[0] = value = sums[j]
        for i in range(count):
            left[i + 1] = value = value + left[i + 1]
        sums[j] = value


cdef inline Py_ssize_t end_of_chunk(
    const Run *run, Py_ssize_t start, Py_ssize_t step
) noexcept nogil:
    """A chunk ends with a value, after `step` rows or a few more. A long tie is one by itself."""
    cdef Py_ssize_t least = min(start + step, run.count)
    cdef Py_ssize_t stop = end_of_value(run.rows, least - 1, run.count)
    if stop - least < step or run.is_rough:
        return stop
    least = start + start_of_value(run.rows + start, least - start - 1)
    return least if least > start else stop


cdef inline void lay_chunks(
    const Worker *w, Sweep *s, const Run *run, Py_ssize_t step, const Rounding *rounding,
    uint32_t *starts,
) noexcept nogil:
    """Make a candidate of the start, and of the end of every chunk."""
    cdef const uint32_t *rows = run.rows
    cdef Py_ssize_t count = run.count, start = 0, end = 0, stop, i = 0, ahead
    cdef Py_ssize_t fetched = 0 if w.data.n_rows * w.rows.width > 1 << 16 else count
    if rounding == NULL and w.rows.odd_value != NULL:  # sum_wide fetches the others
        fetch_rows(w.rows, rows, fetched, min(count, <Py_ssize_t>WIDE_AHEAD))
    while start < count:
        if start == end:
            note_sums(s, i, run.left)
            starts[i], end, i = <uint32_t>start, end_of_chunk(run, start, step), i + 1
        stop = min(end, start + 4 * step)  # as rounding grows with the terms in a sum
        ahead = min(stop + 5 * step, count)
        if rounding == NULL:
            if w.rows.odd_value == NULL:
                fetch_rows(w.rows, rows, fetched, ahead)
            add_rows(w, s.target, rows + start, stop - start, count - start, run.left)
        else:
            fetch_rounded(rounding, rows + fetched, ahead - fetched)
            sum_rounded(rounding, rows + start, stop - start, run.left)
        start, fetched = stop, max(fetched, ahead)
    note_sums(s, i, run.left)
    starts[i], s.count = <uint32_t>count, i + 1


cdef inline bint is_tie(
    const Run *run, const uint32_t *starts, Py_ssize_t chunk, Py_ssize_t step
) noexcept nogil:
    return not run.is_rough and starts[chunk + 1] - starts[chunk] >= 2 * step


cdef inline void end_at_start(Sweep *s) noexcept nogil:
    """Move the candidates down, so that the last has the sums that the first had."""
    cdef double *left
    cdef double whole
    cdef Py_ssize_t plane, i
    for plane in range(s.target.n_planes):
        left = s.left + plane * s.pitch
        whole = left[s.count - 1] - left[0]
        for i in range(s.count):
            left[i] -= whole


cdef int try_each(
    Worker *w, const Run *run, Py_ssize_t start, Py_ssize_t count, double *sums, bint from_start
) except -1 nogil:
    """Try the split after each of these rows; with `from_start`, also the one before them."""
    cdef uint32_t *rows = run.rows
    cdef Py_ssize_t i, n_left
    cdef double position
    cdef Sweep s
    if run.is_rough and count_marks(rows + start, count) < count:
        sort_rows(w, run.feature, rows + start, count)
        w.n_sorted += count
    lay_out(&s, &w.fine, run.target, count + 1, 1)
    lay_rows(w, &s, rows + start, count, sums)
    if run.from_end and run.count <= SHORT:
        end_at_start(&s)
    score(w, &s, False)
    for i in range(not from_start, s.count if s.gain_reaches else 0):
        n_left = start + i
        if s.gain[i] >= floor_of(w, run.target) and (n_left == 0 or is_marked(rows[n_left - 1])):
            if is_valid(&s, i, run.missing_left):
                position = position_of(w.data, run.feature, rows[n_left - 1] & ROW) if n_left else 0
                offer(w, &s, i, run.feature, run.missing, position)
    return 0


cdef int measure_strays(
    Worker *w, const Sweep *s, const Run *run, const uint32_t *starts, Py_ssize_t step
) except -1 nogil:
    """Each chunk has its place along the line, by its weight. A tie has splits only at its end."""
    cdef const Target *t = s.target
    cdef Stray *strays = <Stray *>reserve(&w.strays, t.n_channels * sizeof(Stray))
    cdef double *along = s.left_score
    cdef double unit = 0.5 / max(weight_of(t, run.upper, 1) - s.weight[0], t.least_side)
    cdef double rounding = 0, whole, most, line
    cdef const double *sums
    cdef uint8_t ties[MOST_CHUNKS + 2]
    cdef Py_ssize_t i
    cdef int plane
    for i in range(s.count - 1):
        ties[i] = is_tie(run, starts, i, step)
        along[i] = (s.weight[i + ties[i]] + s.weight[i + 1] - 2 * s.weight[0]) * unit
    for i in range(s.count - 1):
        along[i] = min(along[i], 1.0)
    for plane in range(t.n_channels):
        rounding += t.total[plane] * (t.least_side / t.weight)
    for plane in range(t.n_channels):
        sums = s.left + plane * s.pitch
        whole, most = run.upper[plane] - sums[0], 0
        for i in range(s.count - 1):
            line = sums[0] + whole * along[i]
            most = max(most, max(line - sums[i + ties[i]], sums[i + 1] - line))
        strays[plane] = Stray(whole, most + rounding)
    return 0


cdef inline bint chunk_reaches(const Sweep *s, Py_ssize_t chunk, double floor) noexcept nogil:
    cdef double sums[2][2]
    cdef int edge
    if not has_two_classes(s.target):
        return True
    for edge in range(2):
        sums[edge][0], sums[edge][1] = s.left[chunk + edge], s.left[s.pitch + chunk + edge]
    return box_reaches(s.target, sums[0], sums[1], 1, floor)


cdef inline double *sums_at(Worker *w, const Sweep *s, Py_ssize_t i) except NULL nogil:
    cdef double *sums = <double *>reserve(&w.tallies, s.target.n_planes * sizeof(double))
    cdef int plane
    for plane in range(s.target.n_planes):
        sums[plane] = s.left[plane * s.pitch + i]
    return sums


cdef int scan_run(Worker *w, Run *run, bint after_zeros) except -1 nogil:
    """Offer each split in a run; with `after_zeros`, also the one before it, at zero."""
    cdef const Target *t = run.target
    cdef Py_ssize_t step = max(<Py_ssize_t>CHUNK, 2 * run.count // MOST_CHUNKS + 1), chunk, count
    cdef uint32_t starts[MOST_CHUNKS + 2]
    cdef double floor
    cdef Sweep s
    if run.count <= SHORT:
        return try_each(w, run, 0, run.count, run.left, after_zeros)
    lay_out(&s, &w.coarse, t, 2 * run.count // step + 2, 1)
    lay_chunks(w, &s, run, step, NULL, starts)
    if run.from_end:
        end_at_start(&s)
    score(w, &s, True)
    if run.upper != NULL:
        measure_strays(w, &s, run, starts, step)
    if after_zeros and s.gain[0] >= floor_of(w, t) - t.tolerance:
        try_each(w, run, 0, 0, sums_at(w, &s, 0), True)
    for chunk in range(s.count - 1):
        floor, count = floor_of(w, t) - t.tolerance, starts[chunk + 1] - starts[chunk]
        if s.bound[chunk] < floor or not chunk_reaches(&s, chunk, floor):
            continue
        if is_tie(run, starts, chunk, step):
            try_each(w, run, starts[chunk + 1], 0, sums_at(w, &s, chunk + 1), True)
        else:
            try_each(w, run, starts[chunk], count, sums_at(w, &s, chunk), False)
    return 0


cdef int may_reach(Worker *w, Run *run) except -1 nogil:
    """Whether a split in the run may reach the floor, by rounded values and a rounded `left`."""
    cdef Py_ssize_t step = max(<Py_ssize_t>ROUNDED_CHUNK, 2 * run.count // MOST_CHUNKS + 1)
    cdef uint32_t starts[MOST_CHUNKS + 2]
    cdef Sweep s
    lay_out(&s, &w.coarse, run.target, 2 * run.count // step + 2, 1)
    s.slack = w.rounding.slack
    lay_chunks(w, &s, run, step, w.rounding, starts)
    score(w, &s, True)
    return first_reaching(s.bound, 0, s.count - 1, s.floor - run.target.tolerance) < s.count - 1
