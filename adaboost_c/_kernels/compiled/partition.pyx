"""Which rows are in which node, and the nodes' statistics."""

from libc.math cimport NAN
from libc.stdint cimport int32_t, uint8_t, uint16_t, uint32_t
from libc.stdlib cimport free
from libc.string cimport memset

from .binning cimport address_of, view_columns
from .sides cimport LEFT, RIGHT, divide_run, fill_sides, nearest_value
from .state cimport (
    BYTE_CODES,
    Node,
    Rows,
    channels_of,
    has_wide_codes,
    reserve,
    span_of,
)
from .vectors cimport add_two

cdef enum:
    BATCH = 64  # nodes divided between two merges of their sums

cdef double WORTH_THREADS = 4e5  # nanoseconds


cdef inline double sum_at(
    const double *values, Py_ssize_t width, const int32_t *members, Py_ssize_t count
) noexcept nogil:
    cdef double a = 0, b = 0, c = 0, d = 0
    cdef Py_ssize_t i = 0
    while i + 4 <= count:
        a += values[members[i] * width]
        b += values[members[i + 1] * width]
        c += values[members[i + 2] * width]
        d += values[members[i + 3] * width]
        i += 4
    while i < count:
        a += values[members[i] * width]
        i += 1
    return (a + b) + (c + d)


