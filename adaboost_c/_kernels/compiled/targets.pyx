"""The nodes that are searched at once, each thread's findings for them, and the winners."""

cimport cython
from libc.math cimport NAN
from libc.stdint cimport UINT8_MAX, int32_t, int64_t, uint8_t, uint32_t, uint64_t
from libc.stdlib cimport free
from libc.string cimport memcpy, memset

from .contest cimport MOST_TARGETS, Contender, Worker, free_worker, lay_out, precedes, score
from .crew cimport Task
from .gain cimport Slopes, Sweep, Target, aim, weight_of
from .partition cimport Partition
from .slopes cimport measure_slopes, wants_slopes
from .state cimport SQUARES, Marks, Node, count_below, members_of, reserve


@cython.final
cdef class Targets:
    def __init__(self, Partition partition, rule):
        cdef int part
        self.partition, self.crew = partition, partition.crew
        self.data, self.rows = &partition.data, &partition.rows
        self.rule.criterion, self.rule.limit = rule.criterion, rule.limit
        self.rule.min_rows, self.min_share = rule.min_rows, rule.least_share
        self.workers = <Worker *>reserve(&self.worker_buffer, self.crew.size * sizeof(Worker))
        self.n_workers = self.crew.size
        for part in range(self.n_workers):
            self.workers[part].data, self.workers[part].rows = self.data, self.rows
            self.workers[part].targets = self.targets
            reserve(&self.workers[part].by_value, self.rows.width * sizeof(double))

    def __dealloc__(self):
        cdef int part
        for part in range(self.n_workers):
            free_worker(self.workers + part)
        free(self.worker_buffer.data)
        free(self.planes.data)
        free(self.slopes.data)
        free(self.marks.data)

    cdef int aim_all(self, bint flat) except -1:
        cdef int count = self.last - self.first, n_wanted = 0, i, part
        cdef Py_ssize_t size = self.rows.n_channels + 1
        cdef double *totals = <double *>reserve(&self.planes, 2 * count * size * sizeof(double))
        cdef const Node *node
        cdef Target *t
        self.has_marked_wanted = False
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
        for part in range(self.n_workers):
            self.workers[part].contenders.size = 0
            self.workers[part].bits.size = self.workers[part].bins.size = 0
        if self.rule.criterion == SQUARES and self.data.exact:
            self.find_slopes()
        return n_wanted

    cdef int find_slopes(self) except -1:
        cdef Py_ssize_t count = self.last - self.first, size = self.rows.n_channels // 3, i
        cdef Slopes *slopes = <Slopes *>reserve(&self.slopes, count * size * sizeof(Slopes))
        cdef double work = 0
        for i in range(count):
            if self.wanted[i] and wants_slopes(self.targets + i):
                self.targets[i].slopes = slopes + i * size
                work += size * self.rows.nodes[self.first + i].n_rows
        return self.crew.run(<Task>Targets.slope_part, <void *>self, work)

    cdef int slope_part(self, int part) except -1 nogil:
        cdef int i
        for i in range(self.last - self.first):
            if i % self.crew.parts == part and self.targets[i].slopes != NULL:
                measure_slopes(self.rows, self.targets + i)
        return 0

    cdef int mark_wanted(self) except -1:
        if not self.has_marked_wanted:
            self.marked, self.has_marked_wanted = self.wanted, True
            self.mark_rows()
        return 0

    cdef int mark_rows(self) except -1:
        """Bring target_of up to date for the marked targets."""
        cdef Marks *marks = &self.target_of
        cdef double work = 0
        cdef int target
        if self.first == 0 and self.partition.is_whole:
            marks.of_row = NULL
            return 0
        marks.of_row = <uint8_t *>reserve(&self.marks, self.data.n_rows)
        if marks.last + (self.last - self.first) > UINT8_MAX:
            memset(marks.of_row, 0, self.data.n_rows)
            marks.last = 0
        marks.first, marks.last = marks.last + 1, marks.last + (self.last - self.first)
        for target in range(self.last - self.first):
            work += self.marked[target] * self.rows.nodes[self.first + target].n_rows
        return self.crew.run(<Task>Targets.mark_part, <void *>self, work)

    cdef int mark_part(self, int part) except -1 nogil:
        """Parts take ranges of rows, as the targets' rows share their cache lines."""
        cdef int32_t low = <int32_t>(<int64_t>self.data.n_rows * part // self.crew.parts)
        cdef int32_t high = <int32_t>(<int64_t>self.data.n_rows * (part + 1) // self.crew.parts)
        cdef uint8_t *marks = self.target_of.of_row
        cdef const int32_t *members
        cdef Py_ssize_t count, i
        cdef uint8_t mark
        cdef int target
        for target in range(self.last - self.first):
            if self.marked[target]:
                members = members_of(self.rows, self.first + target)
                count = self.rows.nodes[self.first + target].n_rows
                mark = <uint8_t>(self.target_of.first + target)
                for i in range(count_below(members, count, low), count_below(members, count, high)):
                    marks[members[i]] = mark
        return 0

    cdef void share_best(self) noexcept nogil:
        cdef int i, part
        for i in range(self.last - self.first):
            for part in range(1, self.n_workers):
                self.workers.best[i] = max(self.workers.best[i], self.workers[part].best[i])
            for part in range(1, self.n_workers):
                self.workers[part].best[i] = self.workers.best[i]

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

    cdef int restate_gain(self, int index) except -1:
        """Take a split's gain from its children's sums.

        A scan's last bits depend on the order that earlier scans left, and so on threads' timing.
        """
        cdef Node *node = self.rows.nodes + index
        cdef Py_ssize_t size = self.rows.n_channels
        cdef Target *t = self.targets
        cdef int plane
        cdef Sweep s
        aim(t, self.rows.stats + index * size, <int>size, <double>node.n_rows, False)
        lay_out(&s, &self.workers.fine, t, 1, 1)
        for plane in range(t.n_channels):
            s.left[plane * s.pitch] = self.rows.stats[node.left * size + t.channel[plane]]
        score(self.workers, &s, False)
        node.gain = s.gain[0] if s.gain[0] > t.tolerance else 0
        return 0
