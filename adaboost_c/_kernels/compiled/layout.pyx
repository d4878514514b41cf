"""Lays a checked forest out for totals.pyx.

Any forest can be walked from split to split. Where no tree has over 256 leaves, batches go faster:
values become byte codes, vector instructions turn codes into leaf numbers, and the leaves of
several trees are looked up at once in a table of their sums. Sums are exact, so all ways agree.
"""

import numpy as np

from libc.math cimport INFINITY, nextafter, nextafterf
from libc.stdint cimport int32_t, uint8_t, uint32_t
from libc.string cimport memcpy

from .arrays cimport hold
from .plan cimport ADDITIVE, FEW_CUTS, SWEPT, WALKED, Column, Part, Quad, Split, Test, code_of

cdef enum:
    MAX_LEAVES = 256
    MAX_THRESHOLDS = 127
    MAX_SUBSETS = 7
    STUMPS_A_SEARCH = 20  # in quads, so many cost what a column's search does
    MAX_MERGED = 1024  # doubles in a table of merged parts, so that it stays in the cache
    # As a signed byte this is below every cut, and without its top bit above them all.
    MISSING = 0xFF
    FOUR_TIMES = 0x01010101


cdef inline float round_down(double x) noexcept:
    return nextafterf(<float> x, -INFINITY) if <float> x > x else <float> x


cdef inline bint is_float32_boundary(double threshold) noexcept:
    """Whether each float64 stays on its side when it is rounded to float32."""
    cdef float nearest = <float> threshold
    return nearest == INFINITY == threshold or (
        nearest <= threshold and <float> nextafter(threshold, INFINITY) > nearest
    )


cdef object lay_out(Plan *plan, forest, n_categories, bint median):
    """Fill in the plan, and return what owns its memory."""
    cdef Layout layout = Layout(forest, n_categories, median)
    plan[0] = layout.plan
    return layout.buffers