cdef void sum_run(
    const Rows *rows, const double *prior, const int32_t *span, double *sums
) noexcept nogil:
    """Sum the rows' values into sums[:width], and their cover into sums[width]."""
    cdef const int32_t *members = rows.members + span[0]
    cdef Py_ssize_t count = span[1] - span[0], width = rows.width, i, j
    cdef const double *values
    if width == 1:
        sums[0] = sum_at(rows.values, 1, members, count)
    elif width == 2:
        sums[0] = sum_at(rows.values, 2, members, count)
        sums[1] = sum_at(rows.values + 1, 2, members, count)
    else:
        memset(sums, 0, width * sizeof(double))
        for i in range(count):
            values = rows.values + members[i] * width
            for j in range(width // 2):
                add_two(sums + 2 * j, values + 2 * j)
            if width % 2:
                sums[width - 1] += values[width - 1]
    sums[width] = <double>count if prior == NULL else sum_at(prior, 1, members, count)


cdef inline bint subtract(
    const double *whole, const double *part, Py_ssize_t size, double *rest
) noexcept nogil:
    """Return whether the rest is large enough to have kept its digits."""
    cdef bint is_precise = True
    cdef Py_ssize_t j
    for j in range(size):
        rest[j] = whole[j] - part[j]
        is_precise &= rest[j] >= part[j]
    return is_precise


cdef inline void clear_node(Rows *rows, Py_ssize_t node) noexcept nogil:
    rows.nodes[node].n_rows = 0
    rows.nodes[node].cover = 0
    memset(rows.stats + node * rows.n_channels, 0, rows.n_channels * sizeof(double))


cdef inline void add_stripe(
    Rows *rows, Py_ssize_t node, int stripe, const double *sums
) noexcept nogil:
    cdef const int32_t *span = span_of(rows, node, stripe)
    cdef const int32_t *channels
    cdef int j
    if span[0] < span[1]:
        channels = channels_of(rows, rows.stripe_start[stripe])
        for j in range(rows.width):
            rows.stats[node * rows.n_channels + channels[j]] += sums[j]
        rows.nodes[node].cover += sums[rows.width]
        rows.nodes[node].n_rows += span[1] - span[0]


cdef inline void make_leaf(Node *node, int parent) noexcept nogil:
    memset(node, 0, sizeof(Node))
    node.feature = -1
    node.parent = parent


cdef class Partition:
    def __init__(self, columns, layout, table, team):
        self.columns, self.layout, self.table, self.team = columns, layout, table, team
        view_columns(columns, &self.data)
        cdef Rows *rows = &self.rows
        cdef int stripe
        rows.width = layout.channel_of.shape[1]
        rows.n_channels = layout.n_channels
        rows.n_stripes = len(layout.stripe_start) - 1
        rows.channel_of = <const int32_t *>address_of(layout.channel_of)
        rows.group = <const uint16_t *>address_of(layout.group)
        rows.stripe_start = <const int32_t *>address_of(layout.stripe_start)
        rows.members = <int32_t *>reserve(&self.members, self.data.n_rows * sizeof(int32_t))
        rows.n_words = table.bits.shape[1]
        rows.second_group = self.data.n_rows if layout.channel_of.shape == (2, 1) else -1
        for stripe in range(rows.n_stripes):
            self.longest_stripe = max(
                self.longest_stripe, rows.stripe_start[stripe + 1] - rows.stripe_start[stripe]
            )
            if rows.group[rows.stripe_start[stripe]]:
                rows.second_group = min(rows.second_group, rows.stripe_start[stripe])
        if layout.prior is not None:
            self.prior = <const double *>address_of(layout.prior)
        self.stripe_sums = <double *>reserve(
            &self.sums, rows.n_stripes * (rows.width + 1) * sizeof(double)
        )
        self.bind()

    def __dealloc__(self):
        free(self.members.data)
        free(self.spans.data)
        free(self.sums.data)
        free(self.child_sums.data)
        free(self.neighbours.data)
        free(self.spare.data)

    cdef int bind(self) except -1:
        """Follow the table's arrays, which move when it grows."""
        nodes = self.table.nodes
        if nodes is not self.bound_nodes:
            self.rows.spans = <int32_t *>reserve(
                &self.spans, len(nodes) * self.rows.n_stripes * 2 * sizeof(int32_t)
            )
            self.rows.nodes = <Node *>address_of(nodes)
            self.rows.stats = <double *>address_of(self.table.stats)
            self.rows.bits = <uint32_t *>address_of(self.table.bits)
            self.bound_nodes = nodes
        return 0

    cdef bint share(self, double nanoseconds) except -1:
        """Set self.parts for work that takes this long. Return whether it is worth threads."""
        self.parts = 1 if nanoseconds < WORTH_THREADS else self.team.size
        return self.parts > 1

    cdef int32_t *spare_of(self, int part) noexcept nogil:
        return <int32_t *>self.spare.data + <Py_ssize_t>part * self.longest_stripe

    def plant(self, values=None, chosen=None):
        """Start a tree of one node, with all rows or the chosen ones.

        Pass ``values`` unless they are as the last tree or its reweighting left them.
        """
        cdef Rows *rows = &self.rows
        cdef int stripe
        self.bind()
        self.is_whole = chosen is None
        self.chosen = NULL
        if chosen is not None:
            self.chosen = <const uint8_t *>address_of(chosen)
        if values is not None:
            rows.values = <double *>address_of(values)
            self.bound_values = values
            self.root_state = STALE
            self.n_given += 1
            rows.wear += 1
            self.is_summed = False
        self.trees += 1
        self.table.count = 1
        if self.share(self.data.n_rows * (0.5 if self.is_summed else 1.0 + rows.width)):
            self.team.run(self.plant_part)
        else:
            self.plant_part(0)
        self.is_summed = True
        make_leaf(rows.nodes, -1)
        clear_node(rows, 0)
        for stripe in range(rows.n_stripes):
            add_stripe(rows, 0, stripe, self.stripe_sums + stripe * (rows.width + 1))

    cpdef plant_part(self, int stripe):
        cdef const Rows *rows = &self.rows
        cdef const uint8_t *chosen = self.chosen
        cdef int32_t *members = rows.members
        cdef int32_t *span
        cdef int32_t row, end, stop
        with nogil:
            while stripe < rows.n_stripes:
                span = span_of(rows, 0, stripe)
                end = span[0] = rows.stripe_start[stripe]
                stop = rows.stripe_start[stripe + 1]
                if chosen == NULL:
                    for row in range(end, stop):
                        members[row] = row
                    end = stop
                else:
                    for row in range(span[0], stop):
                        members[end] = row
                        end += chosen[row]
                span[1] = end
                if not self.is_summed:
                    sum_run(rows, self.prior, span, self.stripe_sums + stripe * (rows.width + 1))
                stripe += self.parts

    def branch(self, int first, int last):
        """Give two empty children to each of these nodes that has a split. Return the new size."""
        cdef int count = self.table.count, node
        if count + 2 * (last - first) > len(self.bound_nodes):
            self.table.reserve(count + 2 * (last - first))
        self.bind()
        for node in range(first, last):
            if self.rows.nodes[node].feature >= 0:
                self.rows.nodes[node].left = count
                make_leaf(self.rows.nodes + count, node)
                make_leaf(self.rows.nodes + count + 1, node)
                count += 2
        self.table.count = count
        return count

    def split(self, int first, int last, bint measure):
        """Send these nodes' rows to their children. If ``measure``, set lower and upper too."""
        cdef int node, size = self.team.size
        cdef double work
        self.bind()
        self.measure = measure and self.data.exact
        reserve(&self.spare, <size_t>size * self.longest_stripe * sizeof(int32_t))
        reserve(&self.neighbours, size * BATCH * 2 * sizeof(double))
        reserve(
            &self.child_sums,
            sizeof(double) * min(last - first, <int>BATCH) * 2
            * self.rows.n_stripes * (self.rows.width + 1),
        )
        while first < last:
            self.first, self.last = first, min(last, first + BATCH)
            work = 0
            for node in range(self.first, self.last):
                work += self.rows.nodes[node].n_rows if self.rows.nodes[node].left else 0
            if self.share(work * (2 + self.rows.width)):
                self.team.run(self.divide_part)
            else:
                self.divide_part(0)
            for node in range(self.first, self.last):
                if self.rows.nodes[node].left:
                    self.finish(node)
            first = self.last

    cpdef divide_part(self, int part):
        cdef int node
        with nogil:
            for node in range(self.first, self.last):
                if self.rows.nodes[node].left:
                    self.divide(node, part)

    cdef void divide(self, int index, int part) noexcept nogil:
        cdef Rows *rows = &self.rows
        cdef const Node *node = rows.nodes + index
        cdef const uint32_t *bits = rows.bits + <Py_ssize_t>index * rows.n_words
        cdef double *neighbours = (
            <double *>self.neighbours.data + (part * BATCH + index - self.first) * 2
        )
        cdef Py_ssize_t size = rows.width + 1
        cdef double *sums = (
            <double *>self.child_sums.data + (index - self.first) * 2 * rows.n_stripes * size
        )
        cdef uint16_t sides[BYTE_CODES]
        cdef bint coded = self.data.indptr == NULL and not has_wide_codes(&self.data, node.feature)
        cdef const int32_t *span
        cdef int32_t *left
        cdef int32_t *right
        cdef double *own
        cdef double *other
        cdef int stripe = part, small
        neighbours[0] = neighbours[1] = NAN
        if coded:
            fill_sides(&self.data, node, bits, self.measure, sides)
        while stripe < rows.n_stripes:
            span = span_of(rows, index, stripe)
            left, right = span_of(rows, node.left, stripe), span_of(rows, node.left + 1, stripe)
            left[0] = left[1] = right[0] = span[0]
            right[1] = span[1]
            if span[0] < span[1]:
                left[1] = right[0] = span[0] + <int32_t>divide_run(
                    &self.data,
                    node,
                    bits,
                    &sides[0] if coded else NULL,
                    rows.members + span[0],
                    span[1] - span[0],
                    self.spare_of(part),
                    neighbours,
                )
                small = left[1] - left[0] > right[1] - right[0]
                own = sums + (2 * stripe + small) * size
                other = sums + (2 * stripe + 1 - small) * size
                sum_run(rows, self.prior, right if small else left, own)
                if index or not subtract(self.stripe_sums + stripe * size, own, size, other):
                    sum_run(rows, self.prior, left if small else right, other)
            stripe += self.parts

    cdef void finish(self, int index) noexcept nogil:
        cdef Rows *rows = &self.rows
        cdef Node *node = rows.nodes + index
        cdef Py_ssize_t size = rows.width + 1
        cdef const double *sums = (
            <double *>self.child_sums.data + (index - self.first) * 2 * rows.n_stripes * size
        )
        cdef const double *found
        cdef int side, stripe, part
        for side in range(2):
            clear_node(rows, node.left + side)
            for stripe in range(rows.n_stripes):
                add_stripe(rows, node.left + side, stripe, sums + (2 * stripe + side) * size)
        if not self.measure or self.data.n_categories[node.feature]:
            return
        node.lower = node.upper = NAN
        for part in range(self.parts):
            found = <double *>self.neighbours.data + (part * BATCH + index - self.first) * 2
            if found[0] == found[0] and not node.lower > found[0]:
                node.lower = found[0]
            if found[1] == found[1] and not node.upper < found[1]:
                node.upper = found[1]
        if self.data.indptr == NULL:
            if node.lower != node.lower:
                node.lower = nearest_value(&self.data, rows, node, LEFT)
            if node.upper != node.upper:
                node.upper = nearest_value(&self.data, rows, node, RIGHT)

    def find_leaves(self, leaves):
        """Write each row's leaf, counting leaves in node order."""
        cdef int32_t *out = <int32_t *>address_of(leaves)
        cdef int count = self.table.count, node, stripe, leaf = 0
        cdef const int32_t *span
        cdef Py_ssize_t i
        with nogil:
            for node in range(count):
                if self.rows.nodes[node].left == 0:
                    for stripe in range(self.rows.n_stripes):
                        span = span_of(&self.rows, node, stripe)
                        for i in range(span[0], span[1]):
                            out[self.rows.members[i]] = leaf
                    leaf += 1
