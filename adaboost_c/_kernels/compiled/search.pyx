"""The best split of each node: sweep the histograms, refine the open bins, pick the winner."""

cimport cython
from cpython.exc cimport PyErr_CheckSignals
from libc.math cimport NAN
from libc.stdint cimport int32_t, int64_t, uint8_t, uint32_t, uint64_t
from libc.stdlib cimport free
from libc.string cimport memcpy, memmove, memset

from .binning cimport address_of
from .contest cimport MOST_TARGETS, Contender, Worker, free_worker, precedes
from .crew cimport Crew, Task, is_mine
from .gain cimport Target, aim, weight_of
from .histogram cimport Histograms
from .partition cimport Partition
from .refine cimport Order, order_by_bin, refine_bins, wants_order
from .sorting cimport Entry, sort_entries
from .sparse cimport SortedColumn, scan_sparse, sort_column
from .state cimport (
    GINI,
    LANES,
    Buffer,
    Data,
    Marks,
    Node,
    Rows,
    append,
    count_below,
    extent_of,
    members_of,
    reserve,
)
from .sweep cimport OpenBin, is_still_open, open_bin_size, sweep_block
from .window cimport MOST_IN_WINDOW, Window, fill_window

import numpy as np

cdef enum:
    NUMERIC = 1
    HAS_INSIDE = 2  # a bin of several values

cdef struct Group:
    # The open bins of one target and feature.
    Py_ssize_t start, count