cdef class Layout:
    cdef Plan plan
    cdef list buffers
    cdef const int32_t[::1] tree_start, feature, child, category_start
    cdef const double[::1] threshold
    cdef const uint8_t[::1] missing_left
    cdef uint8_t[::1] cut, mask
    cdef int32_t[::1] column

    def __init__(self, forest, n_categories, bint median):
        cdef Plan *plan = &self.plan
        self.buffers = []
        self.tree_start, self.feature, self.child = forest.tree_start, forest.feature, forest.child
        self.threshold, self.missing_left = forest.threshold, forest.missing_left
        self.category_start = forest.category_start
        plan.median, plan.has_subsets = median, forest.category_start.max() >= 0
        plan.n_features, plan.n_trees = len(n_categories), len(forest.tree_weight)
        plan.n_outputs = forest.values.shape[1]
        plan.width = 1 if plan.n_outputs == 1 else (plan.n_outputs + 3) // 4 * 4
        plan.n_categories = <const int32_t *> hold(self.buffers, n_categories)
        plan.category_bits = <const uint32_t *> hold(self.buffers, forest.category_bits)
        plan.values = <const double *> hold(self.buffers, forest.values)
        if median:
            self.rank_votes(forest.values[:, 0], forest.tree_weight)
        self.link_splits(len(forest.values))

        cdef Py_ssize_t most_nodes = 0, tree
        for tree in range(plan.n_trees):
            most_nodes = max(most_nodes, self.tree_start[tree + 1] - self.tree_start[tree])
        plan.form = WALKED
        if most_nodes >= 2 * MAX_LEAVES or not self.tables_fit(forest, n_categories):
            return
        plan.form = ADDITIVE if most_nodes == 3 and not median else SWEPT
        plan.zeros = <const double *> self.allocate(plan.width, sizeof(double))
        self.make_columns(forest)
        plan.n_parts = plan.n_columns if plan.form == ADDITIVE else plan.n_trees
        cdef Part *parts = <Part *> self.allocate(plan.n_parts, sizeof(Part))
        plan.parts = parts
        if plan.form == ADDITIVE:
            self.tabulate_columns(parts)
            few = plan.n_trees <= STUMPS_A_SEARCH * plan.n_columns
            if plan.width == 1 and few and not plan.has_subsets:
                self.make_quads(forest)
        else:
            self.tabulate_trees(parts)
        if not median:
            self.merge(parts)

    cdef void *allocate(self, Py_ssize_t count, Py_ssize_t size) except NULL:
        """Zeroed memory that lives as long as this object; aligned, so no vector straddles."""
        buffer = bytearray(count * size + 32)
        self.buffers.append(buffer)
        cdef char *start = buffer
        return start + (-<size_t> start & 31)

    cdef rank_votes(self, values, weights):
        by_rank, ranks = np.unique(values, return_inverse=True)
        self.plan.values = <const double *> hold(self.buffers, ranks.astype(np.float64))
        self.plan.by_rank = <const double *> hold(self.buffers, by_rank)
        self.plan.top_bit = (1 << (len(by_rank) - 1).bit_length()) >> 1
        self.plan.n_votes = (len(weights) + 7) // 8 * 8
        padded, total = np.zeros(self.plan.n_votes), weights.sum()
        # Doubled, as half of a tiny total may round to 0. With no weight the least vote wins.
        padded[: len(weights)] = 2 * weights if total else 1
        self.plan.half_weight = total or 1
        self.plan.weights = <const double *> hold(self.buffers, padded)

    cdef link_splits(self, int32_t n_values):
        cdef Py_ssize_t node, tree, left, n_splits = 0
        cdef int32_t leaf
        cdef int32_t[::1] link = np.empty(self.feature.shape[0], np.int32)
        for node in range(link.shape[0]):
            link[node] = n_splits if self.feature[node] >= 0 else ~self.child[node]
            n_splits += self.feature[node] >= 0
        cdef Split *split = <Split *> self.allocate(n_values + n_splits, sizeof(Split))
        cdef int32_t *roots = <int32_t *> self.allocate(self.plan.n_trees, sizeof(int32_t))
        for leaf in range(-n_values, 0):
            split.next[0] = split.next[1] = split.next[2] = leaf
            split += 1
        self.plan.splits, self.plan.roots = split, roots
        for tree in range(self.plan.n_trees):
            roots[tree] = link[self.tree_start[tree]]
        for node in range(link.shape[0]):
            if self.feature[node] >= 0:
                if self.category_start[node] < 0:
                    split.threshold, split.feature = self.threshold[node], self.feature[node]
                else:
                    split.threshold, split.feature = self.category_start[node], ~self.feature[node]
                left = self.child[node]
                split.next[0], split.next[1] = link[left], link[left + 1]
                split.next[2] = split.next[not self.missing_left[node]]
                split += 1

    cdef bint tables_fit(self, forest, n_categories) except -1:
        """Leaves may share values and subsets their bits, so tables could dwarf the forest."""
        doubles = len(forest.feature) * <object> self.plan.width
        codes = 0
        if self.plan.has_subsets:
            codes = n_categories[forest.feature[forest.category_start >= 0]].sum(dtype=np.int64)
        return (
            doubles <= 2**23 + 4 * forest.values.size + len(forest.feature)
            and codes <= 2**23 + 32 * forest.category_bits.size
        )

    cdef make_columns(self, forest):
        """Give each split a column, and the mask and cut that send it right."""
        cdef Py_ssize_t i, first = 0, last, n_columns = 0, n_nodes = self.feature.shape[0]
        splits = np.flatnonzero(forest.feature >= 0)
        keys = forest.threshold[splits], forest.category_start[splits] >= 0, forest.feature[splits]
        cdef const Py_ssize_t[::1] nodes = splits[np.lexsort(keys)]
        cdef Column *columns = <Column *> self.allocate(nodes.shape[0], sizeof(Column))
        cdef int32_t *first_column = <int32_t *> self.allocate(self.plan.n_features + 1, 4)
        cdef Column *column
        self.cut, self.mask = np.zeros((2, n_nodes), np.uint8)
        self.column = np.zeros(n_nodes, np.int32)
        while first < nodes.shape[0]:
            column = columns + n_columns
            column.feature = self.feature[nodes[first]]
            if self.category_start[nodes[first]] < 0:
                last = self.numeric_column(column, nodes, first)
            else:
                last = self.subset_column(column, nodes, first)
            column.at_zero = <uint8_t> code_of(column, 0.0)
            for i in range(first, last):
                self.column[nodes[i]] = <int32_t> n_columns
            first_column[column.feature + 1] += 1
            first, n_columns = last, n_columns + 1
        for i in range(self.plan.n_features):
            first_column[i + 1] += first_column[i]
        self.plan.columns, self.plan.n_columns = columns, n_columns
        self.plan.first_column = first_column

    cdef Py_ssize_t numeric_column(
        self, Column *column, const Py_ssize_t[::1] nodes, Py_ssize_t first
    ) except -1:
        """Take as many of the sorted ``nodes`` as fit, from ``first`` on; return where they end."""
        cdef double[MAX_THRESHOLDS] rising
        cdef Py_ssize_t node, level, at, rank, count = 0, last = first
        while last < nodes.shape[0]:
            node = nodes[last]
            if self.feature[node] != column.feature or self.category_start[node] >= 0:
                break
            if count == 0 or self.threshold[node] != rising[count - 1]:
                if count == MAX_THRESHOLDS:
                    break
                rising[count] = self.threshold[node]
                count += 1
            self.cut[node] = <uint8_t> (count - 1)
            self.mask[node] = 0xFF if self.missing_left[node] else 0x7F
            last += 1
        column.missing = <uint8_t> (count + 1 if self.plan.form == ADDITIVE else MISSING)
        column.n_cuts = <int32_t> count
        while count >> column.levels:
            column.levels += 1

        cdef double *heap = <double *> self.allocate(1 << column.levels, sizeof(double))
        cdef float *cuts = <float *> self.allocate(1 << column.levels, sizeof(float))
        column.thresholds, column.cuts = heap, cuts
        for level in range(column.levels):
            for at in range(1 << level, 2 << level):
                rank = ((2 * (at - (1 << level)) + 1) << (column.levels - 1 - level)) - 1
                heap[at] = rising[rank] if rank < count else INFINITY
                cuts[rank if count <= FEW_CUTS else at] = round_down(heap[at])
                column.needs_double |= not is_float32_boundary(heap[at])
        return last

    cdef Py_ssize_t subset_column(
        self, Column *column, const Py_ssize_t[::1] nodes, Py_ssize_t first
    ) except -1:
        """As ``numeric_column``. Each split gets a bit of the code."""
        cdef Py_ssize_t node, code, last = first, n = self.plan.n_categories[column.feature]
        cdef uint8_t *codes = <uint8_t *> self.allocate(n + 1, 1)
        cdef const uint32_t *words
        cdef uint8_t bit
        column.n_categories, column.by_category = <int32_t> n, codes
        while last < min(first + MAX_SUBSETS, nodes.shape[0]):
            node = nodes[last]
            if self.feature[node] != column.feature:
                break
            self.mask[node] = bit = 1 << (last - first)
            words = self.plan.category_bits + self.category_start[node]
            for code in range(n):
                codes[code] |= bit * (~words[code >> 5] >> (code & 31) & 1)
            codes[n] |= 0 if self.missing_left[node] else bit
            last += 1
        return last

    cdef void add_leaf(self, double *row, int32_t node) noexcept:
        cdef Py_ssize_t k, n = self.plan.n_outputs
        for k in range(n):
            row[k] += self.plan.values[self.child[node] * n + k]

    cdef tabulate_columns(self, Part *parts):
        cdef Plan *plan = &self.plan
        cdef Column *columns = <Column *> plan.columns
        cdef Py_ssize_t tree, c, code, k, width = plan.width
        cdef int32_t root, left
        cdef double *table
        for tree in range(plan.n_trees):
            root = self.tree_start[tree]
            if self.feature[root] >= 0:
                c = self.column[root]
                code = columns[c].missing + 1 if columns[c].levels else 2 * self.mask[root]
                parts[c].radix = max(parts[c].radix, <int32_t> code)
        for c in range(plan.n_columns):
            parts[c].table = <const double *> self.allocate(parts[c].radix * width, sizeof(double))
            columns[c].steps = parts[c].table

        for tree in range(plan.n_trees):
            root = self.tree_start[tree]
            c, left = self.column[root], self.child[root]
            table = <double *> parts[c].table
            if self.feature[root] < 0:  # a lone leaf, which column 0 carries
                for code in range(parts[c].radix):
                    self.add_leaf(table + code * width, root)
            elif columns[c].levels:
                for code in range(columns[c].missing):
                    self.add_leaf(table + code * width, left + (code > self.cut[root]))
                table += columns[c].missing * width
                self.add_leaf(table, left + (not self.missing_left[root]))
            else:
                for code in range(parts[c].radix):
                    self.add_leaf(table + code * width, left + (code & self.mask[root] != 0))

        plan.at_zero = table = <double *> self.allocate(width, sizeof(double))
        for c in range(plan.n_columns):
            for k in range(width):
                table[k] += columns[c].steps[columns[c].at_zero * width + k]

    cdef make_quads(self, forest):
        cdef Plan *plan = &self.plan
        roots = forest.tree_start[: plan.n_trees]
        keys = forest.feature[roots], forest.missing_left[roots] == 0
        cdef const int32_t[::1] nodes = roots[np.lexsort(keys)]
        cdef Quad *quads = <Quad *> self.allocate(plan.n_trees, sizeof(Quad))
        cdef int32_t *features = <int32_t *> self.allocate(plan.n_trees, sizeof(int32_t))
        cdef int32_t node, usual, other
        cdef Py_ssize_t tree, lane = 4
        cdef bint full, rising, was_rising = False
        plan.quads, plan.quad_features = quads, features
        for tree in range(plan.n_trees):
            node = nodes[tree]
            if self.feature[node] < 0:
                self.add_leaf(&plan.quad_base, node)
                continue
            rising = self.missing_left[node]
            full = lane == 4 or rising != was_rising
            if full or self.feature[node] != features[plan.n_quads - 1]:
                features[plan.n_quads], lane, was_rising = self.feature[node], 0, rising
                plan.n_quads += 1
                plan.n_rising += rising
            usual, other = self.child[node] + (not rising), self.child[node] + rising
            self.add_leaf(&plan.quad_base, usual)
            quads[plan.n_quads - 1].thresholds[lane] = self.threshold[node]
            quads[plan.n_quads - 1].gains[lane] = (
                plan.values[self.child[other]] - plan.values[self.child[usual]]
            )
            lane += 1

    cdef tabulate_trees(self, Part *parts):
        cdef Plan *plan = &self.plan
        cdef Py_ssize_t tree, leaf, n_splits = (self.feature.shape[0] - plan.n_trees) // 2
        cdef Test *test = <Test *> self.allocate(n_splits, sizeof(Test))
        cdef double *table = <double *> self.allocate((n_splits + plan.n_trees) * plan.width, 8)
        cdef int32_t *leaves = <int32_t *> self.allocate(n_splits + plan.n_trees, sizeof(int32_t))
        plan.tests, plan.swept_leaves = test, leaves
        for tree in range(plan.n_trees):
            parts[tree].first_test, parts[tree].table = <int32_t> (test - plan.tests), table
            parts[tree].radix = self.sweep_below(self.tree_start[tree], 0, &test, leaves)
            for leaf in leaves[: parts[tree].radix]:
                memcpy(table, plan.values + leaf * plan.n_outputs, 8 * plan.n_outputs)
                table += plan.width
            leaves += parts[tree].radix

    cdef int sweep_below(self, int32_t node, int first, Test **test, int32_t *leaves) noexcept:
        """Write a subtree's tests and leaves, numbered from ``first``; return the next number."""
        if self.feature[node] < 0:
            leaves[first] = self.child[node]
            return first + 1
        cdef Test *own = test[0]
        cdef uint32_t spread = FOUR_TIMES
        test[0] += 1
        cdef int middle = self.sweep_below(self.child[node], first, test, leaves)
        own[0] = Test(
            self.column[node], spread * self.mask[node], spread * self.cut[node],
            spread * first, spread * (middle - first),
        )
        return self.sweep_below(self.child[node] + 1, middle, test, leaves)

    cdef merge(self, Part *parts):
        """Give runs of neighbouring parts one table, with a row for each mix of their codes."""
        cdef Py_ssize_t width = self.plan.width, first = 0, last, size, part, row, k
        cdef Py_ssize_t limit = min(<Py_ssize_t> MAX_LEAVES, MAX_MERGED // width)
        cdef const double *own
        cdef double *table
        while first < self.plan.n_parts:
            last, size = first, parts[first].radix
            while last + 1 < self.plan.n_parts and size * parts[last + 1].radix <= limit:
                last += 1
                size *= parts[last].radix
            if last > first:
                table, size = <double *> self.allocate(size * width, sizeof(double)), 1
                for part in range(first, last + 1):
                    size *= parts[part].radix
                    for row in range(size - 1, -1, -1):  # downwards, to expand it in place
                        own = parts[part].table + row % parts[part].radix * width
                        for k in range(width):
                            table[row * width + k] = (
                                table[row // parts[part].radix * width + k] + own[k]
                            )
                    parts[part].table = NULL
                parts[last].table = table
            first = last + 1
