"""Each node's histogram by the cheapest route: update, subtraction or a pass over its rows.

The first two lose digits, so each kept histogram carries a bound on its error, and is rebuilt
before that comes near the tolerance for ties.
"""

cimport cython
from libc.float cimport DBL_EPSILON
from libc.stdlib cimport calloc, free, malloc
from libc.string cimport memcpy, memset

from .accumulate cimport Addition, add_run, count_run, flush, flush_counts
from .arrays cimport bytes_of
from .contest cimport Worker
from .crew cimport Crew, Task, is_mine
from .partition cimport CURRENT, SCALED, Partition
from .reweight cimport Reweighter
from .state cimport (
    ERROR,
    LANES,
    SQUARES,
    Buffer,
    Data,
    Rows,
    aligned,
    append,
    channels_of,
    first_run,
    is_owed,
    members_of,
    reserve,
)

from ..buffers import TOLERANCE

cdef double MOST_DRIFT = TOLERANCE / 4
cdef double ROUNDING = 4 * DBL_EPSILON  # of one update or subtraction
cdef double QUANTUM = 2.0**-62  # of a sum in integers, as a share of its terms' sizes
cdef Py_ssize_t MOST_IN_INTEGERS = 1 << 17  # rows of a node, each of which can lose a quantum
cdef Py_ssize_t CACHE_DOUBLES = 1 << 24


cdef double weight_ratio(const Rows *rows, int parent, int child, int criterion) noexcept nogil:
    """How much larger the parent's rounding errors look from the child."""
    cdef double above[2]
    cdef double below[2]
    cdef int channel, kind
    above[0] = above[1] = below[0] = below[1] = 1e-300
    for channel in range(rows.n_channels):
        kind = criterion == SQUARES and channel % 3 != 0
        above[kind] += rows.stats[<Py_ssize_t>parent * rows.n_channels + channel]
        below[kind] += rows.stats[<Py_ssize_t>child * rows.n_channels + channel]
    return max(above[0] / below[0], above[1] / below[1])


cdef double size_changes(Reweighter reweighter, double *sizes) noexcept nogil:
    """Sum the recorded changes' sizes per channel, if rows have one value. Return their number."""
    cdef const Rows *rows = &reweighter.partition.rows
    cdef double count = 0
    cdef int stripe
    memset(sizes, 0, rows.n_channels * sizeof(double))
    for stripe in range(rows.n_stripes if rows.width == 1 else 0):
        sizes[channels_of(rows, rows.stripe_start[stripe])[0]] += reweighter.change_sizes[stripe]
        count += reweighter.n_changed[stripe]
    return count


cdef inline bint has_plane(Histograms self, int node, int plane) noexcept nogil:
    """The planes of classes that a node lacks are neither cleared nor read."""
    cdef const Rows *rows = &self.partition.rows
    if self.criterion > ERROR or plane == rows.n_channels:
        return True
    return rows.stats[<Py_ssize_t>node * rows.n_channels + plane] > 0


cdef inline int *planes_of(Histograms self, int node) noexcept nogil:
    return <int *>self.plane_lists.data + <Py_ssize_t>(node - self.first) * (self.n_planes + 1)


cdef inline void list_planes(Histograms self, int node) noexcept nogil:
    """A deep node has few of many classes, and a branch for each would be mispredicted."""
    cdef int *planes = planes_of(self, node)
    cdef int count = 0, plane
    for plane in range(self.n_planes):
        planes[count] = plane
        count += has_plane(self, node, plane)
    self.plan_of(node).n_planes = count


cdef inline void scale_plane(double *plane, Py_ssize_t cells, double scale) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(cells):
        plane[i] *= scale


