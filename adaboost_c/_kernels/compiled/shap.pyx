"""Exact path-dependent tree SHAP for a block of rows.

For a feature on the path to a leaf, let ``one`` be 1 if the row passes the path's tests on it, and
``zero`` the share of the cover that does. With ``f(t) = one * t + zero * (1 - t)``, the leaf gives
that feature

    value * (one - zero) * integral over [0, 1] of the product of the other features' f(t).

The product is a polynomial, so Gauss-Legendre quadrature is exact. One walk carries it down at each
quadrature point and sums it up again, which costs nodes * points. Every inner loop runs over the
rows, without branches.
"""

from libc.stdint cimport int32_t, uint8_t, uint32_t
from libc.string cimport memset

import numpy as np

from .arrays cimport bytes_of, hold
from .cpu cimport vector_level

cdef extern from "cpu.h" nogil:
    """
    ADA_WIDEN(ada_explain_trees)
    """
    void explain_trees_at "ada_explain_trees_at"(int level, void *job) noexcept


cdef struct Level:
    # One node of the current path, and the edge that leads to it.
    Py_ssize_t node
    Py_ssize_t earlier  # The level of the last edge above on the same feature; 0 if none.
    double zero


cdef struct Job:
    Py_ssize_t n_trees, n_rows, n_outputs, n_points
    const int32_t *tree_start
    const int32_t *feature
    const int32_t *child
    const double *threshold
    const uint8_t *missing_left
    const int32_t *category_start
    const uint32_t *category_bits
    const int32_t *n_categories
    const double *values
    const double *share
    const double *floor
    const double *point
    const double *point_weight  # over 1 - t
    const double *columns
    double *out
    Level *path
    Py_ssize_t *last_level  # (features,)
    double *one  # (levels, rows)
    double *product  # (levels, points, rows)
    double *subtotal  # (levels, outputs, points, rows): value * product over the leaves below.
    uint8_t *has_subtotal  # (levels, outputs)


cdef inline void route(
    const Job *job, Py_ssize_t n, Py_ssize_t node, const double *above, double *left
) noexcept nogil:
    """Keep ``above`` for the rows that go left at this node; the others get 0."""
    cdef Py_ssize_t row, code
    cdef const double *x = job.columns + job.feature[node] * n
    cdef const uint32_t *bits
    cdef double reached, threshold = job.threshold[node]
    cdef double missing = job.missing_left[node] != 0
    if job.category_start[node] >= 0:
        bits = job.category_bits + job.category_start[node]
        for row in range(n):
            if 0 <= x[row] < job.n_categories[job.feature[node]]:
                code = <Py_ssize_t>x[row]
                left[row] = above[row] * <int>(bits[code >> 5] >> (code & 31) & 1)
            else:
                left[row] = above[row] * missing
    elif missing:
        for row in range(n):
            reached = above[row]
            left[row] = 0.0 if x[row] > threshold else reached
    else:
        for row in range(n):
            reached = above[row]
            left[row] = reached if x[row] <= threshold else 0.0


cdef inline void explain_stump(const Job *job, Py_ssize_t n, Py_ssize_t root) noexcept nogil:
    """The closed form: the row's leaf less the mean leaf."""
    cdef Py_ssize_t output, row, first = job.child[root]
    cdef const double *left_value = job.values + job.child[first] * job.n_outputs
    cdef const double *right_value = job.values + job.child[first + 1] * job.n_outputs
    cdef double *left = job.one + n
    cdef double *out = job.out + job.feature[root] * job.n_outputs * n
    cdef double gap, left_share = job.share[first]
    route(job, n, root, job.one, left)
    for output in range(job.n_outputs):
        gap = left_value[output] - right_value[output]
        for row in range(n):
            out[output * n + row] += gap * (left[row] - left_share)


cdef inline void enter(
    const Job *job, Py_ssize_t n, Py_ssize_t level, Py_ssize_t node, const double *floor
) noexcept nogil:
    """Extend the path to ``node``. A right child follows its sibling on the same level."""
    cdef Py_ssize_t q, row, parent = job.path[level - 1].node
    cdef Py_ssize_t earlier = job.last_level[job.feature[parent]]
    cdef double t, inverse, passes, fails, share = job.share[node]
    cdef double zero = job.path[earlier].zero * share
    cdef double *one = job.one + level * n
    cdef const double *above = job.one + earlier * n
    cdef double *product = job.product + level * job.n_points * n
    cdef const double *inherited = product - job.n_points * n

    job.path[level] = Level(node, earlier, zero)
    job.last_level[job.feature[parent]] = level
    memset(job.has_subtotal + level * job.n_outputs, 0, job.n_outputs)
    if node == job.child[parent]:
        route(job, n, parent, above, one)
    else:
        for row in range(n):
            one[row] = above[row] - one[row]

    if job.feature[node] < 0 and job.n_outputs == 1 and job.values[job.child[node]] == floor[0]:
        return  # this leaf credits nothing
    # Swap the feature's earlier f(t) for its new one. If the row had failed already, that is share.
    for q in range(job.n_points):
        t = job.point[q]
        inverse = 1 / (t + job.path[earlier].zero * (1 - t)) if earlier else 1.0
        fails = zero * (1 - t) * inverse - share
        passes = t * inverse
        for row in range(n):
            product[row] = inherited[row] * (share + above[row] * fails + one[row] * passes)
        product += n
        inherited += n


