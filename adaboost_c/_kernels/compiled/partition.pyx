"""Which rows are in which node, and the nodes' statistics."""

cimport cython
from libc.math cimport NAN
from libc.stdint cimport int32_t, uint8_t, uint16_t, uint32_t, uint64_t
from libc.stdlib cimport free
from libc.string cimport memset

from .arrays cimport address_of
from .binning cimport view_columns
from .crew cimport Crew, Task, is_mine
from .sides cimport LEFT, RIGHT, deal, find_sides, nearest_value
from .state cimport (
    Node,
    Rows,
    append,
    bits_of,
    channels_of,
    count_below,
    first_run,
    from_bits,
    is_owed,
    is_short,
    members_of,
    reserve,
    sum_wide,
)
from .vectors cimport add_two

import numpy as np

cdef enum:
    BATCH = 256  # nodes divided at once
    LONG_RUN = 128  # rows a stripe, from which a node's stripes' sums are kept for its children
    # In plain sums' rounding errors. The root's sums follow reweighting without a new pass.
    ROOT_ERROR = 4
    MOST_ERROR = 32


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
    const Rows *rows, const double *prior, const int32_t *members, Py_ssize_t count, double *sums
) noexcept nogil:
    """Sum the rows' values into sums[:width], and their cover into sums[width]."""
    cdef Py_ssize_t width = rows.width, i, j
    cdef double pairs[4][2]
    if width == 1:
        sums[0] = sum_at(rows.values, 1, members, count)
        sums[0] *= rows.owed[count and members[0] >= rows.second_group]
    elif width == 2:
        memset(pairs, 0, sizeof(pairs))
        for i in range(count // 4):
            for j in range(4):
                add_two(pairs[j], rows.values + 2 * <Py_ssize_t>members[4 * i + j])
        for i in range(count // 4 * 4, count):
            add_two(pairs[0], rows.values + 2 * <Py_ssize_t>members[i])
        for j in range(2):
            sums[j] = (pairs[0][j] + pairs[1][j]) + (pairs[2][j] + pairs[3][j])
    else:
        sum_wide(rows, <const uint32_t *>members, count, count, sums)
    sums[width] = <double>count if prior == NULL else sum_at(prior, 1, members, count)


cdef inline double subtract(
    const double *whole, double error, const double *part, Py_ssize_t size, double *rest
) noexcept nogil:
    """Return the rest's error. That of a plain sum is 1, and that of the whole is given."""
    cdef double worst = 1
    cdef Py_ssize_t j
    for j in range(size):
        rest[j] = whole[j] - part[j]
        worst = max(worst, (error * whole[j] + part[j]) / max(rest[j], 1e-300))
    return worst


cdef inline void clear_sums(Rows *rows, Py_ssize_t node) noexcept nogil:
    rows.nodes[node].cover = 0
    memset(rows.stats + node * rows.n_channels, 0, rows.n_channels * sizeof(double))


cdef inline void add_stripe(
    Rows *rows, Py_ssize_t node, int stripe, const double *sums
) noexcept nogil:
    cdef const int32_t *channels = channels_of(rows, rows.stripe_start[stripe])
    cdef int j
    for j in range(rows.width):
        rows.stats[node * rows.n_channels + channels[j]] += sums[j]
    rows.nodes[node].cover += sums[rows.width]


cdef inline void add_children(Rows *rows, Py_ssize_t node) noexcept nogil:
    cdef Py_ssize_t left = rows.nodes[node].left, size = rows.n_channels, j
    cdef const double *sums = rows.stats + left * size
    for j in range(size):
        rows.stats[node * size + j] = sums[j] + sums[size + j]
    rows.nodes[node].cover = rows.nodes[left].cover + rows.nodes[left + 1].cover


cdef void sum_short(const Rows *rows, const double *prior, Py_ssize_t node) noexcept nogil:
    cdef const int32_t *members = members_of(rows, node)
    cdef const int32_t *channels
    cdef double *stats = rows.stats + node * rows.n_channels
    cdef Py_ssize_t count = rows.nodes[node].n_rows, width = rows.width, i, j
    cdef int group = 0, previous
    cdef double total = 0
    if width == 1:
        # A group's rows are together, so its sum need not wait for its last store.
        for i in range(count):
            previous, group = group, rows.group[members[i]]
            total = from_bits(bits_of(total) & (0 - <uint64_t>(group == previous)))
            stats[group] = total = total + rows.values[members[i]]
        for j in range(2 if is_owed(rows) else 0):
            stats[j] *= rows.owed[j]
    else:
        for i in range(count):
            channels = channels_of(rows, members[i])
            for j in range(width):
                stats[channels[j]] += rows.values[members[i] * width + j]
    rows.nodes[node].cover = <double>count if prior == NULL else sum_at(prior, 1, members, count)


cdef inline void make_leaf(Node *node, int parent) noexcept nogil:
    memset(node, 0, sizeof(Node))
    node.feature = -1
    node.parent = parent


@cython.final
cdef class Partition:
    def __init__(self, columns, layout, table, team):
        self.columns, self.layout, self.table = columns, layout, table
        self.crew = team.crew(Crew)
        view_columns(columns, &self.data)
        cdef Rows *rows = &self.rows
        cdef int stripe
        rows.width = layout.channel_of.shape[1]
        rows.n_channels = layout.n_channels
        rows.n_stripes = len(layout.stripe_start) - 1
        rows.channel_of = <const int32_t *>address_of(layout.channel_of)
        rows.group = <const uint16_t *>address_of(layout.group)
        rows.stripe_start = <const int32_t *>address_of(layout.stripe_start)
        self.member_lists = np.empty(2 * self.data.n_rows, np.int32)
        rows.members = <int32_t *>address_of(self.member_lists)
        rows.owed = <double *>address_of(layout.owed)
        rows.n_words = table.bits.shape[1]
        rows.second_group = self.data.n_rows if len(layout.channel_of) == 2 else -1
        for stripe in range(rows.n_stripes):
            if rows.group[rows.stripe_start[stripe]]:
                rows.second_group = min(rows.second_group, rows.stripe_start[stripe])
        if rows.width > 4:
            usual = layout.channel_of.min(axis=0)
            is_odd = layout.channel_of != usual
            if is_odd.sum(axis=1).max() <= 1:
                self.oddities = usual, is_odd.argmax(axis=1).astype(np.int32)
                rows.usual_channel = <const int32_t *>address_of(self.oddities[0])
                rows.odd_value = <const int32_t *>address_of(self.oddities[1])
        if layout.prior is not None:
            self.prior = <const double *>address_of(layout.prior)
        self.stripe_sums = <double *>reserve(
            &self.sums, rows.n_stripes * (rows.width + 1) * sizeof(double)
        )
        self.bind()

    def __dealloc__(self):
        free(self.first_members.data)
        free(self.sums.data)
        free(self.first_sums.data)
        free(self.kept_sums.data)
        free(self.pieces.data)
        free(self.patterns.data)
        free(self.piece_sums.data)

    cdef int bind(self) except -1:
        """Follow the table's arrays, which move when it grows."""
        nodes = self.table.nodes
        if nodes is not self.bound_nodes:
            self.rows.first_member = <Py_ssize_t *>reserve(
                &self.first_members, len(nodes) * sizeof(Py_ssize_t)
            )
            reserve(&self.first_sums, len(nodes) * sizeof(Py_ssize_t))
            self.rows.nodes = <Node *>address_of(nodes)
            self.rows.stats = <double *>address_of(self.table.stats)
            self.rows.bits = <uint32_t *>address_of(self.table.bits)
            self.bound_nodes = nodes
        return 0

    cdef bint has_piece(self, int part, const Piece *piece) noexcept nogil:
        """The root's stripes go to the threads that reweight them, which have them in cache."""
        cdef double size = piece.count / 8.0
        if piece.node == 0 and self.n_pieces >= 8 * self.crew.parts:
            return piece.stripe % self.crew.parts == part
        return is_mine(piece.first_pattern, size, self.n_patterns, part, self.crew.parts)

    def plant(self, values=None, chosen=None):
        """Start a tree of one node, with all rows or the chosen ones.

        Pass ``values`` unless they are as the last tree or its reweighting left them.
        """
        cdef Rows *rows = &self.rows
        cdef int32_t *members = rows.members
        cdef int32_t n_rows = <int32_t>self.data.n_rows, count = 0, row
        cdef const uint8_t *is_chosen
        cdef int stripe
        self.bind()
        self.is_whole = chosen is None
        if chosen is not None:
            is_chosen = <const uint8_t *>address_of(chosen)
            for row in range(n_rows):
                members[count] = row
                count += is_chosen[row]
        elif not self.lists_all:
            for row in range(n_rows):
                members[row] = row
        self.lists_all = self.is_whole
        self.trees += 1
        self.table.count, self.kept_sums.size = 1, 0
        make_leaf(rows.nodes, -1)
        rows.nodes.n_rows = n_rows if self.is_whole else count
        if values is not None:
            rows.values = <double *>address_of(values)
            self.bound_values = values
            self.root_state = STALE
            self.n_given += 1
            work = rows.nodes.n_rows * (1.0 + rows.width)
            self.crew.run(<Task>Partition.sum_part, <void *>self, work)
        clear_sums(rows, 0)
        for stripe in range(rows.n_stripes):
            add_stripe(rows, 0, stripe, self.stripe_sums + stripe * (rows.width + 1))

    cdef int sum_part(self, int part) except -1 nogil:
        cdef const Rows *rows = &self.rows
        cdef Py_ssize_t count = rows.nodes.n_rows, start = 0, stop = 0
        cdef int stripe = part
        while stripe < rows.n_stripes:
            if count:
                start = count_below(rows.members, count, rows.stripe_start[stripe])
                stop = count_below(rows.members, count, rows.stripe_start[stripe + 1])
            sum_run(
                rows, self.prior, rows.members + start, stop - start,
                self.stripe_sums + stripe * (rows.width + 1),
            )
            stripe += self.crew.parts
        return 0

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
        cdef int start = first, stop, limit, node
        cdef double work
        self.bind()
        self.measure = measure and self.data.exact
        while first < last:
            stop, limit = first, min(last, first + BATCH)
            while stop < limit:  # a child has to wait for its rows
                limit = min(limit, self.rows.nodes[stop].left or limit)
                stop += 1
            self.cut_pieces(first, stop)
            work = 8.0 * self.n_patterns + 100 * self.n_pieces
            self.crew.run(<Task>Partition.mark_part, <void *>self, work)
            self.place_children()
            self.crew.run(<Task>Partition.deal_part, <void *>self, work * self.rows.width)
            self.finish()
            first = stop
        for node in range(last - 1, start, -1):
            if self.rows.nodes[node].left and self.rows.nodes[node].parent >= start:
                add_children(&self.rows, node)

    cdef int cut_pieces(self, int first, int last) except -1:
        cdef Rows *rows = &self.rows
        cdef Py_ssize_t n_patterns = 0, rest
        cdef int32_t *members
        cdef Piece *piece
        cdef int node, side
        self.pieces.size = 0
        for node in range(first, last):
            if rows.nodes[node].left == 0:
                continue
            for side in range(2):
                clear_sums(rows, rows.nodes[node].left + side)
                rows.nodes[rows.nodes[node].left + side].n_rows = 0
                self.plan_sums(rows.nodes[node].left + side, rows.nodes[node].n_rows)
            members, rest = members_of(rows, node), rows.nodes[node].n_rows
            while rest:
                piece = <Piece *>append(&self.pieces, sizeof(Piece))
                piece.node, piece.stripe, piece.members, piece.count = node, -1, members, rest
                if not is_short(rows, node):
                    piece.count = first_run(rows, members, rest, &piece.stripe)
                piece.first_pattern = n_patterns
                n_patterns += (piece.count + 7) // 8
                members, rest = members + piece.count, rest - piece.count
        self.n_pieces, self.n_patterns = self.pieces.size // sizeof(Piece), n_patterns
        reserve(&self.patterns, n_patterns * sizeof(uint16_t))
        reserve(&self.piece_sums, 2 * self.n_pieces * (rows.width + 2) * sizeof(double))
        return 0

    cdef int plan_sums(self, int node, Py_ssize_t parent_rows) except -1:
        cdef Py_ssize_t *first = <Py_ssize_t *>self.first_sums.data + node
        first[0] = -1
        if parent_rows >= LONG_RUN * self.rows.n_stripes and not self.rows.nodes[node].left:
            first[0] = self.kept_sums.size // sizeof(double)
            append(&self.kept_sums, self.rows.n_stripes * (self.rows.width + 2) * sizeof(double))
        return 0

    cdef double *kept_of(self, int node, int stripe) noexcept nogil:
        """What sum_run would give for a child's stripe, and then its error; or NULL."""
        cdef Py_ssize_t first = (<Py_ssize_t *>self.first_sums.data)[node]
        if first < 0:
            return NULL
        return <double *>self.kept_sums.data + first + stripe * (self.rows.width + 2)

    cdef double *sums_of(self, Py_ssize_t index, int side) noexcept nogil:
        """Where the sums of one side of a piece go."""
        cdef const Piece *piece = <Piece *>self.pieces.data + index
        cdef double *kept = self.kept_of(self.rows.nodes[piece.node].left + side, piece.stripe)
        if kept != NULL:
            return kept
        return <double *>self.piece_sums.data + (2 * index + side) * (self.rows.width + 2)

    cdef int mark_part(self, int part) except -1 nogil:
        cdef Piece *piece
        cdef Py_ssize_t index
        for index in range(self.n_pieces):
            piece = <Piece *>self.pieces.data + index
            if self.has_piece(part, piece):
                piece.n_right = find_sides(
                    &self.data, &self.rows, piece.node, self.measure, piece.members, piece.count,
                    <uint16_t *>self.patterns.data + piece.first_pattern, piece.neighbours,
                )
        return 0

    cdef void place_children(self) noexcept nogil:
        """Children take their parent's place, in the other list."""
        cdef Rows *rows = &self.rows
        cdef Piece *pieces = <Piece *>self.pieces.data
        cdef Py_ssize_t first = 0, last = 0, place, count, i
        cdef int node, child, side
        while last < self.n_pieces:
            first, node = last, pieces[last].node
            while last < self.n_pieces and pieces[last].node == node:
                last += 1
            place = rows.first_member[node]
            self.lists_all &= place < self.data.n_rows
            place += self.data.n_rows if place < self.data.n_rows else -self.data.n_rows
            for side in range(2):
                child = rows.nodes[node].left + side
                rows.first_member[child] = place
                for i in range(first, last):
                    count = pieces[i].n_right if side else pieces[i].count - pieces[i].n_right
                    pieces[i].sides[side] = rows.members + place
                    place += count
                rows.nodes[child].n_rows = place - rows.first_member[child]

    cdef int deal_part(self, int part) except -1 nogil:
        cdef const Piece *piece
        cdef Py_ssize_t index
        for index in range(self.n_pieces):
            piece = <Piece *>self.pieces.data + index
            if self.has_piece(part, piece):
                deal(
                    piece.members, piece.count,
                    <uint16_t *>self.patterns.data + piece.first_pattern, piece.sides[LEFT],
                    piece.sides[RIGHT],
                )
                self.sum_piece(index)
        return 0

    cdef void sum_piece(self, Py_ssize_t index) noexcept nogil:
        cdef const Rows *rows = &self.rows
        cdef const Piece *piece = <Piece *>self.pieces.data + index
        cdef Py_ssize_t size = rows.width + 1
        cdef Py_ssize_t counts[2]
        cdef int small = 2 * piece.n_right < piece.count, large = 1 - small
        cdef int left = rows.nodes[piece.node].left, side
        counts[LEFT], counts[RIGHT] = piece.count - piece.n_right, piece.n_right
        for side in range(2):
            if rows.nodes[left + side].left:  # add_children is quicker
                counts[side] = 0
            elif piece.stripe < 0:
                sum_short(rows, self.prior, left + side)
        if piece.stripe < 0:
            return
        cdef double *own = self.sums_of(index, small)
        cdef double *other = self.sums_of(index, large)
        cdef const double *whole = self.stripe_sums + piece.stripe * size
        cdef double error
        if piece.node:
            whole = self.kept_of(piece.node, piece.stripe)
        sum_run(rows, self.prior, piece.sides[small], counts[small], own)
        own[size] = 1
        if whole != NULL and counts[LEFT] + counts[RIGHT] == piece.count:
            error = whole[size] if piece.node else ROOT_ERROR
            other[size] = subtract(whole, error, own, size, other)
            if other[size] <= MOST_ERROR:
                return
        sum_run(rows, self.prior, piece.sides[large], counts[large], other)
        other[size] = 1

    cdef void finish(self) noexcept nogil:
        cdef Rows *rows = &self.rows
        cdef const Piece *pieces = <Piece *>self.pieces.data
        cdef const double *found
        cdef Py_ssize_t i
        cdef Node *node
        cdef int index, side
        for i in range(self.n_pieces):
            index, node = pieces[i].node, rows.nodes + pieces[i].node
            for side in range(2 if pieces[i].stripe >= 0 else 0):
                add_stripe(rows, node.left + side, pieces[i].stripe, self.sums_of(i, side))
            if not self.measure or self.data.n_categories[node.feature]:
                continue
            if i == 0 or pieces[i - 1].node != index:
                node.lower = node.upper = NAN
            found = &pieces[i].neighbours[0]
            if found[0] == found[0] and not node.lower > found[0]:
                node.lower = found[0]
            if found[1] == found[1] and not node.upper < found[1]:
                node.upper = found[1]
            if self.data.indptr == NULL and (i + 1 == self.n_pieces or pieces[i + 1].node != index):
                if node.lower != node.lower:
                    node.lower = nearest_value(&self.data, rows, index, LEFT)
                if node.upper != node.upper:
                    node.upper = nearest_value(&self.data, rows, index, RIGHT)

    def find_leaves(self, leaves):
        """Write each row's leaf, counting leaves in node order."""
        cdef int32_t *out = <int32_t *>address_of(leaves)
        cdef int count = self.table.count, node, leaf = 0
        cdef int32_t row
        with nogil:
            for node in range(count):
                if self.rows.nodes[node].left == 0:
                    for row in members_of(&self.rows, node)[:self.rows.nodes[node].n_rows]:
                        out[row] = leaf
                    leaf += 1