@cython.final
cdef class Histograms:
    def __init__(self, Partition partition, Reweighter reweighter, rule):
        cdef const Data *data = &partition.data
        cdef Py_ssize_t *start = <Py_ssize_t *>reserve(
            &self.block_start, data.n_blocks * sizeof(Py_ssize_t)
        )
        cdef int block
        self.partition, self.reweighter = partition, reweighter
        self.criterion, self.counts_rows = rule.criterion, rule.counts_rows
        self.n_planes = partition.rows.n_channels + self.counts_rows
        for block in range(data.n_blocks):
            start[block] = self.size
            self.size += <Py_ssize_t>data.block_bins[block] * LANES * self.n_planes
            self.most_cells = max(self.most_cells, data.block_bins[block] * LANES)
        self.most_unplanned = -1
        self.spare_budget = max(CACHE_DOUBLES, data.n_rows * data.n_blocks) if self.size else -1
        # Per channel: the bound on the root's error, then the root's last statistics.
        reserve(&self.root_drift, 2 * partition.rows.n_channels * sizeof(double))

    def __dealloc__(self):
        cdef size_t i
        for i in range(self.owned.size // sizeof(double *)):
            free((<double **>self.owned.data)[i])
        free(self.plan_buffer.data)
        free(self.block_start.data)
        free(self.root_drift.data)
        free(self.owned.data)
        free(self.unused.data)
        free(self.plane_lists.data)
        free(self.units.data)

    cdef Plan *plan_of(self, int node) noexcept nogil:
        return <Plan *>self.plan_buffer.data + node

    cdef double *take(self) except? NULL:
        """Room for one more kept histogram, or NULL."""
        cdef double **owner
        if self.unused.size:
            self.unused.size -= sizeof(double *)
            return (<double **>(self.unused.data + self.unused.size))[0]
        if self.spare_budget < self.size:
            return NULL
        self.spare_budget -= self.size
        owner = <double **>append(&self.owned, sizeof(double *))
        owner[0] = <double *>malloc(self.size * sizeof(double))
        return owner[0]

    cdef int release(self, int first, int last) except -1:
        """Free the histograms of these nodes' parents. The root's serves the next tree."""
        cdef Plan *plan
        cdef int node
        for node in range(first, last):
            if self.partition.rows.nodes[node].parent > 0:
                plan = self.plan_of(self.partition.rows.nodes[node].parent)
                if plan.kept != NULL:
                    (<double **>append(&self.unused, sizeof(double *)))[0] = plan.kept
                    plan.kept = NULL
        return 0

    cdef double *units_of(self, int node) noexcept nogil:
        return <double *>self.units.data + <Py_ssize_t>(node - self.first) * self.n_planes

    cdef double plan_units(self, int node, double n_rows) noexcept nogil:
        """Turn the sizes in units_of(node) into units, if integers pay. Return the share lost."""
        cdef const Rows *rows = &self.partition.rows
        cdef double *units = self.units_of(node)
        cdef Plan *plan = self.plan_of(node)
        cdef int channel
        plan.in_integers = rows.width == 1 and 2 * n_rows > self.most_cells * plan.n_planes
        for channel in range(rows.n_channels if plan.in_integers else 0):
            units[channel] = 1 / (QUANTUM * max(units[channel], 1e-200))
        return plan.in_integers * n_rows * QUANTUM

    cdef int plan_root(self, bint keep) except -1:
        cdef const Rows *rows = &self.partition.rows
        cdef Plan *plan = self.plan_of(0)
        cdef double *drift = <double *>self.root_drift.data
        cdef double weight = 0, total_drift = 0
        cdef double *sizes = self.units_of(0)
        cdef double n_changed
        cdef int channel
        plan.method = BUILD
        if plan.kept == NULL:
            plan.kept = self.take()
        elif self.partition.root_state == CURRENT:
            plan.method = READY
        elif self.partition.root_state == SCALED:
            n_changed = size_changes(self.reweighter, sizes)
            for channel in range(rows.n_channels):
                drift[channel] += ROUNDING * drift[rows.n_channels + channel]
                drift[channel] *= self.reweighter.scale[channel]
                drift[channel] += ROUNDING * rows.stats[channel]
                drift[channel] += QUANTUM * n_changed * sizes[channel]
                total_drift += drift[channel]
                weight += rows.stats[channel]
            plan.drift = total_drift / max(weight, 1e-300)
            # Children inherit the root's error, magnified.
            if plan.drift <= (MOST_DRIFT / 8 if keep else MOST_DRIFT):
                plan.method = UPDATE
                self.plan_units(0, n_changed)
        if plan.method == BUILD:
            plan.drift, plan.in_integers = 0, False
            memset(drift, 0, rows.n_channels * sizeof(double))
        memcpy(drift + rows.n_channels, rows.stats, rows.n_channels * sizeof(double))
        plan.needed = plan.kept != NULL
        if plan.needed:
            self.partition.root_state = CURRENT
        return 0

    cdef int plan_pair(self, int left, const bint *wanted, bint keep) except -1:
        cdef const Rows *rows = &self.partition.rows
        cdef int small = self.in_order(left), large = self.in_order(left + 1), node, channel
        cdef int parent = rows.nodes[left].parent
        cdef bint worth = False
        cdef const double *sizes
        cdef Py_ssize_t n_rows
        cdef double lost
        cdef Plan *plan
        if rows.nodes[large].n_rows <= self.most_unplanned:
            for node in (small, large):
                self.plan_of(node).method, self.plan_of(node).needed = BUILD, False
            return 0
        for node in (small, large):
            list_planes(self, node)
            plan = self.plan_of(node)
            plan.method = SKIP if not wanted[node - left] else READY if plan.kept else BUILD
            if plan.method == BUILD:
                # Whether a pass over its rows costs more than a few over its cells.
                worth = (
                    rows.nodes[node].n_rows * (rows.width + self.counts_rows)
                    * self.partition.data.n_blocks * 3
                    >= self.size // self.n_planes * plan.n_planes
                )
                plan.kept = self.take() if keep and worth else NULL
            if plan.method != READY:
                sizes = rows.stats + <Py_ssize_t>node * rows.n_channels
                memcpy(self.units_of(node), sizes, rows.n_channels * sizeof(double))
                for channel in range(2 if is_owed(rows) else 0):
                    self.units_of(node)[channel] /= rows.owed[channel]
                n_rows = rows.nodes[node].n_rows
                lost = self.plan_units(node, n_rows if n_rows <= MOST_IN_INTEGERS else 0)
                plan.drift = plan.drift if plan.method == SKIP and plan.kept else lost
            plan.needed = plan.kept != NULL and plan.method != SKIP
        if plan.method != BUILD or not worth or self.plan_of(parent).kept == NULL:
            return 0
        if self.plan_of(small).kept != NULL and self.plan_of(small).method != BUILD:
            return 0
        cdef double drift = (
            (self.plan_of(parent).drift + self.plan_of(small).drift + ROUNDING)
            * weight_ratio(rows, parent, large, self.criterion)
        )
        if drift <= MOST_DRIFT:
            plan.method, plan.drift, plan.needed = SUBTRACT, drift, True
            self.plan_of(small).method, self.plan_of(small).needed = BUILD, True
        return 0

    cdef int plan(self, int first, int last, const bint *wanted, bint keep) except -1:
        """Plan the root, or pairs of siblings."""
        cdef Plan *plan
        cdef int node
        reserve(&self.plan_buffer, last * sizeof(Plan))
        if self.trees != self.partition.trees:
            self.trees = self.partition.trees
            for node in range(1, self.n_planned):
                plan = self.plan_of(node)
                if plan.kept != NULL:
                    (<double **>append(&self.unused, sizeof(double *)))[0] = plan.kept
                    plan.kept = NULL
            self.n_planned = 0
        self.n_planned, self.first = max(self.n_planned, last), first
        reserve(&self.plane_lists, sizeof(int) * (last - first) * (self.n_planes + 1))
        reserve(&self.units, sizeof(double) * (last - first) * self.n_planes)
        if first == 0:
            list_planes(self, 0)
        if first == 0 and not wanted[0]:
            self.plan_of(0).method, self.plan_of(0).needed = SKIP, False
        elif first == 0:
            self.plan_root(keep)
        else:
            for node in range(first, last, 2):
                self.plan_pair(node, wanted + node - first, keep)
        return 0

    cdef double rows_to_add(self, int node) noexcept nogil:
        cdef const Rows *rows = &self.partition.rows
        cdef Method method = self.plan_of(node).method
        cdef double count = rows.nodes[node].n_rows if method == BUILD else 0
        cdef int stripe
        for stripe in range(rows.n_stripes if method == UPDATE else 0):
            count += self.reweighter.n_changed[stripe]
        return count

    cdef int in_order(self, int node) noexcept nogil:
        """Swap siblings where needed, so that the one with fewer rows comes first."""
        cdef const Rows *rows = &self.partition.rows
        cdef int left = (node - 1) | 1
        if node == 0 or rows.nodes[left].n_rows <= rows.nodes[left + 1].n_rows:
            return node
        return 2 * left + 1 - node

    cdef double *place(self, int node, int block, Buffer *scratch) noexcept nogil:
        cdef double *kept = self.plan_of(node).kept
        if kept != NULL:
            return kept + (<Py_ssize_t *>self.block_start.data)[block]
        return <double *>scratch.data + (node & 1) * self.most_cells * self.n_planes

    cdef int begin(self, Addition *a, int node, int block, Buffer *scratch) except -1 nogil:
        cdef const Rows *rows = &self.partition.rows
        reserve(scratch, self.most_cells * (2 * self.n_planes + rows.width + 1) * 8 + 64)
        a.data, a.rows, a.block = &self.partition.data, rows, block
        a.planes = self.place(node, block, scratch)
        a.pending = aligned(<double *>scratch.data + 2 * self.most_cells * self.n_planes)
        a.channels, a.n_pending = NULL, 0
        a.units = self.units_of(node) if self.plan_of(node).in_integers else NULL
        return 0

    cdef double *fill(self, int node, int block, Buffer *scratch) except NULL nogil:
        """One block of a planned node's histogram. Call it on siblings in order, block by block."""
        cdef Method method = self.plan_of(node).method
        cdef Addition a
        self.begin(&a, node, block, scratch)
        if method == BUILD:
            self.build(&a, node)
        elif method == UPDATE:
            self.update(&a, 0, a.rows.n_channels)
        elif method == SUBTRACT:
            self.subtract(&a, node, scratch)
        return a.planes

    cdef void build(self, Addition *a, int node) noexcept nogil:
        cdef const Rows *rows = a.rows
        cdef Py_ssize_t cells = a.data.block_bins[a.block] * LANES, rest = rows.nodes[node].n_rows
        cdef int plane, stripe
        for plane in planes_of(self, node)[:self.plan_of(node).n_planes]:
            memset(a.planes + plane * cells, 0, cells * sizeof(double))
        a.members, a.values, a.packed = members_of(rows, node), rows.values, False
        while rest:
            a.count = first_run(rows, a.members, rest, &stripe)
            add_run(a)
            if self.counts_rows:
                count_run(a)
            a.members, rest = a.members + a.count, rest - a.count
        flush(a)
        if self.counts_rows and a.units != NULL:
            flush_counts(a)
        for plane in range(2 if is_owed(rows) else 0):
            if has_plane(self, node, plane):
                scale_plane(a.planes + plane * cells, cells, rows.owed[plane])

    cdef void add_changes(self, Addition *a, int first, int last) noexcept nogil:
        """To these planes: all of them, unless rows have one value."""
        cdef const Rows *rows = a.rows
        cdef Py_ssize_t start
        cdef int stripe
        for stripe in range(rows.n_stripes):
            start, a.count = rows.stripe_start[stripe], self.reweighter.n_changed[stripe]
            if a.count and first <= channels_of(rows, start)[0] < last:
                a.members, a.packed = self.reweighter.changed_rows + start, True
                a.values = self.reweighter.changes + start * rows.width
                add_run(a)
        flush(a)

    cdef double *of_changes(self, int block, Buffer *scratch) except NULL nogil:
        """One block of a histogram of the recorded changes. It leaves the root's alone."""
        cdef Addition a
        self.begin(&a, 0, block, scratch)
        a.planes, a.units = <double *>scratch.data + self.most_cells * self.n_planes, NULL
        memset(a.planes, 0, self.n_planes * a.data.block_bins[block] * LANES * sizeof(double))
        self.add_changes(&a, 0, a.rows.n_channels)
        return a.planes

    cdef void update(self, Addition *a, int first, int last) noexcept nogil:
        cdef Py_ssize_t cells = a.data.block_bins[a.block] * LANES
        cdef int plane
        for plane in range(first, last):
            if has_plane(self, 0, plane):
                scale_plane(a.planes + plane * cells, cells, self.reweighter.scale[plane])
        self.add_changes(a, first, last)

    cdef void subtract(self, Addition *a, int node, Buffer *scratch) noexcept nogil:
        cdef Py_ssize_t cells = a.data.block_bins[a.block] * LANES, i
        cdef int sibling = ((node - 1) ^ 1) + 1, plane
        cdef const double *parent = self.place(a.rows.nodes[node].parent, a.block, scratch)
        cdef const double *other = self.place(sibling, a.block, scratch)
        cdef double *out = a.planes
        for plane in planes_of(self, node)[:self.plan_of(node).n_planes]:
            if has_plane(self, sibling, plane):
                for i in range(plane * cells, (plane + 1) * cells):
                    out[i] = parent[i] - other[i]
            else:
                memcpy(out + plane * cells, parent + plane * cells, cells * sizeof(double))

    cdef int share_update(self, Worker *workers) except -1:
        """Have threads update the root plane by plane, as its blocks alone are few."""
        cdef Crew crew = self.partition.crew
        cdef Plan *plan = self.plan_of(0)
        cdef double work = 5 * self.partition.data.n_blocks * self.rows_to_add(0)
        if plan.method == UPDATE and self.partition.rows.width == 1 and crew.parts_for(work) > 1:
            self.workers = workers
            crew.run(<Task>Histograms.update_part, <void *>self, work)
            plan.method = READY
        return 0

    cdef int update_part(self, int part) except -1 nogil:
        cdef const Rows *rows = &self.partition.rows
        cdef int n_blocks = self.partition.data.n_blocks, parts = self.partition.crew.parts
        cdef int plane, block, stripe = 0
        cdef double fixed = self.most_cells / 8.0, start = 0, work
        cdef double whole = n_blocks * (self.rows_to_add(0) + fixed * rows.n_channels)
        cdef Addition a
        for plane in range(rows.n_channels):
            work = fixed
            while stripe < rows.n_stripes and rows.group[rows.stripe_start[stripe]] == plane:
                work, stripe = work + self.reweighter.n_changed[stripe], stripe + 1
            for block in range(n_blocks):
                if is_mine(start, work, whole, part, parts):
                    self.begin(&a, 0, block, &self.workers[part].histograms)
                    self.update(&a, plane, plane + 1)
                start += work
        return 0

    def add_to(self, int first, int last, bint keep, out):
        """Add the whole histograms of the root, or of pairs of siblings, to the rows of ``out``."""
        cdef const Data *data = &self.partition.data
        cdef Buffer scratch = Buffer(NULL, 0, 0)
        cdef const double *planes
        cdef Py_ssize_t cells, start, i
        cdef int block, turn, node, plane
        cdef double *sums = <double *>bytes_of(out, 8 * self.size * (last - first), True)
        cdef bint *wanted = <bint *>calloc(last - first, sizeof(bint))
        if wanted == NULL:
            raise MemoryError()
        try:
            for node in range(last - first):
                wanted[node] = True
            self.partition.bind()
            self.plan(first, last, wanted, keep)
            with nogil:
                for block in range(data.n_blocks):
                    cells = data.block_bins[block] * LANES
                    for turn in range(first, last):
                        node = self.in_order(turn)
                        planes = self.fill(node, block, &scratch)
                        start = (<Py_ssize_t *>self.block_start.data)[block]
                        start += (node - first) * self.size
                        for plane in planes_of(self, node)[:self.plan_of(node).n_planes]:
                            for i in range(plane * cells, (plane + 1) * cells):
                                sums[start + i] += planes[i]
            self.release(first, last)
        finally:
            free(wanted)
            free(scratch.data)
