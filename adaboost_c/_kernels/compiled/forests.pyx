"""Passes over all nodes of a forest.

Leaves and splits alternate at random, so the loops don't branch on which a node is.
"""

from libc.float cimport DBL_MAX
from libc.math cimport INFINITY, fabs
from libc.stdint cimport int32_t, int64_t, uint8_t, uint32_t

from .arrays cimport bytes_of

from ..faults import Fault


cdef struct Nodes:
    Py_ssize_t count, n_trees, n_rows, n_outputs
    const int32_t *start
    const int32_t *feature
    const int32_t *child
    const double *values


cdef Nodes nodes_of(forest) except *:
    cdef Nodes nodes
    nodes.count, nodes.n_trees = len(forest.feature), len(forest.tree_weight)
    nodes.n_rows, nodes.n_outputs = forest.values.shape
    nodes.start = <int32_t *> bytes_of(forest.tree_start, 4 * (nodes.n_trees + 1), False)
    nodes.feature = <int32_t *> bytes_of(forest.feature, 4 * nodes.count, False)
    nodes.child = <int32_t *> bytes_of(forest.child, 4 * nodes.count, False)
    nodes.values = <double *> bytes_of(forest.values, 8 * nodes.n_rows * nodes.n_outputs, False)
    return nodes


cdef bint all_within(array, double least, double most) except -1:
    cdef Py_ssize_t i, size = array.size
    cdef const double *values = <double *> bytes_of(array, 8 * size, False)
    cdef double holds = 1  # as wide as the values, which lets the loop be vectorised
    for i in range(size):
        holds = holds if (values[i] >= least) & (values[i] <= most) else 0
    return holds != 0


cdef object fault_of_children(const Nodes *nodes):
    cdef const int32_t *start = nodes.start
    cdef int32_t node, child, last, is_split, outside = 0, astray = 0
    cdef uint32_t n_rows = <uint32_t> min(nodes.n_rows, 0x7FFFFFFF)
    cdef Py_ssize_t tree, at, n_splits = 0, n_reached = 0
    if start[0] != 0 or start[nodes.n_trees] != nodes.count:
        return Fault.TREE_START
    for tree in range(nodes.n_trees):
        if start[tree + 1] <= start[tree]:
            return Fault.TREE_START
    for tree in range(nodes.n_trees):
        last = start[tree + 1] - 1
        for node in range(start[tree], last + 1):
            is_split, child = nodes.feature[node] >= 0, nodes.child[node]
            outside |= (1 - is_split) & (<uint32_t> child >= n_rows)
            astray |= is_split & ((child <= node) | (child >= last))
    if outside or astray:
        return Fault.LEAF_ROW if outside else Fault.CHILDREN

    memory = bytearray(nodes.count + 2)  # leaves mark the first two places
    cdef char *reached = memory
    for node in range(<int32_t> nodes.count):
        is_split = nodes.feature[node] >= 0
        at = is_split * (<Py_ssize_t> nodes.child[node] + 2)
        reached[at] = reached[at + 1] = 1
        n_splits += is_split
    for at in range(nodes.count):
        n_reached += reached[at + 2]
    if n_reached != 2 * n_splits or n_reached + nodes.n_trees != nodes.count:
        return Fault.PARENTS
    return None


cdef object fault_of_splits(const Nodes *nodes, forest, n_categories):
    cdef Py_ssize_t node, n_words = len(forest.category_bits)
    cdef int32_t n_features = len(n_categories), unknown = 0, has_subsets = 0
    cdef const int32_t *counts = <int32_t *> bytes_of(n_categories, 4 * n_features, False)
    cdef const int32_t *word = <int32_t *> bytes_of(forest.category_start, 4 * nodes.count, False)
    cdef const uint8_t *side = <uint8_t *> bytes_of(forest.missing_left, nodes.count, False)
    cdef uint8_t sides = 0
    cdef int64_t count
    for node in range(nodes.count):
        unknown |= (nodes.feature[node] < -1) | (nodes.feature[node] >= n_features)
        has_subsets |= word[node] != -1
        sides |= side[node]
    if unknown:
        return Fault.FEATURE
    if not all_within(forest.threshold, -INFINITY, INFINITY):
        return Fault.THRESHOLD
    if sides > 1:
        return Fault.MISSING_LEFT
    for node in range(nodes.count if has_subsets else 0):
        if word[node] != -1:
            count = counts[nodes.feature[node]] if nodes.feature[node] >= 0 else 0
            if word[node] < 0 or count == 0 or word[node] + (count + 31) // 32 > n_words:
                return Fault.SUBSET
    return None


def first_fault(forest, n_categories):
    """The first rule that a forest breaks, if any. Its arrays have the right types and shapes."""
    cdef Nodes nodes = nodes_of(forest)
    fault = fault_of_children(&nodes) or fault_of_splits(&nodes, forest, n_categories)
    if fault:
        return fault
    if not all_within(forest.values, -DBL_MAX, DBL_MAX):
        return Fault.VALUES
    if not all_within(forest.tree_weight, -DBL_MAX, DBL_MAX):
        return Fault.WEIGHTS
    return None if all_within(forest.cover, 0, DBL_MAX) else Fault.COVER


def greatest_sum(forest, bint median):
    """The most that is ever added up: all tree weights, or each tree's largest leaf value."""
    cdef Nodes nodes = nodes_of(forest)
    cdef const double *weights = <double *> bytes_of(forest.tree_weight, 8 * nodes.n_trees, False)
    cdef Py_ssize_t row, k, tree, node
    cdef double most, total = 0, of_any_row = 0
    if median:
        for tree in range(nodes.n_trees):
            total += weights[tree]
        return total
    memory = bytearray(8 * (nodes.n_rows + 1))  # splits read the first, a zero
    cdef double *by_row = <double *> <char *> memory
    for row in range(nodes.n_rows):
        most = 0
        for k in range(nodes.n_outputs):
            most = max(most, fabs(nodes.values[row * nodes.n_outputs + k]))
        by_row[row + 1], of_any_row = most, max(of_any_row, most)
    for tree in range(nodes.n_trees):
        most = 0
        for node in range(nodes.start[tree], nodes.start[tree + 1]):
            row = (nodes.feature[node] < 0) * (<Py_ssize_t> nodes.child[node] + 1)
            most = max(most, by_row[row])
        total += most
    return max(total, of_any_row)  # the latter for rows that no leaf uses


def number_nodes(left, number, depth):
    """Fill in each node's place in preorder, and its depth. ``left`` is 0 at a leaf."""
    cdef Py_ssize_t node, count = len(left)
    cdef const int32_t *left_of = <int32_t *> bytes_of(left, 4 * count, False)
    cdef int32_t *place = <int32_t *> bytes_of(number, 4 * count, True)
    cdef int32_t *level = <int32_t *> bytes_of(depth, 4 * count, True)
    cdef int32_t child
    with nogil:
        # Until its parent has been placed, a node's place holds the size of its subtree.
        for node in range(count - 1, -1, -1):
            child = left_of[node]
            place[node], level[node] = 1 + (place[child] + place[child + 1] if child else 0), 0
        for node in range(count):
            if level[node] == 0:
                place[node] = <int32_t> node
            child = left_of[node]
            if child:
                place[child + 1] = place[node] + 1 + place[child]
                place[child] = place[node] + 1
                level[child] = level[child + 1] = level[node] + 1
