"""The weight update: a factor per leaf and channel.

Most rows of a class share one factor. The others are recorded, so that the root's histogram can
be scaled and corrected instead of rebuilt. With two classes, most rounds leave the shared factor
owed, and touch only the other rows.
"""

cimport cython
from libc.float cimport DBL_EPSILON
from libc.math cimport fabs
from libc.stdint cimport int32_t, int64_t
from libc.stdlib cimport calloc, free, malloc
from libc.string cimport memset

from .arrays cimport address_of, bytes_of
from .cpu cimport claim
from .crew cimport Task
from .partition cimport CURRENT, SCALED, STALE, Partition
from .state cimport Rows, append, channels_of, first_run, members_of
from .vectors cimport scale_four

cdef enum:
    AHEAD = 96  # rows between a claim and its store

cdef double FAR_FROM_ONE = 0.1  # a lower factor is likely to take some row to the floor
cdef double SHORT_STEP = 0.98  # a factor that a bin's path outlasts
cdef double MOST_SUM_DRIFT = 128 * DBL_EPSILON


cdef inline double scale_run(
    double *values,
    const int32_t *members,
    Py_ssize_t count,
    double factor,
    double floor,
    double scale,
    bint recording,
    int32_t *changed_rows,
    double *changes,
    int32_t *n_changed,
) noexcept nogil:
    """Reweight rows of one value each; return their new sum."""
    cdef Py_ssize_t i = 0, j, size, n = n_changed[0]
    cdef bint all_change = recording and factor != scale
    cdef Py_ssize_t rows[4]
    cdef double old[4]
    cdef double totals[4]
    cdef double new
    totals[0] = totals[1] = totals[2] = totals[3] = 0
    while i < count:
        size = min(count - i, 4)
        if i + AHEAD + 4 <= count:
            for j in range(4):
                claim(values + members[i + AHEAD + j])
            claim(changed_rows + n + 2 * AHEAD)
            claim(changes + n + AHEAD)
        # Loading four rows before storing any keeps the stores from stalling the loads.
        if size == 4:
            for j in range(4):
                rows[j] = members[i + j]
                old[j] = values[rows[j]]
            if min(min(old[0], old[1]), min(old[2], old[3])) * factor >= floor:
                for j in range(4):
                    values[rows[j]] = new = old[j] * factor
                    totals[j] += new
                    if all_change:
                        changed_rows[n + j], changes[n + j] = <int32_t>rows[j], new - old[j] * scale
                n += 4 * all_change
                i += 4
                continue
        for j in range(i, i + size):
            new = max(values[members[j]] * factor, floor)
            if recording and new != values[members[j]] * scale:
                changed_rows[n], changes[n] = members[j], new - values[members[j]] * scale
                n += 1
            values[members[j]] = new
            totals[0] += new
        i += size
    n_changed[0] = <int32_t>n
    return (totals[0] + totals[1]) + (totals[2] + totals[3])