cdef inline void leave(
    const Job *job, Py_ssize_t n, Py_ssize_t level, const double *floor
) noexcept nogil:
    """Credit the edge's feature for the leaves below, in place of its earlier edge's credit."""
    cdef Py_ssize_t output, q, row, size = job.n_points * n
    cdef Py_ssize_t node = job.path[level].node, earlier = job.path[level].earlier
    cdef Py_ssize_t feature = job.feature[job.path[level - 1].node]
    cdef double zero = job.path[level].zero, zero_before = job.path[earlier].zero
    cdef double t, value, term, fails, passes
    cdef const double *one = job.one + level * n
    cdef const double *above = job.one + earlier * n
    cdef const double *source
    cdef double *target
    cdef double *out
    cdef uint8_t *parent_has = job.has_subtotal + (level - 1) * job.n_outputs

    job.last_level[feature] = earlier
    for output in range(job.n_outputs):
        if job.feature[node] < 0:
            value = job.values[job.child[node] * job.n_outputs + output] - floor[output]
            source = job.product + level * size
        else:
            value = job.has_subtotal[level * job.n_outputs + output]
            source = job.subtotal + (level * job.n_outputs + output) * size
        if value == 0:
            continue
        target = job.subtotal + ((level - 1) * job.n_outputs + output) * size
        if not parent_has[output]:
            parent_has[output] = True
            memset(target, 0, size * sizeof(double))
        out = job.out + (feature * job.n_outputs + output) * n
        for q in range(job.n_points):
            t = job.point[q]
            fails = -job.point_weight[q]
            if earlier:
                fails /= t + zero_before * (1 - t)
            passes = job.point_weight[q] / (t + zero * (1 - t))
            for row in range(n):
                term = value * source[row]
                target[row] += term
                out[row] += term * (above[row] * fails + one[row] * passes)
            source += n
            target += n


cdef inline void explain_tree(const Job *job, Py_ssize_t n, Py_ssize_t tree) noexcept nogil:
    cdef Py_ssize_t level = 0, node = job.tree_start[tree]
    cdef const double *floor = job.floor + tree * job.n_outputs
    job.path[0].node = node
    memset(job.has_subtotal, 0, job.n_outputs)
    while True:
        if job.feature[node] >= 0:
            level += 1
            node = job.child[node]
        else:
            while True:
                if level == 0:
                    return
                leave(job, n, level, floor)
                node = job.path[level].node
                if node == job.child[job.path[level - 1].node]:
                    break
                level -= 1
            node += 1
        enter(job, n, level, node, floor)


cdef inline void explain_block(const Job *job, Py_ssize_t n) noexcept nogil:
    cdef Py_ssize_t tree
    for tree in range(job.n_trees):
        if job.tree_start[tree + 1] - job.tree_start[tree] == 3:
            explain_stump(job, n, job.tree_start[tree])
        else:
            explain_tree(job, n, tree)


cdef void explain_trees "ada_explain_trees"(void *address) noexcept nogil:
    cdef Job job = (<Job *>address)[0]
    if job.n_rows == 1:  # as a constant, so that no loop over the rows is set up
        explain_block(&job, 1)
    else:
        explain_block(&job, job.n_rows)


cdef class Explainer:
    """Holds the scratch for blocks of up to ``max_rows`` rows, so it serves one thread."""

    cdef Job job
    cdef list arrays

    def __init__(self, plan, max_rows):
        cdef Job *job = &self.job
        forest = plan.forest
        self.arrays = []
        job.n_trees, job.n_outputs = plan.floor.shape
        job.n_points = len(plan.point)
        job.tree_start = <int32_t *>self.keep(forest.tree_start, np.int32)
        job.feature = <int32_t *>self.keep(forest.feature, np.int32)
        job.child = <int32_t *>self.keep(forest.child, np.int32)
        job.threshold = <double *>self.keep(forest.threshold, float)
        job.missing_left = <uint8_t *>self.keep(forest.missing_left, np.uint8)
        job.category_start = <int32_t *>self.keep(forest.category_start, np.int32)
        job.category_bits = <uint32_t *>self.keep(forest.category_bits, np.uint32)
        job.n_categories = <int32_t *>self.keep(plan.n_categories, np.int32)
        job.values = <double *>self.keep(forest.values, float)
        job.share = <double *>self.keep(plan.share, float)
        job.floor = <double *>self.keep(plan.floor, float)
        job.point = <double *>self.keep(plan.point, float)
        job.point_weight = <double *>self.keep(plan.point_weight / (1 - plan.point), float)

        levels = plan.depth + 1
        size = levels * job.n_points * max_rows
        job.path = <Level *>self.keep(np.zeros(levels * sizeof(Level), np.uint8), np.uint8)
        job.path[0].zero = 1
        n_features = len(plan.n_categories)
        job.last_level = <Py_ssize_t *>self.keep(np.zeros(n_features, np.intp), np.intp)
        job.one = <double *>self.keep(np.empty(levels * max_rows), float)
        job.product = <double *>self.keep(np.empty(size), float)
        job.subtotal = <double *>self.keep(np.empty(size * job.n_outputs), float)
        job.has_subtotal = <uint8_t *>self.keep(np.empty(levels * job.n_outputs, bool), bool)

    cdef void *keep(self, array, dtype) except? NULL:
        return hold(self.arrays, np.ascontiguousarray(array, dtype))

    def add_contributions(self, columns, out):
        """Add to ``out`` (features, outputs, rows) for ``columns`` (features, rows)."""
        cdef Job *job = &self.job
        cdef Py_ssize_t i, n_features
        n_features, job.n_rows = columns.shape
        job.columns = <double *>bytes_of(columns, 8 * n_features * job.n_rows, False)
        job.out = <double *>bytes_of(out, 8 * n_features * job.n_outputs * job.n_rows, True)
        with nogil:
            for i in range(job.n_rows):
                job.one[i] = 1
            for i in range(job.n_points * job.n_rows):
                job.product[i] = 1
            explain_trees_at(vector_level(), job)
