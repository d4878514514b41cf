"""The weight update: a factor per leaf and channel.

Most rows of a class share one factor. The others are recorded, so that the root's histogram can
be scaled and corrected instead of rebuilt.
"""

from libc.stdint cimport int32_t, int64_t
from libc.stdlib cimport free, malloc

from .partition cimport CURRENT, SCALED, STALE, Partition
from .state cimport Rows, channels_of, reserve, span_of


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
    cdef Py_ssize_t i, row, n = n_changed[0]
    cdef double old, new, total = 0, other = 0
    if recording and factor != scale:
        for i in range(count):
            row = members[i]
            old = values[row]
            new = values[row] = max(old * factor, floor)
            changed_rows[n] = <int32_t>row
            changes[n] = new - old * scale
            n += 1
            total, other = other, total + new
    else:
        for i in range(count):
            row = members[i]
            new = values[row] * factor
            if new < floor:
                if recording:
                    changed_rows[n] = <int32_t>row
                    changes[n] = floor - new
                    n += 1
                new = floor
            values[row] = new
            total, other = other, total + new
    n_changed[0] = <int32_t>n
    return total + other


cdef class Reweighter:
    def __init__(self, Partition partition):
        cdef Rows *rows = &partition.rows
        cdef size_t n_rows = partition.data.n_rows + 1
        self.partition = partition
        # Not cleared: only the pages that changes reach become memory in use.
        self.scale = <double *>malloc((rows.n_channels + rows.width) * sizeof(double))
        self.changed_rows = <int32_t *>malloc(n_rows * sizeof(int32_t))
        self.changes = <double *>malloc(n_rows * rows.width * sizeof(double))
        self.n_changed = <int32_t *>malloc((rows.n_stripes + 1) * sizeof(int32_t))
        if not (self.scale and self.changed_rows and self.changes and self.n_changed):
            raise MemoryError()

    def __dealloc__(self):
        free(self.scale)
        free(self.changed_rows)
        free(self.changes)
        free(self.n_changed)
        free(self.leaves.data)

    def reweight(self, const double[:, ::1] factors, double floor):
        """Multiply each value by factors[leaf, channel], and raise nonzero ones to ``floor``."""
        cdef Partition partition = self.partition
        cdef int count = partition.table.count, node
        cdef int32_t *leaves = <int32_t *>reserve(&self.leaves, count * sizeof(int32_t))
        self.n_leaves = 0
        for node in range(count):
            if partition.rows.nodes[node].left == 0:
                leaves[self.n_leaves] = node
                self.n_leaves += 1
        if (factors.shape[0], factors.shape[1]) != (self.n_leaves, partition.rows.n_channels):
            raise ValueError("factors needs a row per leaf and a column per channel.")
        self.factors, self.floor = &factors[0, 0], floor
        self.recording = partition.root_state == CURRENT
        self.choose_scale()
        partition.run(self._reweight_part, partition.data.n_rows * (1.0 + partition.rows.width))
        partition.root_state = SCALED if self.recording else STALE

    def _reweight_part(self, int part):
        with nogil:
            while part < self.partition.rows.n_stripes:
                self.reweight_stripe(part)
                part += self.partition.parts

    cdef void choose_scale(self) noexcept nogil:
        """Each channel's commonest factor, by majority vote; or the largest leaf's factors."""
        cdef const Rows *rows = &self.partition.rows
        cdef const int32_t *leaves = <const int32_t *>self.leaves.data
        cdef const int32_t *span
        cdef Py_ssize_t leaf, largest = 0
        cdef int channel, previous = -1, stripe
        cdef int64_t lead = 0
        cdef double factor
        for leaf in range(self.n_leaves):
            if rows.nodes[leaves[leaf]].n_rows > rows.nodes[leaves[largest]].n_rows:
                largest = leaf
        for channel in range(rows.n_channels):
            self.scale[channel] = self.factors[largest * rows.n_channels + channel]
        if rows.width > 1:
            return
        for stripe in range(rows.n_stripes):
            channel = channels_of(rows, rows.stripe_start[stripe])[0]
            lead = lead if channel == previous else 0
            previous = channel
            for leaf in range(self.n_leaves):
                span = span_of(rows, leaves[leaf], stripe)
                factor = self.factors[leaf * rows.n_channels + channel]
                lead += span[1] - span[0] if factor == self.scale[channel] else span[0] - span[1]
                if lead < 0:
                    self.scale[channel], lead = factor, -lead

    cdef void reweight_stripe(self, int stripe) noexcept nogil:
        cdef const Rows *rows = &self.partition.rows
        cdef Py_ssize_t start = rows.stripe_start[stripe], width = rows.width, leaf, i, j
        cdef const int32_t *channels = channels_of(rows, start)
        cdef const int32_t *span
        cdef const double *factors
        cdef double *sums = self.partition.stripe_sums + stripe * (width + 1)
        cdef double *values
        cdef double *changes
        cdef double old
        cdef int32_t n_changed = 0
        cdef bint changed
        for j in range(width):
            sums[j] = 0
        for leaf in range(self.n_leaves):
            span = span_of(rows, (<const int32_t *>self.leaves.data)[leaf], stripe)
            factors = self.factors + leaf * rows.n_channels
            if span[0] == span[1]:
                continue
            if width == 1:
                sums[0] += scale_run(
                    rows.values,
                    rows.members + span[0],
                    span[1] - span[0],
                    factors[channels[0]],
                    self.floor,
                    self.scale[channels[0]],
                    self.recording,
                    self.changed_rows + start,
                    self.changes + start,
                    &n_changed,
                )
                continue
            for i in range(span[0], span[1]):
                values = rows.values + rows.members[i] * width
                changes = self.changes + (start + n_changed) * width
                changed = False
                for j in range(width):
                    old = values[j]
                    values[j] = max(old * factors[channels[j]], self.floor) if old > 0 else 0
                    changes[j] = values[j] - old * self.scale[channels[j]]
                    changed |= changes[j] != 0
                    sums[j] += values[j]
                self.changed_rows[start + n_changed] = rows.members[i]
                n_changed += changed
        self.n_changed[stripe] = n_changed