cdef inline double scale_all(double *values, Py_ssize_t count, double scale) noexcept nogil:
    """Return the new sum."""
    cdef double sums[2][4]
    cdef double total = 0
    cdef Py_ssize_t i
    memset(sums, 0, sizeof(sums))
    for i in range(count // 8):
        scale_four(values + 8 * i, scale, sums[0])
        scale_four(values + 8 * i + 4, scale, sums[1])
    for i in range(count // 8 * 8, count):
        values[i] *= scale
        total += values[i]
    for i in range(4):
        total += sums[0][i] + sums[1][i]
    return total


cdef inline double least_of(const double *values, Py_ssize_t count, double floor) noexcept nogil:
    """The least value; or 0 as soon as one is under the floor."""
    cdef double least = 1
    cdef Py_ssize_t i
    for i in range(count):
        if values[i] < floor:
            return 0
        least = min(least, values[i])
    return least


cdef inline double size_of(const double *changes, Py_ssize_t count) noexcept nogil:
    cdef double sums[4]
    cdef Py_ssize_t i, j
    memset(sums, 0, sizeof(sums))
    for i in range(count // 4):
        for j in range(4):
            sums[j] += fabs(changes[4 * i + j])
    for i in range(count // 4 * 4, count):
        sums[0] += fabs(changes[i])
    return (sums[0] + sums[1]) + (sums[2] + sums[3])


cdef void find_ranges(
    const double *factors, Py_ssize_t n_leaves, Py_ssize_t n_channels, double *least, double *most
) noexcept nogil:
    cdef Py_ssize_t channel, leaf
    for channel in range(n_channels):
        least[channel] = most[channel] = factors[channel]
    for leaf in range(1, n_leaves):
        for channel in range(n_channels):
            least[channel] = min(least[channel], factors[leaf * n_channels + channel])
            most[channel] = max(most[channel], factors[leaf * n_channels + channel])


cdef inline const LeafRun *run_at(Reweighter self, Py_ssize_t index) noexcept nogil:
    if index == 0:
        return NULL
    return <LeafRun *>self.runs.data + index


@cython.final
cdef class Reweighter:
    def __init__(self, Partition partition):
        cdef Rows *rows = &partition.rows
        cdef size_t n_rows = partition.data.n_rows + 1
        self.partition = partition
        # Not cleared: only the pages that changes reach become memory in use.
        self.scale = <double *>malloc(3 * rows.n_channels * sizeof(double))
        self.changed_rows = <int32_t *>malloc(n_rows * sizeof(int32_t))
        self.changes = <double *>malloc(n_rows * rows.width * sizeof(double))
        self.n_changed = <int32_t *>malloc((rows.n_stripes + 1) * sizeof(int32_t))
        self.least = <double *>calloc(2 * rows.n_stripes + 1, sizeof(double))
        self.first_run = <Py_ssize_t *>malloc((rows.n_stripes + 1) * sizeof(Py_ssize_t))
        if not (self.scale and self.changed_rows and self.changes and self.n_changed) or not (
            self.least and self.first_run
        ):
            raise MemoryError()
        self.lowest, self.highest = self.scale + rows.n_channels, self.scale + 2 * rows.n_channels
        self.change_sizes = self.least + rows.n_stripes

    def __dealloc__(self):
        free(self.scale)
        free(self.least)
        free(self.changed_rows)
        free(self.changes)
        free(self.n_changed)
        free(self.first_run)
        free(self.runs.data)

    def reweight(self, factors, double floor):
        """Multiply each value by factors[leaf, channel], and raise nonzero ones to ``floor``."""
        cdef Partition partition = self.partition
        cdef int channel
        cdef Py_ssize_t largest = 0, n_leaves = self.list_runs(&largest)
        if factors.size != n_leaves * partition.rows.n_channels:
            raise ValueError("factors needs a row per leaf and a column per channel.")
        self.factors, self.floor = <const double *>address_of(factors), floor
        self.recording = partition.root_state == CURRENT
        if self.n_seen != partition.n_given:
            self.n_seen = partition.n_given
            memset(self.least, 0, partition.rows.n_stripes * sizeof(double))
        self.choose_scale(largest)
        self.is_lazy = self.may_owe()
        self.count, self.replaces, self.has_outliers = self.count + 1, False, False
        find_ranges(self.factors, n_leaves, partition.rows.n_channels, self.lowest, self.highest)
        cdef double work = partition.data.n_rows * partition.rows.width
        partition.crew.run(<Task>Reweighter.reweight_part, <void *>self, work)
        for channel in range(2):
            partition.rows.owed[channel] = (
                partition.rows.owed[channel] * self.scale[channel] if self.is_lazy else 1
            )
        partition.root_state = SCALED if self.recording else STALE

    def expect(self, least):
        """Note that the next tree's values will be these times least[leaf] to 1 / least[leaf].

        Small leaves take the far longer steps, so they are left out of the range if they are few.
        """
        cdef Py_ssize_t largest = 0, n_leaves = self.list_runs(&largest), n_outliers = 0, i
        cdef const double *factors = <const double *>bytes_of(least, 8 * n_leaves, False)
        cdef Py_ssize_t n_runs = self.runs.size // sizeof(LeafRun)
        cdef double limit = min(factors[largest], SHORT_STEP), usual = 1
        cdef int channel
        for i in range(1, n_runs):
            n_outliers += run_at(self, i).count * (factors[run_at(self, i).leaf] < limit)
        self.count, self.replaces = self.count + 1, True
        self.has_outliers = 0 < 8 * n_outliers <= self.partition.data.n_rows
        if self.has_outliers:
            self.record_outliers(factors, limit)
        for i in range(n_leaves):
            if not self.has_outliers or factors[i] >= limit:
                usual = min(usual, factors[i])
        for channel in range(self.partition.rows.n_channels):
            self.lowest[channel], self.highest[channel] = usual, 1 / usual

    cdef void record_outliers(self, const double *least, double limit) noexcept nogil:
        cdef const Rows *rows = &self.partition.rows
        cdef Py_ssize_t width = rows.width, at, j
        cdef const LeafRun *run
        cdef int32_t row
        cdef int stripe
        for stripe in range(rows.n_stripes):
            at, run = rows.stripe_start[stripe], run_at(self, self.first_run[stripe])
            while run != NULL:
                for row in run.members[:run.count if least[run.leaf] < limit else 0]:
                    for j in range(width):
                        self.changes[at * width + j] = (
                            rows.values[row * width + j] * (1 / least[run.leaf] - 1)
                        )
                    self.changed_rows[at], at = row, at + 1
                run = run_at(self, run.next)
            self.n_changed[stripe] = <int32_t>(at - rows.stripe_start[stripe])

    cdef int reweight_part(self, int part) except -1 nogil:
        """Parts take turns at stripes, as most of the changes may be in one class."""
        cdef const Rows *rows = &self.partition.rows
        cdef int stripe = part
        while stripe < rows.n_stripes:
            self.reweight_stripe(stripe)
            self.change_sizes[stripe] = size_of(
                self.changes + rows.stripe_start[stripe], self.n_changed[stripe] * (rows.width == 1)
            )
            stripe += self.partition.crew.parts
        return 0

    cdef Py_ssize_t list_runs(self, Py_ssize_t *largest) except -1:
        """Return the number of leaves, and note the one with the most rows."""
        cdef const Rows *rows = &self.partition.rows
        cdef Py_ssize_t n_leaves = 0, most = 0, rest, size
        cdef int count = self.partition.table.count, node, stripe
        cdef const int32_t *members
        cdef LeafRun *run
        memset(self.first_run, 0, rows.n_stripes * sizeof(Py_ssize_t))
        self.runs.size = sizeof(LeafRun)
        for node in range(count):
            if rows.nodes[node].left:
                continue
            members, rest = members_of(rows, node), rows.nodes[node].n_rows
            if rest > most:
                most, largest[0] = rest, n_leaves
            while rest:
                size = first_run(rows, members, rest, &stripe)
                run = <LeafRun *>append(&self.runs, sizeof(LeafRun))
                run[0] = LeafRun(members, <int32_t>size, <int32_t>n_leaves, self.first_run[stripe])
                self.first_run[stripe] = run - <LeafRun *>self.runs.data
                members, rest = members + size, rest - size
            n_leaves += 1
        return n_leaves

    cdef void choose_scale(self, Py_ssize_t largest) noexcept nogil:
        """Each channel's commonest factor, by majority vote; or the largest leaf's factors."""
        cdef const Rows *rows = &self.partition.rows
        cdef const LeafRun *run
        cdef int channel, previous = -1, stripe
        cdef int64_t lead = 0
        cdef double factor
        for channel in range(rows.n_channels):
            self.scale[channel] = self.factors[largest * rows.n_channels + channel]
        for stripe in range(rows.n_stripes if rows.width == 1 else 0):
            channel = channels_of(rows, rows.stripe_start[stripe])[0]
            lead = lead if channel == previous else 0
            previous, run = channel, run_at(self, self.first_run[stripe])
            while run != NULL:
                factor = self.factors[<Py_ssize_t>run.leaf * rows.n_channels + channel]
                lead += run.count if factor == self.scale[channel] else -run.count
                if lead < 0:
                    self.scale[channel], lead = factor, -lead
                run = run_at(self, run.next)

    cdef double least_factor(self, int stripe) noexcept nogil:
        cdef const Rows *rows = &self.partition.rows
        cdef const LeafRun *run = run_at(self, self.first_run[stripe])
        cdef int channel = channels_of(rows, rows.stripe_start[stripe])[0]
        cdef double least = self.scale[channel]
        while run != NULL:
            least = min(least, self.factors[<Py_ssize_t>run.leaf * rows.n_channels + channel])
            run = run_at(self, run.next)
        return least

    cdef bint may_owe(self) noexcept nogil:
        """Not if a row could reach the floor, or if the stripes' sums need adding up afresh."""
        cdef const Rows *rows = &self.partition.rows
        cdef double drift = self.sum_drift + 4 * DBL_EPSILON, growth = 1, least
        cdef int stripe
        self.sum_drift = 0
        if rows.second_group < 0 or rows.width > 1 or rows.n_channels != 2:
            return False
        for stripe in range(rows.n_stripes):
            least = self.least_factor(stripe)
            if least < FAR_FROM_ONE or self.least[stripe] * least < 2 * self.floor:
                return False
            growth = max(growth, self.scale[rows.stripe_start[stripe] >= rows.second_group] / least)
        if drift * growth > MOST_SUM_DRIFT:
            return False
        self.sum_drift = drift * growth
        return True

    cdef bint reweight_in_bulk(self, int stripe) noexcept nogil:
        """Give rows their factors over the scale. Then owe that, or apply it in one pass.

        Return False, with only what was owed applied, if a row could reach the floor.
        """
        cdef const Rows *rows = &self.partition.rows
        cdef const LeafRun *run = run_at(self, self.first_run[stripe])
        cdef Py_ssize_t start = rows.stripe_start[stripe], i
        cdef Py_ssize_t count = rows.stripe_start[stripe + 1] - start
        cdef int channel = channels_of(rows, start)[0]
        cdef double scale = self.scale[channel], least = self.least_factor(stripe)
        cdef double owed = rows.owed[start >= rows.second_group], added = 0, ratio
        cdef double *total = self.partition.stripe_sums + 2 * stripe
        cdef int32_t n_changed = 0
        if least < FAR_FROM_ONE:
            self.least[stripe] = 0
        elif self.least[stripe] * least < 2 * self.floor:
            self.least[stripe] = owed * least_of(rows.values + start, count, 2 * self.floor / owed)
        self.least[stripe] *= least
        if self.least[stripe] < 2 * self.floor:
            scale_all(rows.values + start, count if owed != 1 else 0, owed)
            return False
        while run != NULL:
            ratio = self.factors[<Py_ssize_t>run.leaf * rows.n_channels + channel] / scale
            if ratio != 1:
                added += (1 - 1 / ratio) * scale_run(
                    rows.values, run.members, run.count, ratio, 0, 1, self.recording,
                    self.changed_rows + start, self.changes + start, &n_changed,
                )
            run = run_at(self, run.next)
        for i in range(start, start + n_changed):
            self.changes[i] *= owed * scale
        if self.is_lazy:
            total[0] = (total[0] + added * owed) * scale
        else:
            total[0] = scale_all(rows.values + start, count, owed * scale)
        self.n_changed[stripe] = n_changed
        return True

    cdef void reweight_stripe(self, int stripe) noexcept nogil:
        cdef const Rows *rows = &self.partition.rows
        cdef Py_ssize_t start = rows.stripe_start[stripe], width = rows.width, j
        cdef const int32_t *channels = channels_of(rows, start)
        cdef const LeafRun *run = run_at(self, self.first_run[stripe])
        cdef const double *factors
        cdef double *sums = self.partition.stripe_sums + stripe * (width + 1)
        cdef double *values
        cdef double *changes
        cdef double old
        cdef int32_t n_changed = 0, row
        cdef bint changed
        if width == 1 and self.reweight_in_bulk(stripe):
            return
        for j in range(width):
            sums[j] = 0
        while run != NULL:
            factors = self.factors + <Py_ssize_t>run.leaf * rows.n_channels
            if width == 1:
                sums[0] += scale_run(
                    rows.values, run.members, run.count, factors[channels[0]], self.floor,
                    self.scale[channels[0]], self.recording, self.changed_rows + start,
                    self.changes + start, &n_changed,
                )
            for row in run.members[:run.count if width > 1 else 0]:
                values = rows.values + row * width
                changes = self.changes + (start + n_changed) * width
                changed = False
                for j in range(width):
                    old = values[j]
                    values[j] = max(old * factors[channels[j]], self.floor) if old > 0 else 0
                    changes[j] = values[j] - old * self.scale[channels[j]]
                    changed |= changes[j] != 0
                    sums[j] += values[j]
                self.changed_rows[start + n_changed] = row
                n_changed += changed
            run = run_at(self, run.next)
        self.n_changed[stripe] = n_changed