@cython.final
cdef class Search:
    cdef Partition partition
    cdef Histograms histograms
    cdef Crew crew
    cdef const Data *data
    cdef const Rows *rows
    cdef Worker *workers
    cdef int n_workers, first, last
    cdef Target targets[MOST_TARGETS]
    cdef bint wanted[MOST_TARGETS]
    cdef bint marked[MOST_TARGETS]
    cdef double work_before[MOST_TARGETS + 1]  # nanoseconds a block, for the targets before each
    cdef Target rule
    cdef double min_share
    cdef const uint8_t *allowed
    cdef const double *given
    cdef Marks target_of
    cdef object order_bins
    cdef uint32_t *order_starts
    cdef Buffer worker_buffer, planes, block_kinds, marks, bins, groups, requests, bends
    cdef Buffer sorted_columns, sorted_rows

    def __init__(self, Partition partition, Histograms histograms, rule):
        cdef const Data *data = &partition.data
        cdef uint8_t *kinds = <uint8_t *>reserve(&self.block_kinds, data.n_blocks)
        cdef const double *extent
        cdef int part, feature, code
        self.partition, self.histograms, self.crew = partition, histograms, partition.crew
        self.data, self.rows = data, &partition.rows
        self.rule.criterion, self.rule.limit = rule.criterion, rule.limit
        self.rule.min_rows, self.min_share = rule.min_rows, rule.least_share
        self.workers = <Worker *>reserve(
            &self.worker_buffer, self.crew.size * sizeof(Worker)
        )
        self.n_workers = self.crew.size
        for part in range(self.n_workers):
            self.workers[part].data, self.workers[part].rows = data, self.rows
            self.workers[part].targets = self.targets
        if data.indptr != NULL:
            self.sort_columns()
            return
        if data.exact:
            self.order_bins = np.zeros((data.n_features, 2 * data.n_codes + 1), np.uint32)
            self.order_starts = <uint32_t *>address_of(self.order_bins)
        for feature in range(data.n_features):
            if data.n_categories[feature] == 0:
                kinds[data.feature_lane[feature] // LANES] |= NUMERIC
                for code in range(1, data.n_codes if data.exact else 0):
                    extent = extent_of(data, feature, code)
                    if extent[0] < extent[1]:
                        kinds[data.feature_lane[feature] // LANES] |= HAS_INSIDE
                        break

    def __dealloc__(self):
        cdef size_t i
        for i in range(<size_t>self.n_workers):
            free_worker(self.workers + i)
        free(self.worker_buffer.data)
        free(self.planes.data)
        free(self.block_kinds.data)
        free(self.marks.data)
        free(self.bins.data)
        free(self.groups.data)
        free(self.requests.data)
        free(self.bends.data)
        free(self.sorted_columns.data)
        free(self.sorted_rows.data)

    cdef int sort_columns(self) except -1:
        cdef const Data *data = self.data
        cdef Py_ssize_t n_source = self.partition.columns.matrix.shape[0], row
        cdef int32_t *row_of = <int32_t *>reserve(&self.marks, n_source * sizeof(int32_t))
        cdef SortedColumn *columns = <SortedColumn *>reserve(
            &self.sorted_columns, data.n_features * sizeof(SortedColumn)
        )
        cdef uint32_t *rows = <uint32_t *>reserve(
            &self.sorted_rows, data.indptr[data.n_features] * sizeof(uint32_t)
        )
        cdef int feature
        memset(row_of, 0xFF, n_source * sizeof(int32_t))
        for row in range(data.n_rows):
            row_of[data.source[row]] = <int32_t>row
        for feature in range(data.n_features):
            columns[feature].rows = rows + data.indptr[feature]
            with nogil:
                sort_column(self.workers, feature, row_of, columns + feature)
            PyErr_CheckSignals()
        memset(row_of, 0, n_source * sizeof(int32_t))
        return 0

    def search(
        self, int first, int last, bint deeper, bint flat, uint64_t salt, allowed=None, given=None
    ):
        """Write the best split of the root, or of pairs of siblings, unless they have one.

        ``deeper`` says that their children will be searched, and ``flat`` that a split of no gain
        will do. ``allowed`` masks each node's features, and ``given`` has its histogram, if the
        rows are elsewhere. Return the number of impure nodes left without a split.
        """
        cdef const Data *data = self.data
        cdef int unsplit = 0, n_wanted
        self.partition.bind()
        self.last = first
        while self.last < last:
            self.first, self.last = self.last, min(last, self.last + MOST_TARGETS)
            self.allowed, self.given = NULL, NULL
            if allowed is not None:
                self.allowed = <const uint8_t *>address_of(allowed[self.first - first:])
            if given is not None:
                self.given = <const double *>address_of(given[self.first - first:])
            n_wanted = self.aim_all(flat)
            if n_wanted == 0:
                continue
            if data.indptr != NULL:
                memcpy(self.marked, self.wanted, sizeof(self.wanted))
                self.mark_rows()
                work = 5.0 * data.indptr[data.n_features]
                self.crew.run(<Task>Search.scan_sparse_part, self, work)
            else:
                if given is None:
                    self.histograms.plan(self.first, self.last, self.wanted, deeper)
                self.crew.run(<Task>Search.sweep_part, self, self.weigh_targets() * data.n_blocks)
                if given is None:
                    self.histograms.release(self.first, self.last)
                self.refine()
            unsplit += n_wanted - self.choose(salt)
            PyErr_CheckSignals()
        return unsplit

    cdef int aim_all(self, bint flat) except -1:
        cdef int count = self.last - self.first, n_wanted = 0, i, part
        cdef Py_ssize_t size = self.rows.n_channels + 1
        cdef double *totals = <double *>reserve(&self.planes, 2 * count * size * sizeof(double))
        cdef const Node *node
        cdef Target *t
        self.rule.n_channels = self.rows.n_channels
        self.rule.min_weight = self.min_share * weight_of(&self.rule, self.rows.stats, 1)
        for i in range(count):
            t, node = self.targets + i, self.rows.nodes + self.first + i
            t[0] = self.rule
            t.node, t.total = self.first + i, totals + 2 * i * size
            t.channel = <int32_t *>(t.total + size)
            t.plane = t.channel + size
            self.wanted[i] = node.feature < 0 and aim(
                t, self.rows.stats + t.node * (size - 1), <int>size - 1, <double>node.n_rows, flat
            )
            n_wanted += self.wanted[i]
            for part in range(self.n_workers):
                self.workers[part].best[i] = t.least_gain
        cdef double *straight_until = NULL
        if self.first == 0 and self.wanted[0] and self.partition.is_whole:
            if self.rows.second_group >= 0 and self.rule.criterion == GINI:
                size = <Py_ssize_t>self.data.n_features * self.data.n_codes
                straight_until = <double *>reserve(&self.bends, size * sizeof(double))
        for part in range(self.n_workers):
            self.workers[part].straight_until = straight_until
            self.workers[part].contenders.size = 0
            self.workers[part].bits.size = self.workers[part].bins.size = 0
        return n_wanted

    cdef int mark_rows(self) except -1:
        """Bring target_of up to date for the marked targets."""
        cdef Py_ssize_t size = self.data.n_rows * sizeof(uint32_t)
        cdef double work = 0
        cdef int target
        if self.first == 0 and self.partition.is_whole:
            self.target_of.of_row = NULL
            return 0
        self.target_of.of_row = <uint32_t *>reserve(&self.marks, size)
        self.target_of.first += MOST_TARGETS
        if self.target_of.first == 0:  # the marks have come round
            memset(self.marks.data, 0, size)
            self.target_of.first = MOST_TARGETS
        for target in range(self.last - self.first):
            work += self.marked[target] * self.rows.nodes[self.first + target].n_rows
        return self.crew.run(<Task>Search.mark_part, self, work)

    cdef int mark_part(self, int part) except -1 nogil:
        """Parts take ranges of rows, as the targets' rows share their cache lines."""
        cdef int32_t low = <int32_t>(<int64_t>self.data.n_rows * part // self.crew.parts)
        cdef int32_t high = <int32_t>(<int64_t>self.data.n_rows * (part + 1) // self.crew.parts)
        cdef uint32_t *marks = self.target_of.of_row
        cdef const int32_t *members
        cdef Py_ssize_t count, i
        cdef uint32_t mark
        cdef int target
        for target in range(self.last - self.first):
            if self.marked[target]:
                members = members_of(self.rows, self.first + target)
                count = self.rows.nodes[self.first + target].n_rows
                mark = self.target_of.first + target
                for i in range(count_below(members, count, low), count_below(members, count, high)):
                    marks[members[i]] = mark
        return 0

    cdef int scan_sparse_part(self, int part) except -1 nogil:
        cdef const SortedColumn *columns = <SortedColumn *>self.sorted_columns.data
        cdef const int64_t *ends = self.data.indptr
        cdef int64_t total = ends[self.data.n_features]
        cdef int feature, parts = self.crew.parts
        for feature in range(self.data.n_features):
            if is_mine(ends[feature], ends[feature + 1] - ends[feature], total, part, parts):
                scan_sparse(
                    self.workers + part, feature, columns + feature, self.target_of, self.allowed
                )
        return 0

    cdef double weigh_targets(self) noexcept nogil:
        cdef double cells = self.histograms.size // self.histograms.n_planes // self.data.n_blocks
        cdef double work
        cdef int i, node
        for i in range(self.last - self.first):
            node, work = self.first + i, 0
            if self.wanted[i]:
                work = 2 * min(cells, <double>LANES * self.rows.nodes[node].n_rows)
                work *= self.targets[i].n_planes
            if self.given == NULL:
                work += 5 * self.rows.width * self.histograms.rows_to_add(node)
            self.work_before[i + 1] = self.work_before[i] + work
        return self.work_before[self.last - self.first]

    cdef int sweep_part(self, int part) except -1 nogil:
        """A part takes siblings together, as one's histogram may come from the other's."""
        cdef int count = self.last - self.first, size = min(count, 2), block, pair, node
        cdef double whole = self.work_before[count], start, work
        for block in range(self.data.n_blocks):
            for pair in range(count // size):
                start = self.work_before[pair * size]
                work = self.work_before[pair * size + size] - start
                if is_mine(
                    block * whole + start, work, self.data.n_blocks * whole, part, self.crew.parts
                ):
                    for node in range(self.first + pair * size, self.first + (pair + 1) * size):
                        self.sweep(self.workers + part, self.histograms.in_order(node), block)
        return 0

    cdef int sweep(self, Worker *w, int node, int block) except -1 nogil:
        cdef const Data *data = self.data
        cdef Py_ssize_t index = node - self.first, n_rows = self.rows.nodes[node].n_rows
        cdef const Target *t = self.targets + index
        cdef const uint8_t *allowed = NULL
        cdef const double *histogram = NULL
        cdef Window window
        cdef uint8_t kind = (<uint8_t *>self.block_kinds.data)[block]
        cdef bint wanted = self.wanted[index]
        cdef int lane, feature
        if self.allowed != NULL:
            allowed, wanted = self.allowed + index * data.n_features, False
            for lane in range(LANES):
                feature = data.lane_feature[block * LANES + lane]
                wanted |= self.wanted[index] and feature >= 0 and allowed[feature] != 0
        if self.given != NULL:
            histogram = self.given + index * self.histograms.size
            histogram += (<Py_ssize_t *>self.histograms.block_start.data)[block]
        elif self.histograms.plan_of(node).needed or wanted and (
            not kind & NUMERIC or n_rows * self.rows.width > MOST_IN_WINDOW and n_rows > 64
        ):
            histogram = self.histograms.fill(node, block, &w.histograms)
        if wanted and histogram != NULL:
            sweep_block(w, t, block, histogram, NULL, allowed, kind & HAS_INSIDE)
        elif wanted:
            fill_window(&window, data, self.rows, t, block, &w.categories)
            sweep_block(w, t, block, window.planes, &window, allowed, kind & HAS_INSIDE)
        return 0

    cdef void share_best(self) noexcept nogil:
        cdef int i, part
        for i in range(self.last - self.first):
            for part in range(1, self.n_workers):
                self.workers.best[i] = max(self.workers.best[i], self.workers[part].best[i])
            for part in range(1, self.n_workers):
                self.workers[part].best[i] = self.workers.best[i]

    cdef int close_part(self, int part) except -1 nogil:
        """Keep only the bins that are still open."""
        cdef Buffer *bins
        cdef OpenBin *found
        cdef size_t offset, kept, size
        while part < self.n_workers:
            bins, offset, kept = &self.workers[part].bins, 0, 0
            while offset < bins.size:
                found = <OpenBin *>(bins.data + offset)
                size = open_bin_size(self.targets + found.target)
                if is_still_open(self.workers + part, found):
                    memmove(bins.data + kept, found, size)
                    kept += size
                offset += size
            bins.size, part = kept, part + self.crew.parts
        return 0

    cdef Py_ssize_t gather_bins(self) except -1:
        """List the bins that are still open, by feature and target."""
        cdef Entry *entry
        cdef OpenBin *found
        cdef size_t offset
        cdef Py_ssize_t count, i
        cdef int part
        cdef double work = 0
        self.share_best()
        for part in range(self.n_workers):
            work += self.workers[part].bins.size
        self.crew.run(<Task>Search.close_part, self, work)
        self.bins.size = self.groups.size = 0
        for part in range(self.n_workers):
            offset = 0
            while offset < self.workers[part].bins.size:
                found = <OpenBin *>(self.workers[part].bins.data + offset)
                entry = <Entry *>append(&self.groups, sizeof(Entry))
                entry.key = <uint64_t>found.feature * MOST_TARGETS + found.target
                entry.row = <uint32_t>(self.bins.size // sizeof(OpenBin *))
                (<OpenBin **>append(&self.bins, sizeof(OpenBin *)))[0] = found
                offset += open_bin_size(self.targets + found.target)
        count = self.bins.size // sizeof(OpenBin *)
        entry = <Entry *>reserve(&self.groups, 2 * self.groups.size)
        sort_entries(entry, count)
        cdef OpenBin **bins = <OpenBin **>reserve(&self.bins, 2 * self.bins.size)
        for i in range(count):
            bins[count + i] = bins[entry[i].row]
        memcpy(bins, bins + count, count * sizeof(OpenBin *))
        return count

    cdef Order order_of(self, Py_ssize_t feature) noexcept nogil:
        cdef uint32_t *start = self.order_starts + feature * (2 * self.data.n_codes + 1)
        cdef uint32_t *rows = self.data.order + feature * self.data.n_rows
        return Order(start, start + self.data.n_codes + 1, rows)

    cdef int request_order(self, int feature) except -1:
        cdef uint32_t *total = self.order_of(feature).start + self.data.n_codes
        if total[0] == 0:
            total[0] = <uint32_t>self.data.n_rows
            (<int *>append(&self.requests, sizeof(int)))[0] = feature
        return 0

    cdef int refine(self) except -1:
        cdef Py_ssize_t count = self.gather_bins(), i = 0
        cdef OpenBin **bins = <OpenBin **>self.bins.data
        cdef const OpenBin *first
        cdef Group *group
        if count == 0:
            return 0
        self.groups.size = self.requests.size = 0
        memset(self.marked, 0, (self.last - self.first) * sizeof(bint))
        while i < count:
            group = <Group *>append(&self.groups, sizeof(Group))
            group.start, first = i, bins[i]
            while i < count and bins[i].feature == first.feature and bins[i].target == first.target:
                i += 1
            group.count = i - group.start
            if wants_order(self.workers, self.first + first.target, group.count):
                self.marked[first.target] = True
                self.request_order(first.feature)
        if self.requests.size:
            self.list_orders()
        self.mark_rows()
        work = count * (100 + 3.0 * self.data.n_rows / self.data.n_codes)
        return self.crew.run(<Task>Search.refine_part, self, work)

    cdef int list_orders(self) except -1:
        cdef const uint8_t *kinds = <uint8_t *>self.block_kinds.data
        cdef int feature
        # Threads that would be idle list other features, which later rounds are likely to want.
        for feature in range(self.data.n_features):
            if self.requests.size // sizeof(int) % self.crew.size:
                if kinds[self.data.feature_lane[feature] // LANES] & HAS_INSIDE:
                    self.request_order(feature)
        work = 3.0 * self.data.n_rows * self.requests.size / sizeof(int)
        return self.crew.run(<Task>Search.order_part, self, work)

    cdef int order_part(self, int part) except -1 nogil:
        cdef const int *features = <int *>self.requests.data
        cdef Worker *w = self.workers + part
        while <size_t>part < self.requests.size // sizeof(int):
            order_by_bin(w, features[part], self.order_of(features[part]))
            part += self.crew.parts
        return 0

    cdef int refine_part(self, int part) except -1 nogil:
        cdef const Group *group
        cdef OpenBin **bins
        cdef size_t i
        for i in range(self.groups.size // sizeof(Group)):
            group = <Group *>self.groups.data + i
            bins = <OpenBin **>self.bins.data + group.start
            refine_bins(
                self.workers + part, bins, group.count, self.order_of(bins[0].feature),
                self.target_of, part, self.crew.parts,
            )
        return 0

    cdef int choose(self, uint64_t salt) noexcept nogil:
        """Of the splits within the tolerance of the best, take the first. Return how many."""
        cdef const Contender *winners[MOST_TARGETS]
        cdef const char *bits[MOST_TARGETS]
        cdef const Contender *c
        cdef const Target *t
        cdef Node *node
        cdef uint32_t *node_bits
        cdef int count = self.last - self.first, n_split = 0, part, target, n_words
        cdef double best
        cdef size_t i
        self.share_best()
        memset(winners, 0, count * sizeof(Contender *))
        for part in range(self.n_workers):
            for i in range(self.workers[part].contenders.size // sizeof(Contender)):
                c = <Contender *>self.workers[part].contenders.data + i
                t, best = self.targets + c.target, self.workers.best[c.target]
                if best > t.least_gain and c.gain >= best - t.tolerance:
                    if winners[c.target] == NULL or precedes(c, winners[c.target], salt):
                        winners[c.target], bits[c.target] = c, self.workers[part].bits.data
        for target in range(count):
            c, node = winners[target], self.rows.nodes + self.first + target
            if c == NULL:
                continue
            n_split += 1
            node.feature, node.missing_left = c.feature, c.missing_left
            node.gain = c.gain if c.gain > self.targets[target].tolerance else 0
            node.threshold, node.lower, node.upper = c.position, c.position, NAN
            node_bits = self.rows.bits + <Py_ssize_t>(self.first + target) * self.rows.n_words
            memset(node_bits, 0, self.rows.n_words * sizeof(uint32_t))
            n_words = (self.data.n_categories[c.feature] + 31) // 32
            if n_words:
                node.threshold = node.lower = node.upper = 0
                memcpy(node_bits, bits[target] + c.bits, n_words * sizeof(uint32_t))
        return n_split
